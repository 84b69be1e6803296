"""Scores for a model of unlabelled images. No label has a say in which checkpoint is best."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from zoo.data.unlabelled import UnlabelledDataset
from zoo.evaluation.classifier import Classifier
from zoo.evaluation.feature_scorer import MOST_IMAGES, FeatureScorer, kid_panel
from zoo.evaluation.scorer import SEED, named_scores

MOST_IN_A_RUN = 200


class CodeScorer(FeatureScorer):
    data: UnlabelledDataset
    without_features = "of variety alone; a run keeps its latest model"

    def _variety(self, model: Any) -> dict[str, Any]:
        """Over all codes: one category alone is rightly less varied than the data."""
        count = int(np.clip(4 * math.prod(model.condition.sizes), 32, 256))
        made = model.generate_batches(model.condition.sample_inputs(count), SEED)
        return self.variety_and_warnings(np.concatenate(list(made)))

    def _measure(self, model: Any, count: int) -> dict[str, Any]:
        made = model.generate_batches(model.condition.sample_inputs(count), SEED)
        scores = self._variety(model) | {"protocol": "variety over all codes"}
        return self.with_kid(scores, self.features_of(made))

    def score(self, model: Any) -> dict[str, Any]:
        return {k: v for k, v in self._measure(model, MOST_IN_A_RUN).items() if k != "warnings"}

    def panels(self, scores: dict[str, Any]) -> dict[str, list[str]]:
        bound = {"mutual information, at least (nats)": ["information_bound"]}
        return kid_panel(scores, "variety") | bound

    def report(self, model: Any, nearest: Path | None) -> dict[str, Any]:
        inputs = model.condition.sample_inputs(12)
        self.save_nearest(np.concatenate(list(model.generate_batches(inputs, 1))), nearest)
        return self._measure(model, MOST_IMAGES) | self._purity(model)

    def _purity(self, model: Any) -> dict[str, Any]:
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
    def describe(report: dict[str, Any]) -> list[str]:
        lines = named_scores(report, "variety", "purity", "classes_found")
        lines += [
            f"{row['purity']:10.3f}  of category {row['name']} is the class {row['class']}"
            for row in report.get("categories", [])[:30]
        ]
        return [*lines, f"Measured: {report['protocol']}."]
