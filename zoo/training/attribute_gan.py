"""The base of the GANs whose label is a class, or a vector of attributes."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from keras import ops

from zoo.conditions.attributes import AttributeCondition
from zoo.errors import InputError
from zoo.training.backend import backend
from zoo.training.class_gan import ClassGAN, DCGANSettings
from zoo.training.model import Losses, Tensor

RECENT_ROWS = 512


@dataclass(frozen=True)
class AttributeSettings(DCGANSettings):
    mismatched: bool = False  # the discriminator also sees real images with a wrong label


class AttributeGAN(ClassGAN):
    """With attributes, `num_classes` is the length of their vector."""

    Settings: ClassVar[type[AttributeSettings]] = AttributeSettings
    settings: AttributeSettings
    has_attributes = False

    def take_attributes(self, attributes: Any) -> None:
        self.has_attributes = True
        self.take_condition(AttributeCondition.of(attributes))
        self.recent_rows = self.add_state("recent_rows", RECENT_ROWS, self.num_classes)

    def mismatch_terms(self, real: Tensor, labels: Tensor, real_logits: Tensor) -> Losses:
        """Each real image with the next one's label, unless the two agree (Reed et al., 2016)."""
        if not self.settings.mismatched:
            return {}
        wrong = ops.roll(labels, -1, 0)
        differs = ops.any(wrong != labels, 1) if self.has_attributes else wrong != labels
        logits = self.discriminate(real, label=wrong)
        counts = ops.reshape(differs, (-1, *[1] * (len(logits.shape) - 1)))
        logits = ops.where(counts, logits, ops.stop_gradient(logits))
        return {"d_mismatch_loss": self.discriminator_loss(real_logits, logits) / 2}

    def read_labels(self, labels: Tensor) -> tuple[Tensor, Tensor]:
        if not self.has_attributes:
            return super().read_labels(labels)
        rows = ops.cast(labels, "float32")
        valid, vectors = self.condition.are_valid(rows, ops), self.condition.vectors(rows, ops)
        self.count_labels(ops.where(valid, 0, self.num_classes))
        self._remember(vectors)
        return vectors, valid

    def _remember(self, vectors: Tensor) -> None:
        """Into a ring, as a sum over the replicas. Batch norm is calibrated on these rows."""
        count = ops.shape(vectors)[0]
        places = backend.place_in_batch(count)[0] + ops.arange(count, dtype="int32")
        slots = (ops.cast(self.image_count % RECENT_ROWS, "int32") + places) % RECENT_ROWS
        taken = ops.one_hot(ops.where(places < RECENT_ROWS, slots, -1), RECENT_ROWS)
        new = backend.sum_over_replicas(ops.matmul(ops.transpose(taken), vectors))
        is_taken = backend.sum_over_replicas(ops.sum(taken, 0))[:, None]
        self.recent_rows.assign(new + (1 - is_taken) * self.recent_rows)

    def typical_labels(self, quantiles: np.ndarray) -> np.ndarray:
        if not self.has_attributes:
            return super().typical_labels(quantiles)
        rows = self.recent_rows.numpy()[: self.images_seen()]
        rows = rows if len(rows) else self.condition.sample_inputs(RECENT_ROWS)["label"]
        return np.asarray(rows[(quantiles * len(rows)).astype(int)])

    def as_arrays(self, conditions: Any) -> np.ndarray:
        if not self.has_attributes:
            return super().as_arrays(conditions)
        return np.asarray(self.condition.training_rows(conditions))

    def check_labels(self, labels: Any) -> None:
        if not self.has_attributes:
            super().check_labels(labels)
        elif tuple(labels.shape[1:]) != (len(self.condition.attributes),):
            raise InputError(
                f"Each image needs a row of attributes ({self.condition.valid_values()}), but "
                f"their shape is {tuple(labels.shape)}."
            )

    def check_arrays(self, images: np.ndarray, conditions: np.ndarray) -> None:
        if not self.has_attributes:  # `as_arrays` has checked those
            super().check_arrays(images, conditions)
