"""A small classifier, trained once on the real images, that lends its features to the scores."""

import math
import shutil
import zipfile
from pathlib import Path

import numpy as np
from tqdm import trange

from zoo.data.batches import Batches
from zoo.data.labelled import LabelledDataset
from zoo.files import cache_folder, replacing
from zoo.framework import keras
from zoo.training.backend import backend

VERSION = 1  # part of every score's protocol: raise it when the network or its training changes
FEATURES = 128
BATCH_SIZE = 64


class Classifier:
    """Args:
    data: it learns from the part that is not held out.
    kept_at: a second home beside the cache, so that a run's scores compare on any machine.
    """

    def __init__(self, data: LabelledDataset, kept_at: Path | None = None) -> None:
        self.network = _build(data.image_shape, len(data.class_names))
        self._run = backend.compiled_inference(self.network)
        name = f"{data.fingerprint}-{len(data.class_names)}-v{VERSION}.npz"
        cached = cache_folder("classifiers") / name
        if kept_at and self._load(kept_at):
            return
        if not self._load(cached):
            self._train(data)
            with replacing(cached) as draft:
                np.savez(draft, *self.network.get_weights())
        if kept_at:
            with replacing(kept_at) as draft:
                shutil.copyfile(cached, draft)

    def __call__(self, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Features and predicted labels, for a batch of uint8 images."""
        features, logits = map(np.asarray, self._run(images))
        return features, logits.argmax(1)

    def _load(self, path: Path) -> bool:
        try:
            with np.load(path) as arrays:
                self.network.set_weights(list(arrays.values()))
        except (OSError, ValueError, EOFError, zipfile.BadZipFile):
            return False
        return True

    def _train(self, data: LabelledDataset) -> None:
        steps = int(np.clip(2 * len(data) // BATCH_SIZE, 200, 1500))
        learner = keras.Model(self.network.input, self.network.outputs[1])
        learner.compile(
            keras.optimizers.Adam(keras.optimizers.schedules.CosineDecay(3e-3, steps)),
            keras.losses.SparseCategoricalCrossentropy(from_logits=True),
        )
        batches, train = (
            Batches(data, BATCH_SIZE, seed=0),
            backend.Devices(learner).stepper(learner),
        )
        shifts = np.random.RandomState(0).uniform(-1, 1, (steps, 2)) * data.image_shape[:2] / 14
        for step in trange(
            steps, desc="Training the scoring classifier", leave=False, delay=1, mininterval=1
        ):
            images, labels = batches[step]
            train((np.roll(images, tuple(shifts[step].round().astype(int)), (1, 2)), labels))


def _build(image_shape: tuple[int, int, int], num_classes: int) -> keras.Model:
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
