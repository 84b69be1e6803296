"""Trains on MNIST with measured thickness and slant, and prints what changing each one does.

    python scripts/attributes.py --out runs/attributes

The digit is a third attribute. With --no-digit it comes from the noise, and nothing holds it.
"""

from pathlib import Path
from typing import Any

import click
import numpy as np

import zoo
from zoo.data import load_data
from zoo.evaluation.classifier import Classifier

SAMPLES = 1000


def thickness(images: np.ndarray) -> np.ndarray:
    """In pixels: a long stroke's area is its thickness times half its outline."""
    ink = images[..., 0] / np.float32(255)
    outline = np.hypot(np.diff(ink, axis=1)[:, :, 1:], np.diff(ink, axis=2)[:, 1:]).sum((1, 2))
    return np.asarray(2 * ink.sum((1, 2)) / outline)


def slant(images: np.ndarray) -> np.ndarray:
    """How far the ink shifts to the right for each pixel upwards, by its moments."""
    ink, (y, x) = images[..., 0].reshape(len(images), -1), np.indices(images.shape[1:3])
    sums = ink @ np.stack([x**0, x, y, x * y, y * y], -1).reshape(-1, 5).astype(np.float32)
    _, x, y, xy, yy = (sums / sums[:, :1]).T
    return np.asarray((x * y - xy) / (yy - y * y))


@click.command(help=__doc__)
@click.option("--out", type=Path, required=True)
@click.option("--digit/--no-digit", default=True)
@click.option("--steps", default=4000)
def main(out: Path, digit: bool, steps: int) -> None:
    digits = load_data("tfds:mnist")
    images = digits.images(np.arange(len(digits)))
    measures = {"thickness": thickness, "slant": slant}
    rows = np.stack([measure(images) for measure in measures.values()], axis=1)
    if not (data := out / "measured.npz").exists():
        out.mkdir(parents=True, exist_ok=True)
        names = list(measures)
        np.savez(data, images=images, labels=digits.labels, attributes=rows, attribute_names=names)
    settings = {"attributes": ["label"] * digit + list(measures)}
    model: Any = zoo.train("projection", data, out / "run", steps=steps, settings=settings)
    bases = [{"label": i % 10} if digit else {} for i in range(SAMPLES)]

    classify = Classifier(digits)
    usual = model.generate(bases, seed=0)
    click.echo(f"| asked for | {' | '.join(measures)} | same digit |\n{'| --- ' * 4}|")
    ends = zip(measures, np.quantile(rows, [0.1, 0.9], axis=0).T.round(2), strict=True)
    for asked in [{}, *({name: value} for name, values in ends for value in values)]:
        made = model.generate([base | asked for base in bases], seed=0)
        title = "".join(f"{name} {value:.2f}" for name, value in asked.items())
        medians = " and ".join(f"{value:.2f}" for value in np.median(rows, axis=0))
        cells = [f"{one(made).mean():.2f} ± {one(made).std():.2f}" for one in measures.values()]
        same = np.mean(classify(made)[1] == classify(usual)[1])
        click.echo(f"| {title or f'the usual {medians}'} | {' | '.join(cells)} | {same:.2f} |")
    click.echo(f"The data's deviations: {rows.std(0).round(2)}")


if __name__ == "__main__":
    main()
