"""The base of the GANs: a discriminator, an optimizer for each network, and a step's two halves."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple

import keras
from keras import ops

from zoo.conditions import Inputs
from zoo.errors import InputError
from zoo.layers import augmentation
from zoo.settings import number
from zoo.training import draws, losses
from zoo.training.backend import backend
from zoo.training.model import Losses, ModelSettings, Tensor, ZooModel, differentiate
from zoo.training.networks import batch_norms, call_network
from zoo.training.optimizers import OptimizerPair


@dataclass(frozen=True)
class GANSettings(ModelSettings):
    loss: Literal["non_saturating", "hinge"] = "non_saturating"
    discriminator_learning_rate: float = number(1.5e-3, 0)
    augment: tuple[Literal["color", "translation", "cutout"], ...] = ()

    def discriminator_rate(self) -> Any:
        return self.discriminator_learning_rate


class Fakes(NamedTuple):
    """Generated images, and the way back from their gradient to the generator's."""

    images: Tensor
    pull_back: Callable[[Tensor], list[Tensor]]


class GAN(ZooModel):
    Settings: ClassVar[type[GANSettings]] = GANSettings
    settings: GANSettings

    def build_discriminator(self) -> keras.Model:
        raise NotImplementedError

    def adopt(self, generator: keras.Model, discriminator: keras.Model, example: Inputs) -> None:
        """Take the two networks. `example` is one row of the generator's inputs."""
        self.discriminator = discriminator
        self.augment_chance = self.add_state("augment_chance")
        self.adopt_generator(generator, example)

    def partners(self) -> dict[str, keras.Model]:
        return {"discriminator": self.discriminator}

    def discriminator_variables(self) -> list[Any]:
        return [v for one in self.partners().values() for v in one.trainable_variables]

    # The losses. Override either one in a subclass.

    def discriminator_loss(self, real_logits: Tensor, fake_logits: Tensor) -> Tensor:
        return losses.ADVERSARIAL[self.settings.loss].discriminator(real_logits, fake_logits)

    def generator_loss(self, fake_logits: Tensor) -> Tensor:
        return losses.ADVERSARIAL[self.settings.loss].generator(fake_logits)

    # The parts of a `train_step`.

    def make_fakes(self, noise: Tensor | None = None, **conditions: Tensor) -> Fakes:
        """G(z, y), as the losses see it. One forward pass serves both networks' updates."""
        variables = [*self.generator.variables, *self.discriminator.variables]
        draws.reseed_layers(self.settings.seed, self.step, variables)
        if noise is None:
            noise = self.draw_noise(ops.shape(next(iter(conditions.values())))[0])

        def forward() -> tuple[Tensor, None]:
            images = call_network(self.painter, {"noise": noise, **conditions}, training=True)
            return self.as_seen(images, "fake"), None

        images, _, pull_back = backend.vjp(forward, self.painter.trainable_variables)
        return Fakes(images, pull_back)

    def as_seen(self, images: Tensor, purpose: str) -> Any:
        return self.augment(images, purpose)

    def augment(self, images: Tensor, purpose: str) -> Tensor:
        names = self.settings.augment
        if not names:
            return images
        rows, columns = ops.shape(images)[0], augmentation.DRAWS * len(names)
        uniform = draws.uniform(self.settings.seed, self.step, purpose, rows, columns)
        return augmentation.augment(images, names, uniform, self.augment_chance)

    def discriminate(self, images: Tensor, **conditions: Tensor) -> Any:
        """D(x, y)."""
        return call_network(self.discriminator, {"image": images, **conditions}, training=True)

    def discriminate_both(self, real: Tensor, fake: Tensor, **conditions: Tensor) -> Any:
        """D(real, y) and D(fake, y): in one pass, unless batch norm would mix the two."""
        if any(batch_norms(self.discriminator)):
            return self.discriminate(real, **conditions), self.discriminate(fake, **conditions)
        twice = {name: ops.concatenate([y, y]) for name, y in conditions.items()}
        outputs = self.discriminate(ops.concatenate([real, fake]), **twice)
        if isinstance(outputs, list):
            return tuple(zip(*(ops.split(output, 2) for output in outputs), strict=True))
        return ops.split(outputs, 2)

    def update_discriminator(self, loss_terms: Callable[[], Losses], real: Tensor) -> Losses:
        """One optimizer step on the sum of the named terms, which it returns."""
        variables, optimizer = self.discriminator_variables(), self.optimizer.of.discriminator
        terms, gradients = differentiate(loss_terms, optimizer, real, variables)
        backend.apply(optimizer, gradients, variables)
        if self.settings.augment and "d_loss" in terms:
            chance = augmentation.adapted_chance(
                self.augment_chance, terms["d_loss"], self._blind_loss()
            )
            self.augment_chance.assign(chance)
        return terms

    def _blind_loss(self) -> Tensor:
        """That of a discriminator that knows nothing, with logits of zero: by default 2 ln 2."""
        return self.discriminator_loss(ops.zeros((1, 1)), ops.zeros((1, 1)))

    def update_generator(self, loss_terms: Callable[[Tensor], Losses], fakes: Fakes) -> Losses:
        """The same for the generator, whose terms depend on the fake images. It ends the step."""
        optimizer = self.optimizer.of.generator
        terms, (gradient,) = differentiate(loss_terms, optimizer, fakes.images, [], fakes.images)
        backend.apply(optimizer, fakes.pull_back(gradient), self.painter.trainable_variables)
        self.end_step()
        return terms

    # Keras' side.

    def compile(
        self,
        optimizer: None = None,
        *,
        generator_optimizer: Any = None,
        discriminator_optimizer: Any = None,
        **kwargs: Any,
    ) -> None:
        """Set up the entry's own optimizers, or those given, one for each network.

        Example:
            gan.compile(generator_optimizer=keras.optimizers.Adam(2e-4, beta_1=0.5))
        """
        shared = isinstance(generator_optimizer, keras.Optimizer) and (
            generator_optimizer is discriminator_optimizer
        )
        if optimizer is not None or shared:
            raise InputError(
                "The two networks cannot share one optimizer. Give generator_optimizer and "
                "discriminator_optimizer an object each, or leave them out."
            )
        build, s = self.built_optimizer, self.settings
        pair = OptimizerPair(
            build(generator_optimizer, s.generator_rate(), self.painter.trainable_variables),
            build(discriminator_optimizer, s.discriminator_rate(), self.discriminator_variables()),
        )
        self.compile_with(pair, kwargs)

    def optimizer_arguments(self) -> dict[str, keras.Optimizer]:
        return {f"{role}_optimizer": one for role, one in vars(self.optimizer.of).items()}

    def step_zero_warning(self, first_losses: dict[str, float]) -> str | None:
        """A first loss far from 1.386 (by default) points to a fault in the discriminator."""
        expected = float(self._blind_loss())
        first_loss = first_losses.get("d_loss", expected)
        if abs(first_loss - expected) <= 0.25 * max(1, abs(expected)):
            return None
        return (
            f"The discriminator's first loss is {first_loss:.3f}, where an untrained one gives "
            f"about {expected:.3f}. Check its initialisation, and that it returns logits."
        )
