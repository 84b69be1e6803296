import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import zoo
from zoo import layers, registry
from zoo.layers import augmentation
from zoo.layers.normalisation import BatchNormalization
from zoo.training import draws
from zoo.training.optimizers import FusedAdam


@pytest.mark.parametrize("convolution", [False, True])
def test_spectral_norm_and_its_gradient(convolution):
    keras.utils.set_random_seed(0)
    layer = layers.SpectralConv2D(4, 3) if convolution else layers.SpectralDense(4)
    x = np.ones((1, 5, 5, 2) if convolution else (1, 6), "float32")
    layer(x)
    kernel = layer.kernel.numpy()
    for _ in range(200):
        layer(x, training=True)
    np.testing.assert_array_equal(layer.kernel.numpy(), kernel)

    upstream = np.random.RandomState(0).randn(*kernel.shape).astype("float32")
    with tf.GradientTape() as tape:
        normalized = layer.normalized_kernel(False)
        loss = tf.reduce_sum(normalized * upstream)
    u, (sigma, *_), vt = np.linalg.svd(kernel.reshape(-1, 4))
    np.testing.assert_allclose(normalized, kernel / sigma, atol=1e-4)
    through_sigma = (upstream * kernel).sum() / sigma * np.outer(u[:, 0], vt[0])
    wanted = (upstream - through_sigma.reshape(kernel.shape)) / sigma
    np.testing.assert_allclose(tape.gradient(loss, layer.kernel), wanted, atol=0.02)


@pytest.mark.parametrize("size", [3, 4])
@pytest.mark.parametrize("sides", [(1, 1), (2, 2), (2, 5), (5, 5)])
def test_a_map_smaller_than_the_kernel_is_padded_like_any_other(size, sides):
    layer, x = layers.SpectralConv2D(3, size), np.random.RandomState(0).randn(2, *sides, 4)
    made = layer(x := x.astype("float32"))
    wanted = tf.nn.conv2d(x, layer.normalized_kernel(False), 1, "SAME")
    np.testing.assert_allclose(made, wanted, atol=1e-5)


def test_conditional_batch_norm_scales_and_shifts_by_class():
    x, labels = np.random.RandomState(0).randn(4, 3, 3, 2).astype("float32"), np.array([0, 1, 1, 0])
    layer = layers.ConditionalBatchNorm(2)
    plain = (x - x.mean((0, 1, 2))) / x.std((0, 1, 2))
    np.testing.assert_allclose(layer(x, labels, training=True), plain, atol=1e-3)
    layer.gain.table.assign([[0, 0], [1, 2]])
    layer.shift.table.assign([[0, 0], [5, 6]])
    plain[1:3] = plain[1:3] * [2, 3] + [5, 6]
    np.testing.assert_allclose(layer(x, labels, training=True), plain, atol=1e-3)


@pytest.mark.parametrize(("join", "side", "before"), [("input", 16, 1), ("hidden", 8, 4)])
def test_class_k_fills_map_k_and_nothing_else(join, side, before):
    net = zoo.ConcatGAN(3, (16, 16, 1), width=4, join=join).discriminator
    stack = keras.Model(net.input, net.get_layer("label_maps").output)
    maps = stack({"image": np.ones((2, 16, 16, 1)), "label": np.array([2, 0])}).numpy()
    wanted = np.broadcast_to(np.float32([[0, 0, 1], [1, 0, 0]])[:, None, None], (2, side, side, 3))
    np.testing.assert_array_equal(maps[..., before:], wanted)


def test_every_layer_is_announced_to_keras():
    class Keras:
        class saving:
            objects = {}
            get_custom_objects = classmethod(lambda cls: cls.objects)

    registry.announce_to_keras(Keras)
    assert {f"zoo>{name}" for name in layers.__all__} <= Keras.saving.objects.keys()


