"""Everything that a run writes as it goes: log, pictures, checkpoints and the final report."""

import dataclasses
import math
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from zoo import pictures
from zoo.data import Dataset
from zoo.errors import TrainingDiverged
from zoo.evaluation import plots
from zoo.evaluation.scorer import describe, full_report, scorer_for
from zoo.files import copy_file, replacing, write_json
from zoo.loading import load, stored_record
from zoo.runs.folder import RunFolder
from zoo.terminal import say
from zoo.training.model import ZooModel
from zoo.training.watch import all_finite, state_variables

LOG_STEPS = 50
EARLY_SCORES, SCORE_STEPS = (1000,), 2000
GLIMPSES = (100, 250, 500)  # steps that get a picture: a score would cost more than it tells yet
QUICK_BATCHES = 2  # to calibrate on for an early picture, or for a save in case of a kill


def is_scoring_step(step: int) -> bool:
    """By step and not by the clock, so that a broken run finds the same best checkpoint."""
    return step in EARLY_SCORES or step % SCORE_STEPS == 0


class Journal:
    def __init__(
        self, folder: RunFolder, model: ZooModel, data: Dataset, tensorboard: bool
    ) -> None:
        self.folder, self.model = folder, model
        self.scorer = scorer_for(data, kept_at=folder.classifier)
        self.saved_step = model.record.steps
        self.best = stored_record(folder.best).scores if folder.best.exists() else None
        self.has_scored = False  # until then, those may be of another kind than this scorer's
        self.rows = folder.rewind_log(self.saved_step)
        self.sums: Counter[str] = Counter()
        self.summed_steps = 0
        self.board = None
        if tensorboard:
            from tensorboardX import SummaryWriter

            events = str(folder.path / "tensorboard")
            self.board = SummaryWriter(events, purge_step=self.saved_step + 1, flush_secs=10)
        if not folder.last.exists():
            self.save(quickly=True)

    def close(self) -> None:
        if self.board:
            self.board.close()

    def note_step(self, losses: dict[str, float], is_score_due: bool) -> None:
        """If a score is due, the losses wait to share its row."""
        record = self.model.record
        if not all(map(math.isfinite, losses.values())):
            raise self._diverged()
        if record.steps == 1:
            self._log(losses, step=0)  # they were measured before the first update
            if not record.fine_tuned_from and "d_loss" in losses:
                warning = self.model.step_zero_warning(losses)
                say(warning or f"The first discriminator loss, {losses['d_loss']:.3f}, is sound.")
        self.sums.update(losses)
        self.summed_steps += 1
        if record.steps % LOG_STEPS == 0 and not is_score_due:
            self._log(self._mean_losses(), record.steps)

    def _mean_losses(self) -> dict[str, float]:
        means = {name: total / self.summed_steps for name, total in self.sums.items()}
        self.sums, self.summed_steps = Counter(), 0
        return means

    def _log(self, values: dict[str, Any], step: int) -> None:
        record = self.model.record
        images = record.images_seen if step else 0
        row = {"step": step, "images": images, "seconds": round(record.seconds, 2), **values}
        self.rows.append(row)
        self.folder.append_log(row)
        if self.board:
            for name, value in values.items():
                self.board.add_scalar(name, value, step)

    def _settle(self, batches: int | None = None) -> None:
        """Make the model fit to be saved."""
        self.model.calibrate(batches)
        if not all_finite(variable.numpy() for variable in state_variables(self.model)):
            raise self._diverged()

    def _diverged(self) -> TrainingDiverged:
        return TrainingDiverged(
            f"A loss or a weight became NaN or infinite at step {self.model.record.steps:,}. "
            f"{self.folder.last} keeps the last good state, of step {self.saved_step:,}. Go on in "
            f"a new folder, with --from {self.folder.path} and a lower --set learning_rate."
        )

    def _write_model(self, path: Path) -> None:
        with replacing(path) as draft:
            self.model.save(draft)

    def save(self, quickly: bool = False) -> None:
        self._settle(QUICK_BATCHES if quickly else None)
        self._commit()

    def _commit(self, same: Path | None = None) -> None:
        """Written after all else: what `last.keras` has reached is complete."""
        if same:
            copy_file(same, self.folder.last)
        else:
            self._write_model(self.folder.last)
        self.saved_step = self.model.record.steps
        self.model.record = dataclasses.replace(self.model.record, scores={})

    def _is_best(self, scores: dict[str, Any]) -> bool:
        if self.best and self.best.keys() != scores.keys():  # one of the two was scored offline
            self.best = self.scorer.score(load(self.folder.best))
        return not self.best or self.scorer.rank(scores) <= self.scorer.rank(self.best)

    def _draw_grid(self) -> Path:
        step = self.model.record.steps
        grid = pictures.grid(self.model, 0, *self.scorer.data.grid_examples())
        pictures.save_png(grid, path := self.folder.grids / f"step-{step:07}.png")
        if self.board:
            self.board.add_image("grid", grid, step, dataformats="HWC")
        return path

    def glimpse(self) -> None:
        self._settle(QUICK_BATCHES)
        grid = self._draw_grid()
        if not self.best:
            copy_file(grid, self.folder.grid)

    def score_and_save(self) -> dict[str, str]:
        """Return the main score, for the progress bar."""
        self._settle()
        model, step = self.model, self.model.record.steps
        scores = model.record.scores = self.scorer.score(model)
        figures = {name: value for name, value in scores.items() if name != "protocol"}
        if not np.isfinite(list(figures.values())).all():
            raise self._diverged()
        self._log(self._mean_losses() | figures, step)
        grid = self._draw_grid()
        if is_best := self._is_best(scores):
            self.best = scores
            self.folder.report.unlink(missing_ok=True)
            copy_file(grid, self.folder.grid)
            self._write_model(self.folder.best)
        self.has_scored = True
        panels = self.scorer.panels(scores)
        plots.save_curves(self.rows, panels, self.folder.curves)
        self._commit(self.folder.best if is_best else None)
        main = next(name for names in panels.values() for name in names if name in scores)
        return {main.partition("_")[0]: f"{scores[main]:.1f}"}

    def write_report(self) -> None:
        """For the best checkpoint, which the model must hold by now."""
        scores = self.best if self.has_scored else None
        report = full_report(self.model, self.scorer, self.folder.nearest, scores)
        write_json(self.folder.report, report)
        say(describe(report))
