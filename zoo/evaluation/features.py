"""Scores in the features of an ImageNet network: KID and the Frechet distance."""

import contextlib
import functools
import zlib
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from zoo.data import Dataset
from zoo.errors import unknown
from zoo.evaluation import metrics
from zoo.evaluation.names import FEATURES
from zoo.files import cache_folder, replacing
from zoo.framework import keras
from zoo.pretrained import hub, resnet
from zoo.terminal import say, silenced
from zoo.training.backend import backend

VERSION = 1  # of the cached features: raise it when a network or the way into it changes
BATCH_SIZE = 16  # small images are enlarged, so a few megabytes of them would take gigabytes


class Features:
    """Raises `NotFetched` if the network's weights cannot be had."""

    def __init__(self, name: str) -> None:
        if name not in FEATURES:
            raise unknown("features", name, FEATURES)
        self.name = name
        network = (_resnet if name == "resnet18" else _inception)()
        self._run = backend.never_alone(backend.compiled(network))

    def __call__(self, batches: Iterable[np.ndarray]) -> np.ndarray:
        """For batches of uint8 images."""
        parts = (x[i : i + BATCH_SIZE] for x in batches for i in range(0, len(x), BATCH_SIZE))
        found = (self._run(part.astype(np.float32) / np.float32(127.5) - 1) for part in parts)
        return np.concatenate(list(map(np.asarray, found)))

    def of_data(self, data: Dataset, indices: np.ndarray) -> np.ndarray:
        """Those of real images, which are cached."""
        key = zlib.crc32(indices.astype("<i8").tobytes())
        path = cache_folder("features") / f"{data.fingerprint}-{key}-{self.name}-v{VERSION}.npy"
        with contextlib.suppress(OSError, ValueError, EOFError):
            return np.asarray(np.load(path))
        found = self(data.chunks(indices))
        with replacing(path) as draft:
            np.save(draft, found)
        return found

    def scores(self, real: np.ndarray, fake: np.ndarray) -> dict[str, float]:
        """A score's name has its features and sample count: only like names compare."""
        if min(len(real), len(fake)) < 2:
            return {}
        return {
            f"kid_{self.name}_{len(fake)}": 1000 * metrics.kernel_distance(real, fake),
            f"frechet_{self.name}_{len(fake)}": metrics.frechet_distance(real, fake),
        }

    def protocol(self, real: np.ndarray, fake: np.ndarray) -> str:
        return (
            f"KID (x 1000) and Frechet distance of {len(fake):,} samples against {len(real):,} "
            f"real images, in the features of {FEATURES[self.name]}"
        )


def features_or_none(name: str | None, instead: str) -> Features | None:
    """Those asked for. Without a name, ResNet-18's if they can be had."""
    try:
        return Features(name or "resnet18")
    except hub.NotFetched as error:
        if name:
            raise
        say(f"{error} So there is no KID, and the scores are {instead}.")
        return None


def _resnet() -> Callable[[Any], Any]:
    features = functools.partial(resnet.pooled_features, hub.fetch(resnet.REPOSITORY))

    # Below 128 pixels, the last layers would see one cell.
    return lambda images: features(hub.enlarged(images, 128))


def _inception() -> Callable[[Any], Any]:
    try:
        with silenced():
            network = keras.applications.InceptionV3(include_top=False, pooling="avg")
    except Exception as error:  # Keras raises a bare Exception when a download fails
        raise hub.NotFetched(f"Cannot fetch Keras' InceptionV3 ({str(error)[:200]}).") from error

    def run(images: Any) -> Any:
        images = keras.ops.repeat(images, 3 // images.shape[-1], axis=-1)
        return network(keras.ops.image.resize(images, (299, 299), antialias=True))

    return run
