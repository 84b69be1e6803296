"""The report on a model of classes: scores overall and for each class, and what they mean."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from zoo.errors import listing
from zoo.evaluation import copies, metrics
from zoo.evaluation.scorer import named_scores
from zoo.pictures import save_sheet

if TYPE_CHECKING:
    from zoo.evaluation.class_scorer import ClassScorer

RELIABLE_COUNT = 500  # fewer images than this cannot pin down a covariance of 128 features
COPIES_WORTH_A_WARNING = 0.05


def details(model: Any, scorer: ClassScorer, nearest: Path | None) -> dict[str, Any]:
    data, real = scorer.data, scorer.real
    model_labels = model.condition.match(data.class_names)
    held_out = np.isin(scorer.indices, data.held_out)
    right = (real.predicted == real.labels)[held_out]
    report: dict[str, Any] = {
        **scorer.imagenet_scores(model, model_labels),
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
    model: Any, scorer: ClassScorer, model_labels: np.ndarray
) -> list[dict[str, Any]]:
    data, real = scorer.data, scorer.real
    present = np.unique(real.labels)
    each = int(np.clip(scorer.count // len(present), 8, 500))
    fake = scorer.sample(model, np.repeat(present, each), model_labels)
    anywhere = scorer.indices[:: max(1, len(scorer.indices) // 32)]
    counts, reports = data.counts(), []
    for position, label in enumerate(present.tolist()):
        own, rows = real.labels == label, slice(position * each, (position + 1) * each)
        # In pixels, since the classifier learns to ignore what varies within a class. Among
        # fewer samples the nearest lies further off, so both sides get the same number.
        members = scorer.indices[own][:32]
        count = len(members) if len(members) >= 4 else 8
        made = model.generate([int(model_labels[label])] * count, seed=label)
        covered = metrics.covered(real.features[own], scorer.radii[own], fake.features[rows])
        variety = copies.variety_beside(
            made, data.images(members if len(members) > 1 else anywhere)
        )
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
                "collapsed": variety < copies.COLLAPSED_VARIETY,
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


def describe(report: dict[str, Any], most_classes: int = 30) -> list[str]:
    """With many classes, it shows those of the highest distance."""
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
    if "imagenet_protocol" in report:
        lines += [*named_scores(report), f"Measured: {report['imagenet_protocol']}."]
    return lines
