"""Adam, its rates, and a GAN's two optimizers as one that Keras saves and restores."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import keras
from keras import ops


def ramp(rate: float, first_factor: float, steps: int) -> Any:
    """A learning rate that goes in a straight line from a multiple of `rate` to it, and stays."""
    line = keras.optimizers.schedules.PolynomialDecay
    return line(first_factor * rate, steps, rate) if steps else rate


@keras.saving.register_keras_serializable("zoo")
class FusedAdam(keras.optimizers.Adam):
    """Keras' Adam, which on TensorFlow updates a variable with one op in place of a dozen."""

    def _backend_update_step(self, gradients: Any, variables: Any, learning_rate: Any) -> None:
        """Keras hands its last argument to each `update_step`, so these are worked out once."""
        if keras.config.backend() == "tensorflow" and not self.amsgrad:
            step = ops.cast(self.iterations + 1, "float32")
            numbers = {"beta1": self.beta_1, "beta2": self.beta_2, "epsilon": self.epsilon}
            numbers |= {"beta1_power": self.beta_1**step, "beta2_power": self.beta_2**step}
            numbers |= {"lr": learning_rate}
            learning_rate = {k: ops.convert_to_tensor(x, "float32") for k, x in numbers.items()}
        super()._backend_update_step(gradients, variables, learning_rate)

    def update_step(self, gradient: Any, variable: Any, numbers: Any) -> None:
        if not isinstance(numbers, dict):
            super().update_step(gradient, variable, numbers)
            return
        import tensorflow as tf

        index = self._get_variable_index(variable)
        m, v = self._momentums[index].handle, self._velocities[index].handle
        tf.raw_ops.ResourceApplyAdam(var=variable.handle, m=m, v=v, grad=gradient, **numbers)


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
