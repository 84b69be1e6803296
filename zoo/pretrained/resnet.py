"""ResNet-18 (He et al., 2016). It scores pictures, so nothing may train on it."""

from keras import ops

from zoo.pretrained.hub import Tensor, Weights, pad, standardised

REPOSITORY = "timm/resnet18.a1_in1k"


def pooled_features(weights: Weights, images: Tensor) -> Tensor:
    """512 numbers for each image from -1 to 1."""
    x = ops.relu(weights.conv(standardised(images), "conv1", "bn1", 2))
    x = ops.max_pool(pad(x, 1), 3, 2, "valid")
    for block in (f"layer{stage}.{index}." for stage in (1, 2, 3, 4) for index in (0, 1)):
        stride = 2 if f"{block}downsample.0.weight" in weights else 1
        branch = ops.relu(weights.conv(x, block + "conv1", block + "bn1", stride))
        if stride == 2:
            x = weights.conv(x, block + "downsample.0", block + "downsample.1", stride)
        x = ops.relu(x + weights.conv(branch, block + "conv2", block + "bn2"))
    return ops.mean(x, axis=(1, 2))
