"""Adversarial losses, on logits."""

from collections.abc import Callable
from typing import Any, NamedTuple

from keras import ops

Tensor = Any


class AdversarialLoss(NamedTuple):
    discriminator: Callable[[Tensor, Tensor], Tensor]
    generator: Callable[[Tensor], Tensor]


ADVERSARIAL = {
    # -log D(real) - log(1 - D(fake)), and -log D(fake), where D is the logit's sigmoid
    "non_saturating": AdversarialLoss(
        lambda real, fake: ops.mean(ops.softplus(-real)) + ops.mean(ops.softplus(fake)),
        lambda fake: ops.mean(ops.softplus(-fake)),
    ),
    "hinge": AdversarialLoss(
        lambda real, fake: ops.mean(ops.relu(1 - real)) + ops.mean(ops.relu(1 + fake)),
        lambda fake: -ops.mean(fake),
    ),
}
