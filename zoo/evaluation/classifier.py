"""A small classifier, trained once on the real images, that lends its features to the scores."""

import math
import zipfile
import zlib
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from tqdm import trange

from zoo.data.batches import Batches
from zoo.data.labelled import LabelledDataset
from zoo.files import cache_folder, copy_file, replacing
from zoo.framework import keras
from zoo.training.backend import backend
from zoo.training.networks import building, seeded_weights

VERSION = 1  # part of every score's protocol: raise it when the network or its training changes
FEATURES = 128
BATCH_SIZE = 64


class Learner(ABC):
    """A network that is trained on the real data once, and cached.

    Args:
        data: it learns from the part that is not held out.
        kept_at: a second home beside the cache, so that a run's scores compare on any machine.
    """

    name: ClassVar[str]
    least_steps = 200

    def __init__(self, data: Any, kept_at: Path | None = None) -> None:
        self.data = data
        with seeded_weights(0), building("float32"):
            self.network = self.build()
        self._run = backend.compiled_inference(self.network)
        key = zlib.crc32(ascii(self.identity()).encode())
        cached = cache_folder("classifiers") / f"{data.fingerprint}-{key}-v{VERSION}.npz"
        if kept_at and self._load(kept_at):
            return
        if not self._load(cached):
            self._train()
            with replacing(cached) as draft:
                np.savez(draft, *self.network.get_weights())
        if kept_at:
            copy_file(cached, kept_at)

    @abstractmethod
    def identity(self) -> object:
        """What decides the network, beside the data's fingerprint."""

    @abstractmethod
    def build(self) -> keras.Model: ...

    @abstractmethod
    def learner(self) -> tuple[keras.Model, Any]:
        """The part to train, and its loss."""

    def example(self, images: np.ndarray, given: np.ndarray, step: int) -> tuple[Any, np.ndarray]:
        """Its inputs and targets, for a batch of the data."""
        return images, given

    def _load(self, path: Path) -> bool:
        try:
            with np.load(path) as arrays:
                self.network.set_weights(list(arrays.values()))
        except OSError, ValueError, EOFError, zipfile.BadZipFile:
            return False
        return True

    def _train(self) -> None:
        steps = int(np.clip(2 * len(self.data) // BATCH_SIZE, self.least_steps, 1500))
        learner, loss = self.learner()
        rate = keras.optimizers.schedules.CosineDecay(3e-3, steps)
        learner.compile(keras.optimizers.Adam(rate), loss)
        batches = Batches(self.data, BATCH_SIZE, seed=0)
        train = backend.Devices(learner).stepper(learner)
        shifts = (
            np.random.RandomState(0).uniform(-1, 1, (steps, 2)) * self.data.image_shape[:2] / 14
        )
        title = f"Training the scoring {self.name}"
        for step in trange(steps, desc=title, leave=False, delay=1, mininterval=1):
            images, given = batches[step]
            images = np.roll(images, tuple(shifts[step].round().astype(int)), (1, 2))
            train(self.example(images, given, step))


class Classifier(Learner):
    data: LabelledDataset
    name = "classifier"

    def identity(self) -> object:
        return self.data.class_names

    def build(self) -> keras.Model:
        return convnet(self.data.image_shape, len(self.data.class_names))

    def learner(self) -> tuple[keras.Model, Any]:
        loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
        return keras.Model(self.network.input, self.network.outputs[1]), loss

    def __call__(self, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Features and predicted labels, for a batch of uint8 images."""
        features, logits = map(np.asarray, self._run(images))
        return features, logits.argmax(1)


def convnet(image_shape: tuple[int, int, int], num_classes: int) -> keras.Model:
    def layer_options(seed: int) -> dict[str, object]:
        return {"kernel_initializer": keras.initializers.GlorotUniform(seed), "dtype": "float32"}

    image = keras.Input(image_shape, dtype="uint8")
    x = keras.ops.cast(image, "float32") / 127.5 - 1
    if (factor := math.ceil(max(image_shape[:2]) / 64)) > 1:
        x = keras.ops.average_pool(x, factor, factor, "same")
    level = 0
    while max(x.shape[1:3]) > 4:
        channels, level = 64 if level else 32, level + 1
        x = keras.layers.Conv2D(channels, 3, 2, "same", activation="relu", **layer_options(level))(
            x
        )
    x = keras.layers.Flatten(dtype="float32")(x)
    features = keras.layers.Dense(FEATURES, "relu", **layer_options(10))(x)
    logits = keras.layers.Dense(num_classes, **layer_options(11))(features)
    return keras.Model(image, [features, logits], name="classifier")
