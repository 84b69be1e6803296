"""The base of the scorers that rest on KID, for data with no classes to learn features from."""

import functools
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from zoo import pictures
from zoo.data import Dataset
from zoo.evaluation import copies
from zoo.evaluation.features import features_or_none
from zoo.evaluation.scorer import Scorer, Scores
from zoo.sampling import Sampler

MOST_IMAGES, LEAST_HELD_OUT = 1000, 20
REAL_PIXELS_IN_A_RUN = 2**25  # 512 images of 256x256
RELIABLE_COUNT = 50  # images; fewer leave KID to chance


class FeatureScorer(Scorer):
    without_features: str  # what a run scores by, with no network
    samples_in_a_run = 200

    def __init__(self, data: Dataset, features: str | None, kept_at: Path | None) -> None:
        self.data, self.kept_at, self.is_run = data, kept_at, kept_at is not None
        self.count = self.samples_in_a_run if self.is_run else MOST_IMAGES
        self.features = features_or_none(features, self.without_features)

    @functools.cached_property
    def real(self) -> np.ndarray:
        assert self.features
        affordable = max(REAL_PIXELS_IN_A_RUN // math.prod(self.data.image_shape[:2]), self.count)
        most = min(affordable, MOST_IMAGES)
        return self.features.of_data(self.data, spread(np.arange(len(self.data)), most))

    def with_kid(self, scores: Scores, fake: Iterable[np.ndarray]) -> Scores:
        """`fake` has the samples' features, in batches."""
        if not self.features:
            return scores
        sides = self.real, np.concatenate(list(fake))
        protocol = f"{scores['protocol']}; {self.features.protocol(*sides)}"
        return self.features.scores(*sides) | scores | {"protocol": protocol}

    def features_of(self, batches: Iterable[np.ndarray]) -> Iterable[np.ndarray]:
        return (self.features([batch]) for batch in batches if self.features)

    def rank(self, scores: Scores) -> float:
        kid = (scores[name] for name in kid_names(scores))
        return float(next(kid, 0)) if len(self.data) >= RELIABLE_COUNT else 0

    def save_nearest(self, samples: np.ndarray, path: Path | None) -> None:
        if path:
            found = copies.nearest_training_images(samples, self.data).indices
            both = np.concatenate([samples, self.data.images(found)])
            pictures.save_sheet(both, path, columns=len(found))

    def variety_of(self, samples: np.ndarray) -> float:
        real = self.data.images(spread(np.arange(len(self.data)), len(samples)))
        return copies.variety_beside(samples, real)


class MatchScorer(FeatureScorer):
    """Also scores how well samples follow the real images' conditions, held out if enough are."""

    data: Any
    match: str  # that score's name

    def __init__(self, data: Dataset, features: str | None, kept_at: Path | None) -> None:
        super().__init__(data, features, kept_at)
        self.are_held_out = len(data.held_out) >= LEAST_HELD_OUT
        self.indices = data.held_out if self.are_held_out else np.arange(len(data))
        self.chosen = np.resize(spread(self.indices, self.count), self.count)
        self.origin = f"{len(set(self.chosen)):,} {'held-out ' * self.are_held_out}images"

    def rank(self, scores: Scores) -> float:
        """The 10 lets the match count once KID is near 0."""
        return float((max(super().rank(scores), 0) + 10) * (2 - scores[self.match]))

    def panels(self, scores: Scores) -> dict[str, list[str]]:
        return kid_panel(scores, "g_loss") | {self.match.replace("_", " "): [self.match]}

    def closer_look(self, model: Sampler, nearest: Path | None) -> Scores:
        """Draws the nearest training images, and returns the variety for one condition."""

        def samples(indices: np.ndarray) -> np.ndarray:
            return np.concatenate(list(model.generate_batches(self.data.inputs(indices), 1)))

        self.save_nearest(samples(spread(self.indices, 12)), nearest)
        variety = self.variety_of(samples(self.indices[:1].repeat(32)))
        return {"variety": variety, "warnings": collapse_warnings(variety)}


def collapse_warnings(variety: float) -> list[str]:
    warning = "The model has collapsed: it draws nearly the same picture whatever the noise."
    return [warning] * (variety < copies.COLLAPSED_VARIETY)


def kid_panel(scores: Scores, otherwise: str) -> dict[str, list[str]]:
    names = kid_names(scores)
    return {"KID (lower is better)": names} if names else {otherwise: [otherwise]}


def kid_names(scores: Scores) -> list[str]:
    return [name for name in scores if name.startswith("kid_")]


def spread(indices: np.ndarray, most: int) -> np.ndarray:
    count = min(most, len(indices))
    return indices[np.arange(count) * len(indices) // count]
