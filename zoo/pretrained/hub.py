"""Weights from the Hugging Face hub, in the layout of the timm library."""

import functools
from typing import Any

import numpy as np
from keras import ops

from zoo.errors import InputError
from zoo.terminal import say, silenced

Tensor = Any
MEAN, DEVIATION = (
    np.array([0.485, 0.456, 0.406], np.float32),
    np.array([0.229, 0.224, 0.225], np.float32),
)


class NotFetched(InputError):
    """Weights that are neither in the cache nor within reach."""


@functools.cache
def fetch(repository: str) -> Weights:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from safetensors.numpy import load_file

    try:
        if not isinstance(path := try_to_load_from_cache(repository, "model.safetensors"), str):
            say(f"Fetching {repository} from Hugging Face, to keep in its cache.")
            with silenced():
                path = hf_hub_download(repository, "model.safetensors")
        return Weights(load_file(path))
    except Exception as error:  # the client, its two transports and the parser share no type
        raise NotFetched(f"Cannot fetch {repository} ({type(error).__name__}).") from error


class Weights(dict[str, np.ndarray]):
    def conv(self, x: Tensor, name: str, norm: str = "", stride: int = 1) -> Tensor:
        """A convolution, with the batch norm that follows it folded in."""
        kernel, bias = self[f"{name}.weight"].transpose(2, 3, 1, 0), self.get(f"{name}.bias", 0)
        if norm:
            gain = self[f"{norm}.weight"] / np.sqrt(self[f"{norm}.running_var"] + 1e-5)
            kernel, bias = kernel * gain, self[f"{norm}.bias"] - gain * self[f"{norm}.running_mean"]
        if stride > 1:  # PyTorch pads both sides, where "same" would pad only the far one
            x = pad(x, len(kernel) // 2)
        padding = "valid" if stride > 1 else "same"
        if kernel.shape[2] < x.shape[-1]:
            return ops.depthwise_conv(x, kernel.swapaxes(2, 3), stride, padding) + bias
        return ops.conv(x, kernel, stride, padding) + bias


def pad(x: Tensor, pixels: int) -> Tensor:
    return ops.pad(x, ((0, 0), (pixels, pixels), (pixels, pixels), (0, 0))) if pixels else x


def enlarged(images: Tensor, least_side: int) -> Tensor:
    scale = least_side / min(images.shape[1:3])
    sides = [round(scale * side) for side in images.shape[1:3]]
    return ops.image.resize(images, sides) if scale > 1 else images


def standardised(images: Tensor) -> Tensor:
    """From -1 to 1, grey or colour, to what ImageNet networks take."""
    # As a 1x1 convolution, because a CPU is slow to broadcast over three channels.
    spread = np.eye(3, dtype=np.float32) if images.shape[-1] == 3 else np.ones((1, 3), np.float32)
    scaled = ops.conv(images, (spread / (2 * DEVIATION))[None, None])
    offsets = np.tile((0.5 - MEAN) / DEVIATION, (images.shape[2], 1))
    return scaled + offsets
