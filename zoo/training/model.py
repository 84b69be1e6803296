"""The base of every entry: a generator, its moving average, and Keras' `fit` around a step."""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Generator, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import keras
import numpy as np
from keras import ops

from zoo import settings as zoo_settings
from zoo.conditions import Inputs
from zoo.editing import Editor
from zoo.errors import InputError, check_format_version
from zoo.files import PathLike
from zoo.record import Record
from zoo.settings import number
from zoo.training import averaging, draws, inversion
from zoo.training.backend import backend
from zoo.training.networks import call_network, declared_noise_dim
from zoo.training.optimizers import FusedAdam, ramp
from zoo.training.watch import Watch

Tensor = Any
Losses = dict[str, Tensor]
FORMAT_VERSION = 1  # of the config in a .keras file or a preset


@dataclass(frozen=True)
class ModelSettings:
    noise_dim: int = number(64, 1, 4096)
    learning_rate: float = number(1.5e-3, 0)
    momentum: float = number(0, 0, 0.99)  # with it, a GAN's generator overshoots and takes longer
    warm_up: int = number(0, 0)  # steps in which the generator's learning rate rises to its value
    ema: float = number(0.05, 0, 1)  # the average's half-life, as a share of the steps so far
    seed: int = number(0, 0, 2**32 - 1)  # of the noise and the augmentation in training

    def generator_rate(self) -> Any:
        return ramp(self.learning_rate, 1 / max(self.warm_up, 1), self.warm_up)


