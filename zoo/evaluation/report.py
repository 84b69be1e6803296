"""`zoo.evaluate`."""

from collections.abc import Mapping
from typing import Any

from zoo.data import Sources
from zoo.data.loader import load_data_for
from zoo.errors import unknown
from zoo.evaluation.names import FEATURES
from zoo.evaluation.scorer import full_report, scorer_for
from zoo.files import PathLike
from zoo.loading import load_quickest
from zoo.pictures import check_picture_path
from zoo.sampling import Sampler


def evaluate(
    model: Sampler | PathLike,
    data: Sources,
    split: str | None = None,
    nearest: PathLike | None = None,
    *,
    features: str | None = None,
    settings: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Score a model against real data, and return the report.

    Args:
        model: what `zoo.load` takes or returns, or what `zoo.train` returned.
        data: `tfds:NAME`, an `.npz` file or a folder, or a list of those.
        split: the part of the data to use.
        nearest: a PNG file for the samples that are closest to a training image, above that image.
        features: "resnet18" or "inception_v3", the network for KID. By default the first, for
            colour images and pairs, if it can be fetched.
        settings: `input` and `target`, where pairs need them.

    Example:
        report = zoo.evaluate("projection-mnist", "tfds:mnist")
        print(report["frechet_distance"], report["warnings"])
    """
    picture = check_picture_path(nearest) if nearest else None
    if features not in (None, *FEATURES):
        raise unknown("features", features, FEATURES)
    sampler = model if isinstance(model, Sampler) else load_quickest(model)
    dataset = load_data_for(sampler, data, split, settings)
    return full_report(sampler, scorer_for(dataset, features), picture)
