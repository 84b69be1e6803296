"""Compares a model's samples with real images, in the classifier's features."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from zoo.data import Dataset
from zoo.evaluation import metrics
from zoo.evaluation.classifier import FEATURES, VERSION, Classifier
from zoo.sampling import Sampler

MOST_IMAGES = 5000
SEED = 2026  # every checkpoint is scored on the same noise


class Described(NamedTuple):
    labels: np.ndarray  # as in the data, or as asked for
    features: np.ndarray
    predicted: np.ndarray


class Scorer:
    """Holds the real side: the held-out images, topped up with training ones if they are few."""

    def __init__(self, data: Dataset, classifier_kept_at: Path | None = None) -> None:
        self.data, self.classifier = data, Classifier(data, classifier_kept_at)
        self.count = int(np.clip(2**24 // math.prod(data.image_shape[:2]), 512, MOST_IMAGES))
        source = np.random.RandomState(0)
        order = np.concatenate(
            [source.permutation(data.held_out), source.permutation(data.training)]
        )
        two_of_each = np.concatenate([members[:2] for members in data.by_class(order)])
        self.indices = np.union1d(order[: self.count], two_of_each)
        self.real = self.describe(data.labels[self.indices], data.chunks(self.indices))
        self.radii = metrics.neighbourhoods(self.real.features)
        # The fakes get the real mix of classes, or the distance would measure the mix.
        in_order = np.sort(self.real.labels)
        self.labels = in_order[np.arange(self.count) * len(in_order) // self.count]

    def describe(self, labels: np.ndarray, batches: Iterable[np.ndarray]) -> Described:
        features, predicted = zip(*map(self.classifier, batches), strict=True)
        return Described(labels, np.concatenate(features), np.concatenate(predicted))

    def sample(self, model: Sampler, labels: np.ndarray, model_labels: np.ndarray) -> Described:
        """`model_labels` gives the model's label for each class of the data."""
        return self.describe(labels, model.generate_batches({"label": model_labels[labels]}, SEED))

    def score(self, model: Sampler) -> dict[str, Any]:
        """The overall scores of a model that has the data's classes."""
        same = np.arange(len(self.data.class_names), dtype=np.int32)
        return self.overall(self.sample(model, self.labels, same))

    def overall(self, fake: Described) -> dict[str, Any]:
        held_out = len(np.intersect1d(self.indices, self.data.held_out))
        covered = metrics.covered(self.real.features, self.radii, fake.features)
        return {
            "accuracy": float(np.mean(fake.predicted == fake.labels)),
            "frechet_distance": metrics.frechet_distance(self.real.features, fake.features),
            "coverage": float(covered.mean()),
            "protocol": (
                f"{len(fake.labels):,} samples against {len(self.indices):,} real images "
                f"({held_out:,} of them held out), in the {FEATURES} features of the zoo's "
                f"classifier, version {VERSION}"
            ),
        }
