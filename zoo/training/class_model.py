"""What the entries whose condition is a class share, be they GANs or not."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import keras
import numpy as np
from keras import ops

from zoo.conditions import Inputs
from zoo.editing import Blender
from zoo.errors import InputError
from zoo.layers.dcgan import class_generator
from zoo.sampling import noise_source
from zoo.settings import number
from zoo.training.backend import backend
from zoo.training.checks import check_images, dtype_name
from zoo.training.model import ModelSettings, Tensor, ZooModel
from zoo.training.networks import array_function


@dataclass(frozen=True)
class SlimSettings(ModelSettings):
    """Those of the DCGAN generator."""

    width: int = number(16, 1, 256)  # channels of the layers next to the image
    conditioning: Literal["norm", "concat"] = "norm"  # how the generator takes the label
    embedding_dim: int = number(32, 0, 1024)  # with 0, the noise is joined by a one-hot


class ClassModel(ZooModel):
    condition: Any

    def take_condition(self, condition: Any) -> None:
        self.condition, self.num_classes = condition, len(condition)
        # How often each class was seen; the last slot counts labels that are out of range.
        self.label_counts = self.add_state("label_counts", self.num_classes + 1)

    def label_input(self) -> Tensor:
        spec = self.condition.card_inputs()["label"]
        return keras.Input(tuple(spec["shape"][1:]), dtype=spec["dtype"], name="label")

    def build_generator(self) -> keras.Model:
        s: Any = self.settings
        noise, label = keras.Input((s.noise_dim,), name="noise"), self.label_input()
        sizes = self.image_shape, self.num_classes, s.embedding_dim, s.width
        image = class_generator(noise, label, *sizes, s.conditioning == "norm")
        return keras.Model({"noise": noise, "label": label}, image, name="generator")

    def read_batch(self, data: Any) -> tuple[Tensor, Tensor]:
        """Real images from -1 to 1, as the losses see them, and their labels."""
        images, labels, _ = keras.utils.unpack_x_y_sample_weight(data)
        self.check_batch(images, labels)
        labels, valid = self.read_labels(labels)
        # A compiled step cannot raise, so a bad label trips the NaN guard, which then names it.
        images = self.scaled_images(images) + ops.where(ops.all(valid), 0.0, math.nan)
        return self.as_seen(images, "real"), labels

    def read_labels(self, labels: Tensor) -> tuple[Tensor, Tensor]:
        """As the networks take them, and which are valid."""
        labels = ops.cast(ops.reshape(labels, (-1,)), "int32")
        valid = ops.logical_and(labels >= 0, labels < self.num_classes)
        self.count_labels(ops.where(valid, labels, self.num_classes))
        return labels, valid

    def count_labels(self, slots: Tensor) -> None:
        counts = ops.sum(ops.one_hot(slots, self.num_classes + 1), 0)
        self.label_counts.assign(self.label_counts + backend.sum_over_replicas(counts))

    def check_batch(self, images: Any, labels: Any) -> None:
        if labels is None:
            raise InputError("Training takes images and labels, but only images were given.")
        check_images("Images", images, self.image_shape)
        self.check_labels(labels)

    def check_labels(self, labels: Any) -> None:
        if "int" not in dtype_name(labels) or tuple(labels.shape[1:]) not in ((), (1,)):
            raise InputError(
                f"Labels must be integers from 0 to {self.num_classes - 1}, one for each image, "
                f"not {dtype_name(labels)} of shape {tuple(labels.shape)}."
            )

    def check_arrays(self, images: np.ndarray, conditions: np.ndarray) -> None:
        self.condition.encode(np.unique(conditions))

    def forget_progress(self) -> None:
        super().forget_progress()
        self.label_counts.assign(np.zeros(self.label_counts.shape))

    def check_conditions_seen(self) -> None:
        if self.label_counts.numpy()[-1]:
            raise InputError(
                f"The data holds a label that is out of range: {self.condition.valid_values()}. "
                "The model is back at its last good state."
            )

    def typical_inputs(self) -> Iterator[Inputs]:
        source, batch = noise_source(0), 64
        count = np.clip(2**22 // math.prod(self.image_shape[:2]), 256, 4096) // batch * batch
        labels = self.typical_labels((source.permutation(count) + 0.5) / count)
        for some in np.split(labels, count // batch):
            yield {"noise": source.randn(batch, self.noise_dim).astype(np.float32), "label": some}

    def typical_labels(self, quantiles: np.ndarray) -> np.ndarray:
        counts = self.label_counts.numpy()[:-1].astype(np.float64) + 1e-9
        return np.searchsorted(counts.cumsum() / counts.sum(), quantiles).astype(np.int32)

    def blender(self, inputs: Inputs) -> Blender:
        """The same layers on a mix of one-hots, which `LabelEmbedding` takes too."""
        if inputs["label"].ndim > 1:
            return super().blender(inputs)
        if "generator" in self.own_roles:
            raise InputError("Your own generator takes whole classes. Walk between seeds.")
        sizes = {"noise": self.noise_dim, "label": self.num_classes}
        vectors = {name: keras.Input((size,), name=name) for name, size in sizes.items()}
        network = keras.models.clone_model(self.ema_generator, vectors, lambda layer: layer)
        one_hots = np.equal.outer(inputs["label"], range(self.num_classes)).astype(np.float32)
        return Blender({"label": one_hots}, array_function(network))
