"""What a run and `zoo.evaluate` ask of the scoring that goes with a kind of condition."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from zoo import registry
from zoo.data import Dataset
from zoo.sampling import Sampler

Scores = dict[str, Any]
FORMAT_VERSION = 1  # of a report
SEED = 2026  # every checkpoint is scored on the same noise


class Scorer(ABC):
    """Holds the real side of a comparison.

    Args:
        features: the ImageNet network to score in; by default ResNet-18, if it can be had.
        kept_at: where a run keeps what was trained for scoring. A run scores fewer samples.
    """

    data: Dataset

    @abstractmethod
    def __init__(self, data: Any, features: str | None, kept_at: Path | None) -> None: ...

    @abstractmethod
    def score(self, model: Sampler) -> Scores:
        """The figures by which a run's checkpoints compare, and their `protocol`."""

    @abstractmethod
    def rank(self, scores: Scores) -> float:
        """Lower is better. Of two that are equal, a run keeps the later."""

    @abstractmethod
    def panels(self, scores: Scores) -> dict[str, list[str]]:
        """The scores to plot, under two titles. The first of them is a distance."""

    @abstractmethod
    def details(self, model: Sampler, scores: Scores, nearest: Path | None) -> Scores:
        """All else that can be said of a model, with its `warnings`."""

    @staticmethod
    @abstractmethod
    def describe(report: Scores) -> list[str]: ...


def scorer_for(data: Dataset, features: str | None = None, kept_at: Path | None = None) -> Scorer:
    scorer: Scorer = registry.scorer_class(data.condition.kind)(data, features, kept_at)
    return scorer


def full_report(
    model: Sampler, scorer: Scorer, nearest: Path | None = None, scores: Scores | None = None
) -> Scores:
    """`scores` are the model's, if the scorer has given them before."""
    scores = scores or scorer.score(model)
    return {
        "format_version": FORMAT_VERSION,
        "condition": model.condition.kind,
        "data": scorer.data.about["name"],
        **scores,
        **scorer.details(model, scores, nearest),
    }


def describe(report: Scores) -> str:
    """A report as text."""
    lines = registry.scorer_class(report["condition"]).describe(report)
    return "\n".join([*lines, *report["warnings"]])


def named_scores(report: Scores, *names: str) -> list[str]:
    """A line for each score in ImageNet features, and each of those named."""
    keys = [key for key in report if key.endswith(tuple("0123456789")) or key in names]
    return [f"{report[key]:10.3f}  {key}" for key in keys]