class ZooModel(keras.Model, Editor):
    """An entry supplies the networks and `train_step`; this supplies the rest.

    Calling the model, `generate` and `export` use the averaged generator, `ema_generator`.
    """

    Settings: ClassVar[type[ModelSettings]] = ModelSettings
    settings: ModelSettings

    def __init__(
        self,
        own_networks: Mapping[str, keras.Model | None],
        name: str | None = None,
        dtype: Any = None,
        **settings: Any,
    ) -> None:
        """`own_networks` has a user's, if any, by role."""
        super().__init__(name=name, dtype=dtype)
        if noise_dim := declared_noise_dim(own_networks.get("generator")):
            settings.setdefault("noise_dim", noise_dim)
        self.settings = zoo_settings.make(self.Settings, settings)
        self.record, self.chose_augment = Record(), "augment" in settings
        self.noise_dim = self.settings.noise_dim
        self.own_roles = tuple(role for role, one in own_networks.items() if one is not None)

    def build_generator(self) -> keras.Model:
        raise NotImplementedError

    def adopt_generator(self, generator: keras.Model, example: Inputs) -> None:
        """A constructor's last call. `example` is one row of the generator's inputs."""
        self.generator = generator
        with backend.quick_initialisers():
            self.ema_generator = averaging.float32_copy(generator)
        self.ema_generator.name = "ema_generator"
        if not self.ema_generator.built:
            call_network(self.ema_generator, example)
        self.ema_generator.set_weights(generator.get_weights())
        self.ema_generator.trainable = False
        self.step = self.add_weight((), "zeros", "int", trainable=False, name="step")
        self.image_count = self.add_state("image_count")
        self.built = True

    def add_state(self, name: str, *shape: int) -> Any:
        """Floats that a step keeps up to date, and a checkpoint holds."""
        return self.add_weight(shape, "zeros", trainable=False, autocast=False, name=name)

    @property
    def painter(self) -> keras.Model:
        """The part of the generator that makes the fakes."""
        return self.generator

    def partners(self) -> dict[str, keras.Model]:
        """The networks that train beside the generator, by role."""
        raise NotImplementedError

    # The parts of a `train_step`.

    def scaled_images(self, images: Tensor) -> Tensor:
        """From uint8 to the range -1 to 1. They are counted as seen."""
        images = ops.reshape(images, (-1, *self.image_shape))
        rows = backend.sum_over_replicas(ops.cast(ops.shape(images)[0], "float32"))
        self.image_count.assign(self.image_count + rows)
        return ops.cast(images, "float32") / 127.5 - 1

    def draw_noise(self, rows: Tensor) -> Tensor:
        return draws.normal(self.settings.seed, self.step, "noise", rows, self.noise_dim)

    def as_seen(self, images: Tensor, purpose: str) -> Any:
        """A batch as the losses see it."""
        return images

    def end_step(self) -> None:
        half_life = self.settings.ema * ops.cast(self.step + 1, "float32")
        averaging.update_average(self.ema_generator, self.generator, half_life)
        self.step.assign(self.step + 1)

    # The averaged generator.

    def typical_inputs(self) -> Iterator[Inputs]:
        """The same few batches each time, drawn like those of training."""
        raise NotImplementedError

    def calibrate(self, most_batches: int | None = None) -> None:
        """Measure the averaged generator's batch-norm statistics, on up to 64 batches.

        `fit` and `zoo.train` do this. After a training loop of your own, call it yourself.

        Example:
            for images, labels in batches:
                gan.train_on_batch(images, labels)
            gan.calibrate()
        """
        self._measure_statistics(itertools.islice(self.typical_inputs(), most_batches))

    @functools.cached_property
    def _measure_statistics(self) -> Callable[[Iterator[Inputs]], None]:
        def run(inputs: Inputs) -> Tensor:
            return call_network(self.generator, _noise_first(inputs), training=True)

        return averaging.statistics_measurer(self.ema_generator, self.generator, run)

    def call(self, inputs: Inputs) -> Tensor:
        """Images from -1 to 1, for a dict of `noise` and the condition."""
        return call_network(self.ema_generator, _noise_first(inputs))

    @functools.cached_property
    def _inference(self) -> Callable[[Any], Callable[[Inputs], Tensor]]:
        """One compiled function for each size of input."""
        return functools.lru_cache(maxsize=8)(lambda shapes: backend.compiled_inference(self))

    def run_generator(self, inputs: Inputs) -> np.ndarray:
        shapes = tuple(inputs[name].shape[1:] for name in sorted(inputs))
        return np.asarray(self._inference(shapes)(inputs))

    def find_noise(self, images: np.ndarray, inputs: Inputs) -> np.ndarray:
        return self._inverter(images, inputs)

    @functools.cached_property
    def _inverter(self) -> Callable[[np.ndarray, Inputs], np.ndarray]:
        return inversion.inverter(self.ema_generator, self.noise_dim)

    @property
    def training_data(self) -> dict[str, Any]:
        return self.record.data

    def export(
        self,
        filepath: PathLike,
        format: str = "tflite",
        precision: str = "float32",
        size: int | str | None = None,
        data: Any = None,
        split: str | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> dict[str, Any]:
        """Write the generator and `card.json` into a folder, and return the card.

        The file is run by its own runtime and compared with this model first.

        Args:
            format: "tflite", "savedmodel" or "onnx"; or "keras" for the whole model, to share. A
                `filepath` that ends in `.keras` then gets that file alone.
            precision: "float32" or, for TFLite and ONNX, "float16" or "int8".
            size: a side or "WIDTHxHEIGHT", for an entry that translates pictures.
            data, split, settings: as for `zoo.evaluate`. The data's conditions take the place of
                the model's samples: to calibrate int8 on, to check the file with, and in the card.

        Example:
            zoo.load("pix2pix-facades").export("facades", format="tflite", precision="int8")
        """
        from zoo.export.exporter import Order, export

        return export(self, filepath, Order(format, precision, size, data, split, settings))

    # Keras' side.

    def compile(self, optimizer: Any = None, **kwargs: Any) -> None:
        """Set up the entry's own optimizer, or the one given."""
        rate = self.settings.generator_rate()
        self.compile_with(self.built_optimizer(optimizer, rate, self.trainable_variables), kwargs)

    def compile_with(self, optimizer: keras.Optimizer, options: dict[str, Any]) -> None:
        if options.keys() & {"loss", "metrics"}:
            raise InputError(
                "compile takes no loss or metrics: an entry has its own. To change them, use its "
                "settings, or override its methods that end in _loss."
            )
        keras.Model.compile(self, optimizer=optimizer, auto_scale_loss=False, **options)

    def built_optimizer(self, given: Any, rate: Any, variables: list[Any]) -> keras.Optimizer:
        momentum = self.settings.momentum
        optimizer = keras.optimizers.get(given) or FusedAdam(rate, momentum, 0.99, 1e-8)
        scaled = keras.optimizers.LossScaleOptimizer
        if self.compute_dtype == "float16" and not isinstance(optimizer, scaled):
            optimizer = scaled(optimizer)
        if not optimizer.built:
            optimizer.build(variables)
        return optimizer

    def optimizer_arguments(self) -> dict[str, keras.Optimizer]:
        """As `compile` takes them."""
        return {"optimizer": self.optimizer}

    def get_compile_config(self) -> dict[str, Any]:
        if not self.compiled:
            return {}
        config = {k: keras.optimizers.serialize(v) for k, v in self.optimizer_arguments().items()}
        return config | {"steps_per_execution": self.steps_per_execution}

    def compile_from_config(self, config: dict[str, Any]) -> None:
        self.compile(**config)

    def get_config(self) -> dict[str, Any]:
        serialized = keras.saving.serialize_keras_object
        networks = {role: serialized(getattr(self, role)) for role in self.own_roles}
        return {
            "format_version": FORMAT_VERSION,
            **self.condition.arguments(),
            "image_shape": list(self.image_shape),
            "dtype": self.dtype_policy.name,
            **zoo_settings.as_json(self.settings),
            "record": dataclasses.asdict(self.record),
            **networks,
            **{key: value for key, value in self.condition.card().items() if key == "samples"},
        }

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Self:
        config = dict(config)
        check_format_version("The model", config.pop("format_version", None), FORMAT_VERSION)
        record = Record(**config.pop("record"))
        for name in config.keys() & {"generator", "discriminator"}:
            config[name] = keras.saving.deserialize_keras_object(config[name], custom_objects)
        model = cls(**config)
        model.record = record
        return model

    def make_train_function(self, force: bool = False) -> None:
        if force or self.train_function is None:
            self.prepare_training()
        # Keras reads `self.train_step` here, and on JAX expects a function of (state, data).
        self.__dict__["train_step"] = backend.native_train_step(self)
        try:
            super().make_train_function(force)
        finally:
            del self.__dict__["train_step"]

    def fit(
        self,
        x: Any = None,
        y: Any = None,
        batch_size: int | None = None,
        epochs: int = 1,
        verbose: Any = "auto",
        callbacks: Any = None,
        **kwargs: Any,
    ) -> keras.callbacks.History:
        """Keras' `fit`, on uint8 images `x` and their conditions `y`, or a dataset of such batches.

        It compiles the model if need be.

        Example:
            zoo.ProjectionGAN(num_classes=10).fit(images, labels, batch_size=64, epochs=5)
        """
        for name in ("validation_data", "validation_split", "class_weight", "sample_weight"):
            if kwargs.get(name) is not None and np.any(kwargs[name] != 0):
                raise InputError(f"fit takes no {name}. To score a model, use zoo.evaluate.")
        if hasattr(x, "__array__"):
            x, y = np.asarray(x), None if y is None else self.as_arrays(y)
            self.check_batch(x, y)
            if (count := len(x if y is None else y)) != len(x) or not count:
                raise InputError(f"There are {len(x):,} images and {count:,} conditions.")
            self.check_arrays(x, y)
            self.meet_batch(x, y)
        elif isinstance(spec := getattr(x, "element_spec", None), tuple) and len(spec) == 2:
            self.check_batch(*spec)
            self.meet_dataset(x)
        elif isinstance(x, keras.utils.PyDataset | Generator):
            first = next(x) if isinstance(x, Generator) else x[0]
            batch = [np.asarray(part) for part in first[:2]] if isinstance(first, tuple) else []
            if len(batch) == 2:
                self.check_batch(*batch)
                self.meet_batch(*batch)
            x = (one for one in itertools.chain([first], x)) if isinstance(x, Generator) else x
        if not self.compiled:
            with backend.Devices(self).scope():
                self.compile()
        callbacks = [Watch(), *(callbacks or [])]
        # `fit` does not know its data by name, and the earlier scores were of other weights.
        earlier = {"data": self.record.data} if self.record.data else self.record.fine_tuned_from
        self.record = Record(seed=self.settings.seed, fine_tuned_from=earlier)
        return super().fit(x, y, batch_size, epochs, verbose, callbacks, **kwargs)

    # What an entry may add around the steps.

    def as_arrays(self, conditions: Any) -> np.ndarray:
        """What `fit` was given beside an array of images, as a step takes it."""
        return np.asarray(conditions)

    def check_batch(self, images: Any, conditions: Any) -> None:
        """Raise `InputError` for arrays, tensors or specs of the wrong shape or type."""

    def check_arrays(self, images: np.ndarray, conditions: np.ndarray) -> None:
        """The same for wrong values."""

    def meet_batch(self, images: np.ndarray, conditions: np.ndarray) -> None:
        """Take samples of the data that `fit` was given."""

    def meet_dataset(self, dataset: Any) -> None:
        """The same for a `tf.data.Dataset`."""
        if hasattr(dataset, "unbatch") and "samples" in self.condition.card():
            for batch in dataset.unbatch().batch(64).take(1).as_numpy_iterator():
                self.meet_batch(*batch)

    def prepare_training(self) -> None:
        """Called before a step is compiled."""

    def forget_progress(self) -> None:
        """A run begins, from these weights."""
        self.step.assign(0)
        self.image_count.assign(0)

    def images_seen(self) -> int:
        return int(self.image_count.numpy())

    def check_conditions_seen(self) -> None:
        """Raise `InputError` if a step met a condition that is not valid."""

    def step_zero_warning(self, first_losses: dict[str, float]) -> str | None:
        """What the losses before any update show to be wrong."""
        return None


def _noise_first(inputs: Inputs) -> Inputs:
    return {"noise": inputs["noise"], **inputs}


def differentiate(
    loss_terms: Callable[..., Losses],
    optimizer: keras.Optimizer,
    batch: Tensor,
    variables: list[Any],
    *inputs: Tensor,
) -> tuple[Losses, list[Tensor]]:
    """The terms over the whole batch, and this replica's part of the gradient of their sum."""
    rows = ops.shape(keras.tree.flatten(batch)[0])[0]
    share = ops.cast(rows, "float32") / ops.cast(backend.place_in_batch(rows)[1], "float32")

    def total(*inputs: Tensor) -> tuple[Tensor, Losses]:
        terms = loss_terms(*inputs)
        return sum(terms.values()), terms

    _, terms, pull_back = backend.vjp(total, variables, *inputs)
    # Replicas' gradients are summed, so each counts by its share. A share may be empty.
    gradients = pull_back(optimizer.scale_loss(share))
    own = {name: ops.where(share > 0, term * share, 0) for name, term in terms.items()}
    return {name: backend.sum_over_replicas(term) for name, term in own.items()}, gradients
