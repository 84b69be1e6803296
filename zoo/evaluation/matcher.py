"""A network, trained once on the real pairs, that tells how well a caption fits an image."""

from typing import Any

import numpy as np

from zoo.data.captioned import CaptionedDataset
from zoo.evaluation.classifier import Learner
from zoo.framework import keras
from zoo.layers import text

UNITS, CHOICES = 64, 10


class Matcher(Learner):
    """It has the shape of the entry's own encoders, but shares no weights with them."""

    data: CaptionedDataset
    name = "matcher"

    @property
    def least_steps(self) -> int:  # type: ignore[override]
        return int(np.clip(len(self.data) // 8, 200, 1000))  # eight epochs

    def identity(self) -> object:
        return self.data.reading.arguments()

    def build(self) -> keras.Model:
        image = keras.Input(self.data.image_shape, dtype="uint8")
        texts = text.text_encoder(self.data.reading, UNITS)
        images = text.image_encoder(self.data.image_shape, UNITS)
        seen = images(keras.ops.cast(image, "float32") / 127.5 - 1)
        return keras.Model([image, texts.input], keras.ops.stack([seen, texts.output], axis=1))

    def learner(self) -> tuple[keras.Model, Any]:
        return self.network, lambda _, both: text.joint_embedding_loss(both[:, 0], both[:, 1])

    def example(self, images: np.ndarray, given: np.ndarray, step: int) -> tuple[Any, np.ndarray]:
        return [images, given[:, step % given.shape[1]]], np.zeros(len(images), np.float32)

    def __call__(self, images: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The vectors of each image and of its caption, of shape (N, 2, UNITS)."""
        return np.asarray(self._run([images, rows]))


def match_rate(vectors: np.ndarray) -> float:
    """How often an image fits its own caption better than those of nine other images.

    This is the mean over all choices of the nine. Captions that are the same do not count.
    """
    images, texts = vectors.astype(np.float64).swapaxes(0, 1)
    likeness = images @ texts.T
    is_other = texts @ texts.T < 0.9999 * np.square(texts).sum(1)
    beaten = (is_other & (likeness < likeness.diagonal()[:, None])).sum(1)
    return float(np.mean((beaten / np.maximum(is_other.sum(1), 1)) ** (CHOICES - 1)))
