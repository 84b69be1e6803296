"""The base of the entries whose condition is a class."""

import contextlib
import dataclasses
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import keras
import numpy as np
from keras import ops

from zoo import settings as zoo_settings
from zoo.conditions import ClassCondition
from zoo.errors import InputError, check_format_version
from zoo.layers.dcgan import class_generator
from zoo.limits import check_class_count, check_image_shape
from zoo.record import Record
from zoo.sampling import Inputs, noise_source
from zoo.settings import number
from zoo.training.backend import backend
from zoo.training.gan import GAN, GANSettings
from zoo.training.networks import call_network, declared_noise_dim

Tensor = Any
FORMAT_VERSION = 1  # of the config in a .keras file or a preset


@dataclass(frozen=True)
class ClassSettings(GANSettings):
    width: int = number(16, 1, 256)  # channels of the layers next to the image
    conditioning: Literal["norm", "concat"] = "norm"  # how the generator takes the label


class ClassGAN(GAN):
    """A GAN that draws the class asked for.

    Args:
        num_classes: how many classes there are; or give `class_names`.
        image_shape: (height, width, channels); by default (28, 28, 1), or what `generator` makes.
        class_names: the names that `generate` takes, in the order of the labels.
        generator: your own Keras model, from `[noise, label]` to an image from -1 to 1.
        discriminator: your own Keras model; each entry says what it takes and returns.
        dtype: "mixed_float16" or "mixed_bfloat16" for mixed precision.
        **settings: the fields of the entry's `Settings`.
    """

    Settings: ClassVar[type[ClassSettings]] = ClassSettings
    settings: ClassSettings

    def __init__(
        self,
        num_classes: int | None = None,
        image_shape: Sequence[int] | None = None,
        *,
        class_names: Sequence[str] | None = None,
        generator: keras.Model | None = None,
        discriminator: keras.Model | None = None,
        name: str | None = None,
        dtype: Any = None,
        **settings: Any,
    ) -> None:
        super().__init__(name=name, dtype=dtype)
        self.condition = _condition(num_classes, class_names)
        if generator is not None and (noise_dim := declared_noise_dim(generator)):
            settings.setdefault("noise_dim", noise_dim)
        self.settings = zoo_settings.make(self.Settings, settings)
        self.record, self.chose_augment = Record(), "augment" in settings
        self.num_classes, self.noise_dim = len(self.condition), self.settings.noise_dim
        self.own_generator, self.own_discriminator = (
            generator is not None,
            discriminator is not None,
        )

        noise, label = np.zeros((1, self.noise_dim), np.float32), np.zeros(1, np.int32)
        example: Inputs = {"noise": noise, "label": label}
        if generator is not None:
            with _explained("The generator must take [noise, label] and return an image"):
                made = tuple(call_network(generator, example).shape[1:])
            if tuple(image_shape or made) != made:
                raise InputError(f"image_shape is {image_shape}, but the generator makes {made}.")
            image_shape = made
        self.image_shape = check_image_shape((28, 28, 1) if image_shape is None else image_shape)
        with _global_policy(self.dtype_policy):
            generator = self.build_generator() if generator is None else generator
            discriminator = self.build_discriminator() if discriminator is None else discriminator
        if self.own_discriminator:
            with _explained(f"The discriminator does not fit {type(self).__name__}"):
                self.check_discriminator(discriminator, ops.zeros((1, *self.image_shape)), label)

        # How often each class was seen; the last slot counts labels that are out of range.
        self.label_counts = self.add_weight(
            (self.num_classes + 1,), "zeros", trainable=False, autocast=False, name="label_counts"
        )
        self.adopt(generator, discriminator, example)

    def build_generator(self) -> keras.Model:
        s = self.settings
        return class_generator(
            self.image_shape, self.num_classes, s.noise_dim, s.width, s.conditioning == "norm"
        )

    def build_discriminator(self) -> keras.Model:
        raise NotImplementedError

    def check_discriminator(self, network: keras.Model, image: Tensor, label: Tensor) -> None:
        """Call a user's discriminator once, which also builds it."""
        if isinstance(call_network(network, {"image": image, "label": label}), list):
            raise ValueError("it must take [image, label] and return one logit")

    def read_batch(self, data: Any) -> tuple[Tensor, Tensor]:
        """Real images from -1 to 1, augmented, and their labels."""
        images, labels, _ = keras.utils.unpack_x_y_sample_weight(data)
        self._check_batch(images, labels)
        images = ops.cast(ops.reshape(images, (-1, *self.image_shape)), "float32") / 127.5 - 1
        labels = ops.cast(ops.reshape(labels, (-1,)), "int32")
        valid = ops.logical_and(labels >= 0, labels < self.num_classes)
        slots = ops.one_hot(ops.where(valid, labels, self.num_classes), self.num_classes + 1)
        self.label_counts.assign(self.label_counts + backend.sum_over_replicas(ops.sum(slots, 0)))
        # A compiled step cannot raise, so a bad label trips the NaN guard, which then names it.
        images += ops.where(ops.all(valid), 0.0, math.nan)
        return self.augment(images, "real"), labels

    def _check_batch(self, images: Any, labels: Any) -> None:
        if labels is None:
            raise InputError("Training takes images and labels, but only images were given.")
        shape, dtype = tuple(images.shape[1:]), _dtype_name(images)
        known = (*shape, 1) if len(shape) == 2 else shape
        fits = len(known) == 3 and all(
            found in (None, wanted) for found, wanted in zip(known, self.image_shape, strict=True)
        )
        if dtype != "uint8" or not fits:
            raise InputError(
                f"Images must be uint8 (0 to 255), each of shape {self.image_shape}, not {dtype} "
                f"of shape {shape}."
            )
        if "int" not in _dtype_name(labels) or tuple(labels.shape[1:]) not in ((), (1,)):
            raise InputError(
                f"Labels must be integers from 0 to {self.num_classes - 1}, one for each image, "
                f"not {_dtype_name(labels)} of shape {tuple(labels.shape)}."
            )

    def fit(self, x: Any = None, y: Any = None, *args: Any, **kwargs: Any) -> Any:
        """Keras' `fit`, on uint8 images and integer labels, or on a dataset of such batches."""
        if hasattr(x, "__array__"):
            x, y = np.asarray(x), None if y is None else np.asarray(y)
            self._check_batch(x, y)
            if len(x) != len(y) or not len(x):
                raise InputError(f"There are {len(x):,} images and {len(y):,} labels.")
            self.condition.encode(np.unique(y))
        elif isinstance(spec := getattr(x, "element_spec", None), tuple) and len(spec) == 2:
            self._check_batch(*spec)
        return super().fit(x, y, *args, **kwargs)

    def images_seen(self) -> int:
        return int(self.label_counts.numpy().sum(dtype=np.float64))

    def check_conditions_seen(self) -> None:
        if self.label_counts.numpy()[-1]:
            raise InputError(
                f"The data holds a label that is out of range: labels go from 0 to "
                f"{self.num_classes - 1}. The model is back at its last good state."
            )

    def typical_inputs(self) -> Iterator[Inputs]:
        source, batch = noise_source(0), 64
        count = np.clip(2**23 // math.prod(self.image_shape[:2]), 256, 4096) // batch * batch
        counts = self.label_counts.numpy()[:-1].astype(np.float64) + 1e-9
        quantiles = (source.permutation(count) + 0.5) / count
        labels = np.searchsorted(counts.cumsum() / counts.sum(), quantiles).astype(np.int32)
        for some in labels.reshape(-1, batch):
            yield {"noise": source.randn(batch, self.noise_dim).astype(np.float32), "label": some}

    def get_config(self) -> dict[str, Any]:
        own = {"generator": self.own_generator, "discriminator": self.own_discriminator}
        networks = {k: keras.saving.serialize_keras_object(getattr(self, k)) for k in own if own[k]}
        return {
            "format_version": FORMAT_VERSION,
            "class_names": list(self.condition.names),
            "image_shape": list(self.image_shape),
            "dtype": self.dtype_policy.name,
            **dataclasses.asdict(self.settings),
            "augment": list(self.settings.augment),
            "record": dataclasses.asdict(self.record),
            **networks,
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


def _condition(num_classes: int | None, names: Sequence[str] | None) -> ClassCondition:
    if names is None:
        if num_classes is None:
            raise InputError("Give num_classes or class_names.")
        check_class_count(num_classes)
        names = [str(label) for label in range(num_classes)]
    if num_classes not in (None, len(names)):
        raise InputError(f"num_classes is {num_classes}, but there are {len(names)} class_names.")
    return ClassCondition(tuple(map(str, names)))


def _dtype_name(array: Any) -> str:
    return str(getattr(array.dtype, "name", array.dtype))


@contextlib.contextmanager
def _explained(rule: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{rule}: {error}") from error


@contextlib.contextmanager
def _global_policy(policy: keras.DTypePolicy) -> Iterator[None]:
    before = keras.config.dtype_policy()
    keras.config.set_dtype_policy(policy)
    try:
        yield
    finally:
        keras.config.set_dtype_policy(before)
