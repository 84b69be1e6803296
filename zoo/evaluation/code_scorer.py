"""Scores for a model of unlabelled images. No label has a say in which checkpoint is best."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from zoo.data.unlabelled import UnlabelledDataset
from zoo.evaluation.classifier import Classifier
from zoo.evaluation.feature_scorer import FeatureScorer, collapse_warnings, kid_panel
from zoo.evaluation.scorer import SEED, Scores, named_scores


class CodeScorer(FeatureScorer):
    data: UnlabelledDataset
    without_features = "of variety alone; a run keeps its latest model"

    def _variety(self, model: Any) -> float:
        """Over all codes: one category alone is rightly less varied than the data."""
        count = int(np.clip(4 * math.prod(model.condition.sizes), 32, 256))
        made = model.generate_batches(model.condition.sample_inputs(count), SEED)
        return self.variety_of(np.concatenate(list(made)))

    def score(self, model: Any) -> Scores:
        made = model.generate_batches(model.condition.sample_inputs(self.count), SEED)
        scores = {"variety": self._variety(model), "protocol": "variety over all codes"}
        return self.with_kid(scores, self.features_of(made))

    def panels(self, scores: Scores) -> dict[str, list[str]]:
        bound = {"mutual information, at least (nats)": ["information_bound"]}
        return kid_panel(scores, "variety") | bound

    def details(self, model: Any, scores: Scores, nearest: Path | None) -> Scores:
        inputs = model.condition.sample_inputs(12)
        self.save_nearest(np.concatenate(list(model.generate_batches(inputs, 1))), nearest)
        return self._purity(model) | {"warnings": collapse_warnings(scores["variety"])}

    def _purity(self, model: Any) -> Scores:
        """Which class each category of the first code draws, by a classifier of the real images."""
        if not model.condition.sizes or not (labelled := self.data.labelled()):
            return {}
        classifier, names = Classifier(labelled, self.kept_at), model.condition.categories[0].names
        inputs = model.condition.sample_inputs(max(5000, 20 * len(names)))
        found = np.concatenate([classifier(x)[1] for x in model.generate_batches(inputs, SEED)])
        counts = np.zeros((len(names), len(labelled.class_names)))
        np.add.at(counts, (model.condition.chosen_in(inputs)[:, 0], found), 1)
        rows = [
            {
                "name": name,
                "class": labelled.class_names[row.argmax()],
                "purity": max(row) / sum(row),
            }
            for name, row in zip(names, counts, strict=True)
        ]
        return {
            "purity": float(counts.max(1).sum() / counts.sum()),
            "classes_found": len({row["class"] for row in rows}),
            "categories": rows,
        }

    @staticmethod
    def describe(report: Scores) -> list[str]:
        lines = named_scores(report, "variety", "purity", "classes_found")
        lines += [
            f"{row['purity']:10.3f}  of category {row['name']} is the class {row['class']}"
            for row in report.get("categories", [])[:30]
        ]
        return [*lines, f"Measured: {report['protocol']}."]
