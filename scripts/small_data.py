"""Measures what augmentation and fine-tuning gain on 100 images a class, at equal time.

Each model trains on that small part, and is scored against the whole set.
"""

import tempfile
from pathlib import Path

import click
import numpy as np

import zoo
from zoo.data import load_data
from zoo.evaluation.copies import nearest_training_images


@click.command(help=__doc__)
@click.option("--data", default="tfds:fashion_mnist", show_default=True)
@click.option("--from", "parents", multiple=True, default=["none", "projection-mnist"])
@click.option("--augment", "policies", multiple=True, default=["none", "color,translation,cutout"])
@click.option("--minutes", default=2.0, show_default=True)
def main(data: str, parents: tuple[str, ...], policies: tuple[str, ...], minutes: float) -> None:
    whole = load_data(data)
    chosen = np.concatenate([members[:100] for members in whole.by_class(whole.training)])
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as work:
        part = Path(work, "part.npz")
        labels = whole.labels[chosen]
        np.savez(part, images=whole.images(chosen), labels=labels, class_names=whole.class_names)
        for parent in parents:
            for policy in policies:
                model = zoo.train(
                    "projection",
                    part,
                    tempfile.mkdtemp(dir=work),
                    minutes=minutes,
                    from_model=None if parent == "none" else parent,
                    settings={"augment": policy},
                )
                report = zoo.evaluate(model, data)
                nearest = nearest_training_images(model.generate(labels, seed=0), load_data(part))
                click.echo(
                    f"from {parent}, augment {policy}: best at step {model.record.steps}, "
                    f"distance {report['frechet_distance']:.2f}, "
                    f"coverage {report['coverage']:.3f}, accuracy {report['accuracy']:.3f}, "
                    f"copies {nearest.is_copy.mean():.0%}"
                )


if __name__ == "__main__":
    main()