def test_training_noise_is_normal_and_never_repeats():
    noise = draws.normal(1, 7, "noise", 512, 64).numpy()
    assert stats.kstest(noise.ravel(), "norm").pvalue > 0.01
    assert np.abs(np.corrcoef(noise.T) - np.eye(64)).max() < 0.2
    for other in [(2, 7, "noise"), (1, 8, "noise"), (1, 7, "real")]:
        assert abs(np.corrcoef(noise.ravel(), np.ravel(draws.normal(*other, 512, 64)))[0, 1]) < 0.02


@given(st.floats(0, 0.999), st.floats(0, 0.999))
def test_translation_only_shifts(down, across):
    image = np.arange(16 * 24 * 3, dtype="float32").reshape(1, 16, 24, 3)
    uniform = np.float32([[down, across]])
    top, left = int(uniform[0, 0] * 5), int(uniform[0, 1] * 7)
    padded = np.pad(image, [(0, 0), (2, 2), (3, 3), (0, 0)], "edge")
    wanted = padded[:, top : top + 16, left : left + 24]
    np.testing.assert_array_equal(augmentation.translation(image, uniform, 1.0), wanted)


def test_augmentation_passes_gradients_and_mirrors_nothing():
    ramp = tf.constant(np.tile(np.linspace(-1, 1, 16, dtype="float32")[:, None], (64, 16, 1, 3)))
    names = ["color", "translation", "cutout"]
    with tf.GradientTape() as tape:
        tape.watch(ramp)
        changed = augmentation.augment(ramp, names, draws.uniform(0, 0, "real", 64, 12), 0.8)
    assert np.all(np.mean(changed[:, :, :4], (1, 2, 3)) < np.mean(changed[:, :, -4:], (1, 2, 3)))
    assert np.mean(np.abs(changed - ramp).max((1, 2, 3)) > 0.01) > 0.9
    assert np.all(np.abs(tape.gradient(changed, ramp)).sum((1, 2, 3)) > 0)


def test_colour_and_cutout_by_hand():
    image = np.random.RandomState(0).rand(2, 16, 16, 3).astype("float32")
    on, uniform = np.float32([[1], [0]]), np.float32([[0.9, 0.1, 0.7]] * 2)
    grey, mean = image[0].mean(-1, keepdims=True), image[0].mean()
    wanted = mean + (grey + (image[0] - grey) * 0.6 - mean) * 1.2 + 0.2
    np.testing.assert_allclose(
        augmentation.color(image, uniform, on), [wanted, image[1]], atol=1e-6
    )
    wanted = image.copy()
    wanted[0, 10:, :6] = 0
    np.testing.assert_array_equal(augmentation.cutout(image, uniform, on), wanted)


@pytest.mark.parametrize("shape", [(5, 3, 4, 6), (7, 6), (1, 1, 1, 6)])
@pytest.mark.parametrize("affine", [True, False])
def test_the_fused_batch_norm_trains_like_keras_own(shape, affine):
    x, weights = tf.constant(np.random.RandomState(0).randn(2, *shape), "float32")
    found = []
    for kind in (BatchNormalization, keras.layers.BatchNormalization):
        layer = kind(center=affine, scale=affine, gamma_initializer=keras.initializers.Constant(2))
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = layer(3 * x + 1, training=True)
        found.append([y, *tape.gradient(y, [x, *layer.trainable_weights], weights), *layer.weights])
    for ours, theirs in zip(*found, strict=True):
        np.testing.assert_allclose(ours.numpy(), theirs.numpy(), atol=1e-4)


@pytest.mark.parametrize("momentum", [0, 0.9])
def test_the_fused_adam_steps_like_keras_own(momentum):
    found = []
    for kind in (FusedAdam, keras.optimizers.Adam):
        optimizer, variable = kind(0.1, momentum, 0.99, 1e-3), keras.Variable(np.ones(4, "float32"))
        for gradient in np.random.RandomState(0).randn(5, 4).astype("float32") / 100:
            optimizer.apply([tf.constant(gradient)], [variable])
        found.append([variable, *optimizer.variables])
    for ours, theirs in zip(*found, strict=True):
        np.testing.assert_allclose(ours.numpy(), theirs.numpy(), rtol=1e-4)
