"""Scores for classes, in the features of a classifier that is trained on the real images."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from zoo.data.labelled import LabelledDataset
from zoo.evaluation import class_report, metrics
from zoo.evaluation.class_report import RELIABLE_COUNT
from zoo.evaluation.classifier import FEATURES, VERSION, Classifier
from zoo.evaluation.features import features_or_none
from zoo.evaluation.scorer import SEED, Scorer, Scores
from zoo.sampling import Sampler

MOST_IMAGES = 5000
IMAGENET_COUNTS, IMAGENET_COUNTS_IN_A_RUN = (1000, 1000), (200, 500)  # samples, and real images


class Described(NamedTuple):
    labels: np.ndarray  # as in the data, or as asked for
    features: np.ndarray
    predicted: np.ndarray


class ClassScorer(Scorer):
    """The real side is the held-out images, topped up with training ones if they are few."""

    data: LabelledDataset

    def __init__(self, data: LabelledDataset, features: str | None, kept_at: Path | None) -> None:
        self.data, self.features = data, features
        self.imagenet_counts = IMAGENET_COUNTS_IN_A_RUN if kept_at else IMAGENET_COUNTS
        self.classifier = Classifier(data, kept_at)
        affordable = MOST_IMAGES * 32**2 // math.prod(data.image_shape[:2])
        self.count = int(np.clip(affordable, 512, MOST_IMAGES))
        source = np.random.RandomState(0)
        order = np.concatenate(
            [source.permutation(data.held_out), source.permutation(data.training)]
        )
        two_of_each = np.concatenate([members[:2] for members in data.by_class(order)])
        self.indices = np.union1d(order[: self.count], two_of_each)
        self.real = self.classify(data.labels[self.indices], data.chunks(self.indices))
        self.radii = metrics.neighbourhoods(self.real.features)
        # The fakes get the real mix of classes, or the distance would measure the mix.
        in_order = np.sort(self.real.labels)
        self.labels = in_order[np.arange(self.count) * len(in_order) // self.count]

    def classify(self, labels: np.ndarray, batches: Iterable[np.ndarray]) -> Described:
        features, predicted = zip(*map(self.classifier, batches), strict=True)
        return Described(labels, np.concatenate(features), np.concatenate(predicted))

    def sample(self, model: Sampler, labels: np.ndarray, model_labels: np.ndarray) -> Described:
        """`model_labels` gives the model's label for each class of the data."""
        return self.classify(labels, model.generate_batches({"label": model_labels[labels]}, SEED))

    def score(self, model: Any) -> Scores:
        fake = self.sample(model, self.labels, model.condition.match(self.data.class_names))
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

    def imagenet_scores(self, model: Sampler, model_labels: np.ndarray) -> Scores:
        """For colour images. They take too long to be worth it at every checkpoint."""
        if self.data.image_shape[2] == 1 and not self.features:
            return {}
        if not (features := features_or_none(self.features, "those of the zoo's own classifier")):
            return {}
        most_samples, most_real = self.imagenet_counts
        count = min(most_samples, self.count)
        labels = model_labels[self.labels[np.arange(count) * self.count // count]]
        fake = features(model.generate_batches({"label": labels}, SEED))
        some = np.random.RandomState(0).permutation(self.indices)[:most_real]
        real = features.of_data(self.data, some)
        return features.scores(real, fake) | {"imagenet_protocol": features.protocol(real, fake)}

    def rank(self, scores: Scores) -> float:
        return rank(scores, len(self.data))

    def panels(self, scores: Scores) -> dict[str, list[str]]:
        return {
            "Frechet distance (lower is better)": ["frechet_distance"],
            "accuracy and coverage": ["accuracy", "coverage"],
        }

    def details(self, model: Sampler, scores: Scores, nearest: Path | None) -> Scores:
        return class_report.details(model, self, nearest)

    describe = staticmethod(class_report.describe)


def rank(scores: Scores, real_images: int) -> float:
    """Lower is better. Once the distance has levelled off, the other two tell checkpoints apart.

    Against few real images the distance is mostly chance, and tends to favour early, blurred ones.
    """
    distance = scores["frechet_distance"] if real_images >= RELIABLE_COUNT else 1
    return float(distance * (2.1 - scores["coverage"] - scores["accuracy"]))
