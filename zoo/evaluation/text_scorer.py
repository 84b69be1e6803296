"""Scores for captions: how like real images the samples are, and how well they follow the text."""

from pathlib import Path
from typing import Any

import numpy as np

from zoo.data.captioned import CaptionedDataset
from zoo.evaluation.feature_scorer import MOST_IMAGES, FeatureScorer, kid_names, spread
from zoo.evaluation.matcher import CHOICES, Matcher, match_rate
from zoo.evaluation.scorer import SEED, named_scores
from zoo.sampling import Sampler

MOST_IN_A_RUN, LEAST_HELD_OUT = 500, 20


class TextScorer(FeatureScorer):
    data: CaptionedDataset
    without_features = "of the match with the text alone"

    def __init__(self, data: CaptionedDataset, features: str | None, kept_at: Path | None) -> None:
        super().__init__(data, features, kept_at)
        self.matcher = Matcher(data, kept_at)
        self.are_held_out = len(data.held_out) >= LEAST_HELD_OUT
        self.indices = data.held_out if self.are_held_out else np.arange(len(data))

    def _inputs(self, indices: np.ndarray) -> dict[str, np.ndarray]:
        return {self.data.reading.input_name: self.data.first_rows(indices)}

    def score(self, model: Sampler, count: int = MOST_IN_A_RUN) -> dict[str, Any]:
        chosen = np.resize(spread(self.indices, count), count)
        rows, done, vectors, fake = self.data.first_rows(chosen), 0, [], list[np.ndarray]()
        for images in model.generate_batches(self._inputs(chosen), SEED):
            vectors.append(self.matcher(images, rows[done : done + len(images)]))
            fake += self.features_of([images])
            done += len(images)
        protocol = (
            f"text match of {count:,} samples among {CHOICES} captions each, from "
            f"{len(set(chosen)):,} {'held-out ' * self.are_held_out}images"
        )
        scores = {"text_match": match_rate(np.concatenate(vectors)), "protocol": protocol}
        return self.with_kid(scores, fake)

    def rank(self, scores: dict[str, Any]) -> float:
        """The 10 lets the match count once KID is near 0."""
        return float((max(super().rank(scores), 0) + 10) * (2 - scores["text_match"]))

    def panels(self, scores: dict[str, Any]) -> dict[str, list[str]]:
        kid = {"KID (lower is better)": kid_names(scores)}
        first = kid if kid_names(scores) else {"the encoder's loss": ["encoder_loss"]}
        return first | {"match with the text": ["text_match"]}

    def report(self, model: Sampler, nearest: Path | None) -> dict[str, Any]:
        def samples(indices: np.ndarray) -> np.ndarray:
            return np.concatenate(list(model.generate_batches(self._inputs(indices), 1)))

        self.save_nearest(samples(spread(self.indices, 12)), nearest)
        parts = self.data.parts(spread(self.indices, MOST_IMAGES))
        real = [self.matcher(self.data.images(part), self.data.first_rows(part)) for part in parts]
        return {
            **self.score(model, MOST_IMAGES),
            "real_text_match": match_rate(np.concatenate(real)),
            **self.variety_and_warnings(samples(self.indices[:1].repeat(32))),
        }

    @staticmethod
    def describe(report: dict[str, Any]) -> list[str]:
        lines = named_scores(report, "text_match", "real_text_match", "variety")
        return [*lines, f"Measured: {report['protocol']}."]
