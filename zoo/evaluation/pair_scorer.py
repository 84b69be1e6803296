"""Scores for pairs: how like real images the results are, and how near to their own targets."""

from pathlib import Path

import numpy as np

from zoo.conditions.picture import KEPT_SAMPLES
from zoo.data.paired import PairedDataset
from zoo.evaluation import pixels
from zoo.evaluation.feature_scorer import (
    RELIABLE_COUNT,
    FeatureScorer,
    kid_panel,
    spread,
)
from zoo.evaluation.scorer import SEED, Scores, named_scores
from zoo.sampling import Sampler

LEAST_SAMPLES = 100
SHARPNESS = 0.7, 1.3


class PairScorer(FeatureScorer):
    """It ranks by KID. L1 and SSIM would favour early, blurred pictures."""

    data: PairedDataset
    without_features = "L1 and SSIM; a run keeps its latest model"

    def _pairs(self, model: Sampler) -> tuple[np.ndarray, str]:
        """A model has learned its training pairs, so only the others tell how good it is."""
        is_own = self.is_run or model.training_data.get("fingerprint") == self.data.fingerprint
        if is_own and len(self.data.held_out):
            return self.data.held_out, "held-out pairs"
        return np.arange(len(self.data)), "training pairs" if is_own else "pairs"

    def score(self, model: Sampler) -> Scores:
        data, (pairs, what) = self.data, self._pairs(model)
        pairs = spread(pairs, self.count)
        chosen = np.resize(pairs, max(len(pairs), LEAST_SAMPLES))  # again, with other noise
        made = model.generate_stream(map(data.inputs, data.parts(chosen)), SEED)
        done, rows, fake = 0, [], list[np.ndarray]()
        for images in made:
            targets = data.images(chosen[done : done + len(images)])
            done += len(images)
            rows.append(pixels.compare(images, targets))
            fake += self.features_of([images])
        l1, ssim, steps, real_steps = np.concatenate(rows).mean(0).tolist()
        scores: Scores = {"l1": l1, "ssim": ssim, "sharpness": steps / (real_steps or 1)}
        protocol = f"L1, SSIM and sharpness of {len(chosen):,} samples from {len(pairs):,} {what}"
        protocol = protocol.removesuffix("s" * (len(pairs) == 1))
        return self.with_kid(scores | {"protocol": protocol}, fake)

    def panels(self, scores: Scores) -> dict[str, list[str]]:
        return kid_panel(scores, "l1") | {"likeness to the targets": ["ssim", "sharpness"]}

    def details(self, model: Sampler, scores: Scores, nearest: Path | None) -> Scores:
        pairs = self._pairs(model)[0]
        inputs = self.data.inputs(spread(pairs, 16))
        one, other = (np.concatenate(list(model.generate_batches(inputs, s))) for s in (1, 2))
        variety = float(pixels.compare(one, other)[:, 0].mean())
        self.save_nearest(one[:KEPT_SAMPLES], nearest)
        warnings = []
        own, given = model.training_data, self.data.about
        is_kin = own.get("name") == given["name"] and given.get("split") in (None, own.get("split"))
        if is_kin and not self.is_run and own.get("fingerprint") != self.data.fingerprint:
            warnings.append(
                "The model's own data has the same name but other content. Any of these pairs that "
                "it trained on make the scores too good."
            )
        if not SHARPNESS[0] <= scores["sharpness"] <= SHARPNESS[1]:
            fault = "blurred" if scores["sharpness"] < 1 else "noisy"
            warnings.append(f"The pictures are {fault} beside their targets. Train for longer.")
        if self.features and len(pairs) < RELIABLE_COUNT:
            warnings.append(
                f"With so few different inputs ({len(pairs)}), KID and the Frechet distance are "
                "unreliable, and too high. Use them to compare checkpoints."
            )
        return {"variety": variety, "warnings": warnings}

    @staticmethod
    def describe(report: Scores) -> list[str]:
        lines = named_scores(report, "l1", "ssim", "sharpness", "variety")
        return [*lines, f"Measured: {report['protocol']}."]
