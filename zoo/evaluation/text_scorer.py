"""Scores for captions: how like real images the samples are, and how well they follow the text."""

from pathlib import Path

import numpy as np

from zoo.data.captioned import CaptionedDataset
from zoo.evaluation.feature_scorer import MOST_IMAGES, MatchScorer, spread
from zoo.evaluation.matcher import CHOICES, Matcher, match_rate
from zoo.evaluation.scorer import SEED, Scores, named_scores
from zoo.sampling import Sampler


class TextScorer(MatchScorer):
    data: CaptionedDataset
    match = "text_match"
    without_features = "of the match with the text alone"
    samples_in_a_run = 500

    def __init__(self, data: CaptionedDataset, features: str | None, kept_at: Path | None) -> None:
        super().__init__(data, features, kept_at)
        self.matcher = Matcher(data, kept_at)

    def score(self, model: Sampler) -> Scores:
        rows, done, vectors, fake = self.data.first_rows(self.chosen), 0, [], list[np.ndarray]()
        for images in model.generate_batches(self.data.inputs(self.chosen), SEED):
            vectors.append(self.matcher(images, rows[done : done + len(images)]))
            fake += self.features_of([images])
            done += len(images)
        protocol = (
            f"text match of {done:,} samples among {CHOICES} captions each, from {self.origin}"
        )
        scores = {self.match: match_rate(np.concatenate(vectors)), "protocol": protocol}
        return self.with_kid(scores, fake)

    def details(self, model: Sampler, scores: Scores, nearest: Path | None) -> Scores:
        parts = self.data.parts(spread(self.indices, MOST_IMAGES))
        real = [self.matcher(self.data.images(part), self.data.first_rows(part)) for part in parts]
        return {
            "real_text_match": match_rate(np.concatenate(real)),
            **self.closer_look(model, nearest),
        }

    @staticmethod
    def describe(report: Scores) -> list[str]:
        lines = named_scores(report, "text_match", "real_text_match", "variety")
        return [*lines, f"Measured: {report['protocol']}."]
