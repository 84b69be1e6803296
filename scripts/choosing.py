"""Tries common advice on conditional GANs at equal compute, and prints docs/choosing.md's table.

    taskset -c 0 python scripts/choosing.py --pairs facades --out runs/choosing.jsonl

Every run gets the same CPU time once its step is compiled, and its last weights are scored. Results
are kept in --out, so the same command goes on. --pairs is pix2pix's set, with train/ and val/.
"""

import functools
import json
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click
import numpy as np
from keras import ops

import zoo
from zoo.data import load_data
from zoo.data.batches import Batches
from zoo.entries.pix2pix import Pix2Pix
from zoo.entries.projection import ProjectionGAN
from zoo.evaluation import metrics
from zoo.evaluation.scorer import scorer_for
from zoo.training import draws
from zoo.training.backend import backend
from zoo.training.model import Losses, Tensor
from zoo.training.networks import seeded_weights

SEEDS = (0, 1, 2)
RARE, RARE_SHARE = (5, 6, 7, 8, 9), 0.05


class UniformLabels(ProjectionGAN):
    """Fakes get every label equally often, whatever the data's mix."""

    def train_step(self, data: Any) -> Losses:
        real, labels = self.read_batch(data)
        uniform = draws.uniform(self.settings.seed, self.step, "label", ops.shape(real)[0], 1)
        asked = ops.cast(uniform[:, 0] * self.num_classes, "int32")
        fakes = self.make_fakes(label=asked)

        def discriminator_terms() -> Losses:
            images, both = ops.concatenate([real, fakes.images]), ops.concatenate([labels, asked])
            logits = ops.split(self.discriminate(images, label=both), 2)
            return {"d_loss": self.discriminator_loss(*logits)}

        def generator_terms(fake: Tensor) -> Losses:
            return {"g_loss": self.generator_loss(self.discriminate(fake, label=asked))}

        losses = self.update_discriminator(discriminator_terms, real)
        return losses | self.update_generator(generator_terms, fakes)

    def typical_labels(self, quantiles: np.ndarray) -> np.ndarray:
        return (quantiles * self.num_classes).astype(np.int32)


class OnlyL1(Pix2Pix):
    """With no discriminator to train, it gets more steps in its time."""

    def train_step(self, data: Any) -> Losses:
        real, source = self.read_batch(data)
        return self.update_generator(
            lambda fake: {"l1_loss": ops.mean(ops.abs(fake.image - real.image))},
            self.make_fakes(source=source),
        )


def trained(build: Callable[..., Any], batches: Batches, seed: int, seconds: float) -> Any:
    with seeded_weights(seed):
        model = build(seed=seed)
    model.condition = model.condition.trained_on(batches.data.condition)
    model.compile()
    model.prepare_training()
    train = backend.Devices(model).stepper(model)
    train(batches[0])
    step, end = 1, time.process_time() + seconds
    while time.process_time() < end:
        train(batches[step])
        step += 1
    model.calibrate()
    return model


Trial = Callable[[int], dict[str, float]]


def digit_trials(seconds: float) -> Iterator[tuple[str, str, Trial]]:
    data = load_data("tfds:mnist")
    scorer: Any = functools.cache(lambda: scorer_for(data))

    def trial(kind: Any, settings: dict[str, Any], has_rare: bool, seed: int) -> dict[str, float]:
        batches = Batches(data, 64, seed)
        if has_rare:
            is_kept = np.random.RandomState(0).rand(len(batches.indices)) < RARE_SHARE
            batches.indices = batches.indices[is_kept | ~np.isin(data.labels[data.training], RARE)]
        model = trained(functools.partial(kind, 10, **settings), batches, seed, seconds)
        real, radii = scorer().real, scorer().radii
        fake = scorer().sample(model, scorer().labels, np.arange(10, dtype=np.int32))
        ours, theirs = (np.isin(x.labels, RARE if has_rare else range(10)) for x in (fake, real))
        return {
            "steps": int(model.step.numpy()),
            "distance": metrics.frechet_distance(real.features[theirs], fake.features[ours]),
            "coverage": metrics.covered(real.features, radii, fake.features)[theirs].mean(),
            "accuracy": np.mean((fake.predicted == fake.labels)[ours]),
        }

    concat = {"conditioning": "concat"}
    for name, kind, settings in (
        ("`projection`", ProjectionGAN, {}),
        ("`projection`, conditioning=concat", ProjectionGAN, concat),
        ("the same, with a one-hot", ProjectionGAN, concat | {"embedding_dim": 0}),
        ("`cgan`", zoo.ConcatGAN, {}),
        ("`acgan`", zoo.ACGAN, {}),
    ):
        yield "MNIST", name, functools.partial(trial, kind, settings, False)
    for name, kind in (("real frequencies", ProjectionGAN), ("uniform labels", UniformLabels)):
        yield "MNIST's rare digits", name, functools.partial(trial, kind, {}, True)


def pair_trials(pairs: Path, seconds: float) -> Iterator[tuple[str, str, Trial]]:
    def trial(kind: Any, settings: dict[str, Any], seed: int) -> dict[str, float]:
        data = load_data(pairs, 64, "train", condition="image")
        plain = {"critic": 0, "perceptual": 0, **settings}  # the paper's two losses and no others
        model = trained(
            functools.partial(kind, (64, 64, 3), **plain), Batches(data, 8, seed), seed, seconds
        )
        report = zoo.evaluate(model, pairs, "val")
        kid = next(value for name, value in report.items() if name.startswith("kid"))
        own = {"L1": report["l1"], "sharpness": report["sharpness"], "KID": kid}
        return {"steps": int(model.step.numpy())} | own

    for name, kind, settings in (
        ("L1 and adversarial", Pix2Pix, {}),
        ("L1 alone", OnlyL1, {}),
        ("adversarial alone", Pix2Pix, {"l1": 0}),
    ):
        yield "facades at 64x64", name, functools.partial(trial, kind, settings)


def cell(name: str, values: list[float]) -> str:
    if name == "steps":
        return f"{np.mean(values):,.0f}"
    digits = 3 if max(values) < 1.4 else 2 if max(values) < 10 else 1
    return f"{np.mean(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"


@click.command(help=__doc__)
@click.option("--pairs", type=Path, required=True)
@click.option("--out", type=Path, required=True)
@click.option("--seconds", default=120.0, show_default=True, help="Of CPU time, for each run.")
def main(pairs: Path, out: Path, seconds: float) -> None:
    out.parent.mkdir(parents=True, exist_ok=True)
    out.touch()
    done = {tuple(key): x for *key, x in map(json.loads, out.read_text("utf-8").splitlines())}
    heading = None
    for group, name, trial in (*digit_trials(seconds), *pair_trials(pairs, seconds)):
        for seed in SEEDS:
            if (key := (group, name, seconds, seed)) not in done:
                done[key] = trial(seed)
                with out.open("a", encoding="utf-8") as file:
                    file.write(json.dumps([*key, done[key]]) + "\n")
        runs = [done[group, name, seconds, seed] for seed in SEEDS]
        if heading != (heading := group):
            click.echo(f"\n| {group} | {' | '.join(runs[0])} |\n{'| --- ' * (1 + len(runs[0]))}|")
        cells = (cell(score, [run[score] for run in runs]) for score in runs[0])
        click.echo(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
