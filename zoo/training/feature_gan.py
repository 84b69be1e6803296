"""The base of the entries that also train against a frozen ImageNet network's features."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import keras
from keras import ops

from zoo.conditions import Inputs
from zoo.errors import InputError
from zoo.layers.critic import feature_critic
from zoo.pretrained import hub, mobilenet
from zoo.settings import number
from zoo.terminal import say
from zoo.training.gan import GAN, GANSettings
from zoo.training.model import Losses, Tensor
from zoo.training.networks import building


@dataclass(frozen=True)
class FeatureSettings(GANSettings):
    loss: Literal["non_saturating", "hinge"] = "hinge"
    learning_rate: float = number(1e-3, 0)
    discriminator_learning_rate: float = number(1e-3, 0)
    warm_up: int = number(100, 0)
    critic: float = number(1, 0)  # the weight of the discriminator on those features
    critic_size: int = number(64, 0, 320)  # smaller images are enlarged to this for the network


class Seen(NamedTuple):
    """A batch of images in each form that a loss looks at."""

    image: Tensor
    augmented: Tensor
    features: list[Tensor]  # of the augmented images; none without the ImageNet network


class FeatureGAN(GAN):
    settings: FeatureSettings

    def wants_features(self) -> bool:
        return bool(self.settings.critic)

    def build_critic(self) -> keras.Model:
        return feature_critic()

    def adopt(self, generator: keras.Model, discriminator: keras.Model, example: Inputs) -> None:
        with building(self.dtype_policy):
            self.critic = self.build_critic() if self.settings.critic else None
        self.uses_features = self.wants_features()
        self.trains_on_features = self.add_state("trains_on_features")
        super().adopt(generator, discriminator, example)

    def partners(self) -> dict[str, keras.Model]:
        return super().partners() | ({} if self.critic is None else {"critic": self.critic})

    def prepare_training(self) -> None:
        """Fetch the ImageNet network. A run that had to begin without it goes on without it."""
        is_new = int(self.step.numpy()) == 0
        self.uses_features = self.wants_features() and bool(
            is_new or self.trains_on_features.numpy()
        )
        try:
            if self.uses_features:
                hub.fetch(mobilenet.REPOSITORY)
        except hub.NotFetched as error:
            if not is_new:
                raise InputError(f"{error} This model's training needs it.") from error
            say(f"{error} Training goes on without its features, so it needs far more steps.")
            self.uses_features = False
        self.trains_on_features.assign(float(self.uses_features))

    def as_seen(self, images: Tensor, purpose: str) -> Seen:
        augmented = self.augment(images, purpose)
        if not self.uses_features:
            return Seen(images, augmented, [])
        large = hub.enlarged(augmented, self.settings.critic_size)
        return Seen(
            images, augmented, mobilenet.feature_maps(hub.fetch(mobilenet.REPOSITORY), large)
        )

    def criticise_both(self, real: Seen, fake: Seen, *conditions: Tensor) -> list[Any]:
        """The critic's logits on the real and on the fake images, for each feature map."""
        if self.critic is None or not real.features:
            return []
        pairs = zip([*real.features, *conditions], [*fake.features, *conditions], strict=True)
        logits = self.critic([ops.concatenate(pair) for pair in pairs], training=True)
        return [ops.split(ops.cast(x, "float32"), 2) for x in logits]

    def critic_terms(self, real: Seen, fake: Seen, *conditions: Tensor) -> Losses:
        losses = [self.discriminator_loss(*x) for x in self.criticise_both(real, fake, *conditions)]
        return {"d_critic_loss": sum(losses)} if losses else {}

    def fooling_terms(self, fake: Seen, *conditions: Tensor) -> Losses:
        """The generator's loss against the critic."""
        if self.critic is None or not fake.features:
            return {}
        logits = (ops.cast(x, "float32") for x in self.critic([*fake.features, *conditions]))
        return {"g_critic_loss": self.settings.critic * sum(map(self.generator_loss, logits))}
