"""Each loss against values worked out by hand or in NumPy, from the papers' formulas."""

import math

import keras
import numpy as np
import pytest
from conftest import bars
from scipy.special import expit, log_softmax

import zoo
from zoo.training import draws

REAL, FAKE = np.array([[2.0], [-1.0]], "float32"), np.array([[0.5], [-3.0]], "float32")


def small(kind=None, **settings):
    return (kind or zoo.ProjectionGAN)(3, (16, 16, 1), width=4, **settings)


def test_non_saturating_is_the_default():
    gan = small()
    wanted = -np.log(expit(REAL)).mean() - np.log(1 - expit(FAKE)).mean()
    assert float(gan.discriminator_loss(REAL, FAKE)) == pytest.approx(wanted)
    assert float(gan.generator_loss(FAKE)) == pytest.approx(-np.log(expit(FAKE)).mean())
    assert float(gan.generator_loss(np.float32([[-200]]))) == pytest.approx(200)


def test_hinge():
    gan = small(loss="hinge")
    assert float(gan.discriminator_loss(REAL, FAKE)) == pytest.approx((0 + 2) / 2 + (1.5 + 0) / 2)
    assert float(gan.generator_loss(FAKE)) == pytest.approx(1.25)


def test_class_loss():
    logits = np.log(np.float32([[1, 2, 5], [3, 3, 2]]))
    loss = small(zoo.ACGAN, class_weight=0.5).class_loss(logits, np.array([2, 0]))
    assert float(loss) == pytest.approx(-0.5 * (math.log(5 / 8) + math.log(3 / 8)) / 2)


@pytest.mark.parametrize("kind", ["ConcatGAN", "ACGAN", "ProjectionGAN"])
def test_a_step_reports_the_papers_objective(kind):
    """The discriminator's terms come from its old weights, the generator's from its new ones."""
    gan, (images, labels) = small(getattr(zoo, kind)), bars(12)
    gan.compile()
    noise = draws.normal(0, 0, "noise", 12, 64).numpy()
    fake = gan.generator({"noise": noise, "label": labels}, training=True).numpy()

    def discriminate(x):
        out = gan.discriminator(x if kind == "ACGAN" else {"image": x, "label": labels})
        source, classes = out if kind == "ACGAN" else (out, np.zeros((12, 3)))
        return expit(source), -log_softmax(classes, axis=1)[np.arange(12), labels].mean()

    for _ in range(30):  # let the power iteration settle
        gan.discriminate(fake, **({} if kind == "ACGAN" else {"label": labels}))
    (p_real, class_real), (p_fake, class_fake) = (
        discriminate(images / 127.5 - 1),
        discriminate(fake),
    )
    losses = gan.train_on_batch(images, labels, return_dict=True)
    p_after, class_after = discriminate(fake)
    wanted = {
        "d_loss": -np.log(p_real).mean() - np.log(1 - p_fake).mean(),
        "g_loss": -np.log(p_after).mean(),
    }
    if kind == "ACGAN":
        wanted |= {"d_class_loss": class_real + class_fake, "g_class_loss": class_after}
    assert losses == pytest.approx(wanted, rel=2e-3)
    assert losses["d_loss"] == pytest.approx(1.386, abs=0.3)


def test_the_generator_gets_the_gradient_of_its_loss():
    import tensorflow as tf

    gan, (images, labels) = small(), bars(12)
    sgd = keras.optimizers.SGD
    gan.compile(generator_optimizer=sgd(1.0), discriminator_optimizer=sgd(0.0))
    for _ in range(200):
        gan.discriminate(np.float32(images), label=labels)
    variables = gan.generator.trainable_variables
    with tf.GradientTape() as tape:
        inputs = {"noise": draws.normal(0, 0, "noise", 12, 64), "label": tf.constant(labels)}
        fake = gan.generator(inputs, training=True)
        logits = gan.discriminator({"image": fake, "label": inputs["label"]})
        loss = -tf.reduce_mean(tf.math.log_sigmoid(logits))
    wanted = [
        (v - g).numpy() for v, g in zip(variables, tape.gradient(loss, variables), strict=True)
    ]
    gan.train_on_batch(images, labels)
    for variable, value in zip(variables, wanted, strict=True):
        np.testing.assert_allclose(variable.numpy(), value, atol=1e-5)


def test_projection_is_psi_plus_an_inner_product():
    net = small().discriminator
    inputs = {"image": np.float32(bars(3)[0]) / 255, "label": np.array([2, 0, 1])}
    phi = keras.Model(net.input, net.get_layer("psi").input)(inputs).numpy()
    psi, embed = (net.get_layer(n).normalized_kernel(False).numpy() for n in ("psi", "embed"))
    wanted = phi @ psi[:, 0] + (embed[inputs["label"]] * phi).sum(1)
    np.testing.assert_allclose(net(inputs).numpy()[:, 0], wanted, atol=1e-5)


def test_an_overridden_loss_is_used():
    class LeastSquares(zoo.ProjectionGAN):
        def generator_loss(self, fake_logits):
            return 100 + keras.ops.mean((fake_logits - 1) ** 2)

    history = small(LeastSquares).fit(*bars(16), verbose=0).history
    assert 100 < history["g_loss"][0] < 105


def test_a_tensor_that_stands_twice_among_the_inputs_is_counted_once():
    from zoo.training.backend import backend

    x = keras.ops.ones(())
    _, _, pull_back = backend.vjp(lambda both: (2 * both[0] + 3 * both[1], None), [], (x, x))
    assert list(map(float, pull_back(x)[0])) == [2, 3]
