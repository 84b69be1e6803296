"""What `fit` does around the steps: the step-zero check, the NaN guard, calibration."""

import math
import warnings
from collections import Counter
from typing import Any

import keras
import numpy as np

from zoo.errors import TrainingDiverged

SNAPSHOT_STEPS = 100


def state_variables(model: keras.Model) -> list[Any]:
    """Everything that a step changes."""
    return [*model.variables, *model.optimizer.variables]


def all_finite(values: Any) -> bool:
    return all(np.isfinite(value).all() for value in values)


class Watch(keras.callbacks.Callback):
    """Runs before the user's callbacks, so that they see a calibrated generator and mean losses."""

    def on_train_begin(self, logs: Any = None) -> None:
        self.untrained = int(self.model.step.numpy()) == 0 and not self.model.record.fine_tuned_from
        self.batches = 0
        self.good = [variable.numpy() for variable in state_variables(self.model)]

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self.sums: Counter[str] = Counter()
        self.first_batch = self.batches

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        if not all(map(math.isfinite, logs.values())):
            self._roll_back()
        is_step_zero = self.untrained and self.batches == 0 and self.model.steps_per_execution == 1
        if is_step_zero and (warning := self.model.step_zero_warning(logs)):
            warnings.warn(warning, stacklevel=2)
        self.sums.update(logs)
        self.batches += 1
        if self.batches % SNAPSHOT_STEPS == 0:
            self._snapshot()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self._snapshot()
        self.model.calibrate()
        self.model.record.steps = int(self.model.step.numpy())
        self.model.record.images_seen = self.model.images_seen()
        logs.update(
            {k: total / (self.batches - self.first_batch) for k, total in self.sums.items()}
        )

    def _snapshot(self) -> None:
        state = [variable.numpy() for variable in state_variables(self.model)]
        if not all_finite(state):
            self._roll_back()
        self.good = state

    def _roll_back(self) -> None:
        model = self.model
        try:
            model.check_conditions_seen()
        finally:
            for variable, value in zip(state_variables(model), self.good, strict=True):
                variable.assign(value)
            model.calibrate()
        raise TrainingDiverged(
            f"A loss or a weight became NaN or infinite. The model is back at step "
            f"{int(model.step.numpy())}, its last good state. Try a lower learning_rate."
        )
