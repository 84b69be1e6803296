"""MobileNetV3-Small (Howard et al., 2019), whose features are cheap enough to train against."""

import itertools

import numpy as np
from keras import ops

from zoo.pretrained.hub import Tensor, Weights, standardised

REPOSITORY = "timm/mobilenetv3_small_100.lamb_in1k"
STRIDES = (2, 2, 2, 1, 2)  # of each stage's first block
CHANNELS = (16, 24, 48, 96)  # of the feature maps, at 1/4, 1/8, 1/16 and 1/32 of the image's side


def feature_maps(weights: Weights, images: Tensor) -> list[Tensor]:
    """The last map of each size, with about zero mean and unit variance on ImageNet."""
    x = _hard_swish(weights.conv(standardised(images), "conv_stem", "bn1", 2))
    maps = []
    for stage, stride in enumerate(STRIDES):
        blocks = (f"blocks.{stage}.{index}." for index in itertools.count())
        mean, variance = np.float32(0), np.float32(0)
        for block in itertools.takewhile(lambda name: f"{name}bn1.bias" in weights, blocks):
            is_first = block.endswith(".0.")
            branch, norm = _block(weights, x, block, stage, stride if is_first else 1)
            x = branch if is_first else x + branch
            # Each branch ends in a batch norm, whose weights are its mean and deviation.
            mean, variance = (
                mean + weights[f"{norm}.bias"],
                variance + weights[f"{norm}.weight"] ** 2,
            )
        if x.shape[-1] in CHANNELS:
            maps.append((x - mean) * variance**-0.5)
    return maps


def _block(weights: Weights, x: Tensor, block: str, stage: int, stride: int) -> tuple[Tensor, str]:
    """An inverted residual branch, and its last batch norm's name. Stage 0 does not expand."""
    activation = ops.relu if stage < 2 else _hard_swish
    norms = (f"{block}bn{n}" for n in (1, 2, 3))
    if stage:
        x = activation(weights.conv(x, block + "conv_pw", next(norms)))
    x = activation(weights.conv(x, block + "conv_dw", next(norms), stride))
    if f"{block}se.conv_reduce.weight" in weights:
        squeezed = weights.conv(ops.mean(x, (1, 2), keepdims=True), block + "se.conv_reduce")
        x *= _hard_sigmoid(weights.conv(ops.relu(squeezed), block + "se.conv_expand"))
    last = next(norms)
    return weights.conv(x, block + ("conv_pwl" if stage else "conv_pw"), last), last


def _hard_sigmoid(x: Tensor) -> Tensor:
    return ops.relu6(x + 3) * (1 / 6)


def _hard_swish(x: Tensor) -> Tensor:
    return x * _hard_sigmoid(x)
