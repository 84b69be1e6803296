"""A discriminator on a frozen ImageNet network's feature maps (Sauer et al., 2021).

Such features tell real from fake at once, where a discriminator on pixels must first learn to see.
"""

import keras
from keras import ops

from zoo.layers.blocks import leaky
from zoo.layers.spectral_norm import SpectralConv2D, SpectralDense
from zoo.pretrained import mobilenet


def feature_critic(condition_dim: int = 0) -> keras.Model:
    """From the feature maps to a map of logits for each.

    With `condition_dim`, it also takes K vectors an image, and projects on each in turn.
    """
    maps, logits = [keras.Input((None, None, n)) for n in mobilenet.CHANNELS], []
    conditions = [keras.Input((None, condition_dim))] if condition_dim else []
    for level, x in enumerate(maps):
        layers = ((64 if level else 32, 2 if level < 2 else 1), (64, 2 if level < 3 else 1))
        for layer, (channels, stride) in enumerate(layers):
            x = leaky(SpectralConv2D(channels, 3, stride, name=f"critic_{level}_{layer}")(x))
        logit = SpectralConv2D(1, 3, name=f"critic_{level}_logits")(x)
        for vectors in conditions:
            embed = SpectralDense(x.shape[-1], use_bias=False, name=f"critic_{level}_embed")
            logit += ops.einsum("nhwc,nkc->nhwk", x, embed(vectors))
        logits.append(logit)
    return keras.Model([*maps, *conditions], logits, name="critic")
