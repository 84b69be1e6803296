"""`zoo.evaluate`: the scores overall and for each class, and what they mean in words."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from zoo.data import Sources, load_data
from zoo.data.loader import format_size
from zoo.errors import listing
from zoo.evaluation import copies, metrics
from zoo.files import PathLike
from zoo.pictures import check_picture_path, save_sheet
from zoo.sampling import Sampler

if TYPE_CHECKING:
    from zoo.evaluation.scorer import Scorer

FORMAT_VERSION = 1
RELIABLE_COUNT = 500  # fewer images than this cannot pin down a covariance of 128 features
COLLAPSED_VARIETY = 0.25
COPIES_WORTH_A_WARNING = 0.05


def evaluate(
    model: Sampler, data: Sources, split: str | None = None, nearest: PathLike | None = None
) -> dict[str, Any]:
    """Score a model against real data, and return the report.

    Args:
        model: what `zoo.load` or `zoo.train` returned.
        data: `tfds:NAME`, an `.npz` file or a folder, or a list of those.
        split: the part of the data to use.
        nearest: a PNG file for the samples that are closest to a training image, above that image.

    Example:
        report = zoo.evaluate(zoo.load("projection-mnist"), "tfds:mnist")
        print(report["frechet_distance"], report["warnings"])
    """
    picture = check_picture_path(nearest) if nearest else None
    dataset = load_data(data, format_size(model.image_shape), split, model.image_shape[2])
    model.condition.match(dataset.class_names)  # refuses before a classifier is trained
    from zoo.evaluation.scorer import Scorer

    return full_report(model, Scorer(dataset), picture)


def full_report(model: Sampler, scorer: "Scorer", nearest: Path | None = None) -> dict[str, Any]:
    data, real = scorer.data, scorer.real
    model_labels = model.condition.match(data.class_names)
    fake = scorer.sample(model, scorer.labels, model_labels)
    held_out = np.isin(scorer.indices, data.held_out)
    right = (real.predicted == real.labels)[held_out]
    report = {
        "format_version": FORMAT_VERSION,
        "data": data.about["name"],
        **scorer.overall(fake),
        "real_accuracy": float(right.mean()) if len(right) else None,
        "classes": _class_reports(model, scorer, model_labels),
    }
    some = model_labels[scorer.labels[:: max(1, len(scorer.labels) // 250)]]
    samples = model.generate(some, seed=1)
    found = copies.nearest_training_images(samples, data)
    closest = np.argsort(found.ratio, kind="stable")
    closest = closest[np.sort(np.unique(found.indices[closest], return_index=True)[1])][:12]
    report["copies"] = float(found.is_copy.mean())
    report["copied_images"] = [data.name_of(found.indices[i]) for i in closest if found.is_copy[i]]
    if nearest:
        pairs = np.concatenate([samples[closest], data.images(found.indices[closest])])
        save_sheet(pairs, nearest, columns=len(closest))
    return report | {"warnings": _warnings(report, len(real.labels))}


def _class_reports(
    model: Sampler, scorer: "Scorer", model_labels: np.ndarray
) -> list[dict[str, Any]]:
    data, real = scorer.data, scorer.real
    present = np.unique(real.labels)
    each = int(np.clip(scorer.count // len(present), 8, 500))
    fake = scorer.sample(model, np.repeat(present, each), model_labels)
    anywhere = scorer.indices[:: max(1, len(scorer.indices) // 32)]
    pooled_variety = metrics.variety(copies.thumbnails(data.images(anywhere)))
    counts, reports = data.counts(), []
    for position, label in enumerate(present.tolist()):
        own, rows = real.labels == label, slice(position * each, (position + 1) * each)
        # In pixels, since the classifier learns to ignore what varies within a class. Among
        # fewer samples the nearest lies further off, so both sides get the same number.
        members = scorer.indices[own][:32]
        count = len(members) if len(members) >= 4 else 8
        made = model.generate([int(model_labels[label])] * count, seed=label)
        covered = metrics.covered(real.features[own], scorer.radii[own], fake.features[rows])
        wanted = metrics.variety(copies.thumbnails(data.images(members)))
        wanted = wanted if len(members) > 1 else pooled_variety
        variety = metrics.variety(copies.thumbnails(made)) / wanted if wanted > 1e-3 else 1.0
        reports.append(
            {
                "name": model.condition.names[model_labels[label]],
                "real_images": int(counts[label]),
                "accuracy": float(np.mean(fake.predicted[rows] == label)),
                "frechet_distance": metrics.frechet_distance(
                    real.features[own], fake.features[rows]
                ),
                "coverage": float(covered.mean()),
                "variety": variety,
                "collapsed": variety < COLLAPSED_VARIETY,
            }
        )
    return reports


def _warnings(report: dict[str, Any], real_count: int) -> list[str]:
    found = []
    if collapsed := [c["name"] for c in report["classes"] if c["collapsed"]]:
        found.append(
            f"Collapsed classes, whose samples are nearly the same few pictures whatever the "
            f"noise: {listing(collapsed)}. Accuracy does not show this."
        )
    if report["copies"] >= COPIES_WORTH_A_WARNING:
        found.append(
            f"{report['copies']:.0%} of the samples are copies of training images, such as "
            f"{listing(report['copied_images'][:5])}. Use more images, or train for less time."
        )
    if real_count < RELIABLE_COUNT:
        found.append(
            f"With only {real_count} real images, the Frechet distance and coverage are "
            "unreliable. Use them to compare checkpoints, and look at the pictures."
        )
    return found


def describe(report: dict[str, Any], most_classes: int = 30) -> str:
    """The report as text. With many classes, it shows those of the highest distance."""
    classes = report["classes"]
    if len(classes) > most_classes:
        classes = sorted(classes, key=lambda c: -c["frechet_distance"])[:most_classes]
    lines = ["accuracy  Frechet distance  coverage  variety  class"]
    for row in (*classes, report | {"name": "(all classes)"}):
        variety = f"{row['variety']:.2f}" if "variety" in row else ""
        lines.append(
            f"{row['accuracy']:8.3f}  {row['frechet_distance']:16.2f}  {row['coverage']:8.3f}  "
            f"{variety:>7}  {row['name']}"
        )
    if len(classes) < len(report["classes"]):
        lines.append(f"Shown: the worst {len(classes)} of {len(report['classes']):,} classes.")
    lines.append(f"Measured on {report['protocol']}.")
    if report["real_accuracy"] is not None:
        lines.append(f"On held-out real images, its accuracy is {report['real_accuracy']:.3f}.")
    return "\n".join([*lines, *report["warnings"]])
