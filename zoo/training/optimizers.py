"""The generator's and the discriminator's optimizers, as one that Keras saves and restores."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import keras


class OptimizerPair(keras.optimizers.Optimizer):
    """Presents the state of two built optimizers to Keras; `train_step` calls them itself.

    Optimizers kept as plain attributes of a model lose their state on JAX. Keras' `MultiOptimizer`
    tells networks apart by their variables' paths, which users' own networks may share, and it
    refuses a loss scale for each.
    """

    def __init__(self, generator: keras.Optimizer, discriminator: keras.Optimizer) -> None:
        super().__init__(learning_rate=0.0, name="optimizer_pair")
        # In a namespace, so that saving does not find their variables a second time.
        self.of = SimpleNamespace(generator=generator, discriminator=discriminator)
        self.built = True

    def build(self, variables: Sequence[Any]) -> None:
        pass

    @property
    def variables(self) -> list[Any]:
        return [*self.of.generator.variables, *self.of.discriminator.variables]

    def get_config(self) -> dict[str, Any]:
        return {}
