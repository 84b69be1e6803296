"""Scores for attributes: how like real images the samples are, and how well they follow each."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from zoo.data.attributed import AttributedDataset
from zoo.evaluation.classifier import Learner, convnet
from zoo.evaluation.feature_scorer import MOST_IMAGES, MatchScorer, spread
from zoo.evaluation.scorer import SEED, Scores, named_scores
from zoo.framework import keras
from zoo.sampling import Sampler


class Gauge(Learner):
    """A network, trained once on the real images, that reads off their attributes."""

    data: AttributedDataset
    name = "gauge"

    def identity(self) -> object:
        return self.data.reading.arguments()

    def build(self) -> keras.Model:
        return convnet(self.data.image_shape, len(self.data.reading))

    def learner(self) -> tuple[keras.Model, Any]:
        return keras.Model(self.network.input, self.network.outputs[1]), "mean_squared_error"

    def example(self, images: np.ndarray, given: np.ndarray, step: int) -> tuple[Any, np.ndarray]:
        return images, self.data.reading.vectors(given)

    def __call__(self, images: np.ndarray) -> np.ndarray:
        return np.asarray(self._run(images)[1])


class AttributeScorer(MatchScorer):
    data: AttributedDataset
    match = "attribute_match"
    without_features = "of the match with the attributes alone"

    def __init__(self, data: AttributedDataset, features: str | None, kept_at: Path | None) -> None:
        super().__init__(data, features, kept_at)
        self.gauge = Gauge(data, kept_at)

    def _matches(self, indices: np.ndarray, read: list[np.ndarray]) -> list[float]:
        """For each attribute, the correlation between what these rows say and what was read."""
        said, found = self.data.inputs(indices)["label"], np.concatenate(read)
        said, found = (x - x.mean(0, dtype=float) for x in (said, found))
        slots = map(self.data.reading.slots_of, range(len(self.data.reading.attributes)))
        pairs = ((said[:, own].ravel(), found[:, own].ravel()) for own in slots)
        return [float(a @ b / max(np.sqrt((a @ a) * (b @ b)), 1e-9)) for a, b in pairs]

    def _samples(self, model: Sampler) -> Iterator[np.ndarray]:
        return model.generate_batches(self.data.inputs(self.chosen), SEED)

    def score(self, model: Sampler) -> Scores:
        read, fake = [], list[np.ndarray]()
        for images in self._samples(model):
            read.append(self.gauge(images))
            fake += self.features_of([images])
        match = float(np.mean(self._matches(self.chosen, read)))
        protocol = f"attribute match of {self.count:,} samples, on the rows of {self.origin}"
        return self.with_kid({self.match: match, "protocol": protocol}, fake)

    def details(self, model: Sampler, scores: Scores, nearest: Path | None) -> Scores:
        matches = self._matches(self.chosen, list(map(self.gauge, self._samples(model))))
        some = spread(self.indices, MOST_IMAGES)
        real = self._matches(some, list(map(self.gauge, self.data.chunks(some))))
        rows = zip(self.data.reading.names, matches, real, strict=True)
        return {
            "real_attribute_match": float(np.mean(real)),
            "attributes": [{"name": name, "match": a, "real_match": b} for name, a, b in rows],
            **self.closer_look(model, nearest),
        }

    @staticmethod
    def describe(report: Scores) -> list[str]:
        lines = named_scores(report, "attribute_match", "real_attribute_match", "variety")
        lines += [
            f"{row['match']:10.3f}  for {row['name']}, and {row['real_match']:.3f} on real images"
            for row in report["attributes"][:50]
        ]
        return [*lines, f"Measured: {report['protocol']}."]
