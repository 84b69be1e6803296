"""What pix2pix and SPADE do beyond the contract."""

import math

import keras
import numpy as np
import pytest
from conftest import PLAIN, bars, column_maps
from hypothesis import given
from hypothesis import strategies as st
from keras import ops

import zoo
from zoo.layers import OneHotMap, SubPixel
from zoo.training import pairs

RANDOM = np.random.RandomState(0)


def count(network):
    return sum(math.prod(weight.shape) for weight in network.trainable_weights)


def test_the_papers_networks_have_its_parameter_counts():
    gan = zoo.Pix2Pix(paper=True)
    assert (count(gan.generator), count(gan.discriminator)) == (54_413_955, 2_768_705)
    assert gan.settings.l1 == 100 and gan.critic is None
    assert count(zoo.Pix2Pix().generator) < 54_413_955 / 45


@pytest.mark.parametrize("paper", [False, True])
def test_a_logit_sees_70_by_70_pixels_of_both_pictures(paper):
    import tensorflow as tf

    network = zoo.Pix2Pix((128, 128, 3), 1, paper=paper, **PLAIN).discriminator
    pair = {
        "image": tf.random.normal((1, 128, 128, 3)),
        "source": tf.random.normal((1, 128, 128, 1)),
    }
    with tf.GradientTape() as tape:
        tape.watch(pair)
        logit = network(pair)[0, 7, 7, 0]
    for gradient in tape.gradient(logit, pair).values():
        assert [len(set(axis)) for axis in np.nonzero(gradient)[1:3]] == [70, 70]


@pytest.fixture(scope="module")
def untrained():
    keras.utils.set_random_seed(0)
    return zoo.Pix2Pix((32, 32, 3), 1, **PLAIN)


@pytest.mark.parametrize("sides", [(360, 360), (700, 1100), (1, 33)])
def test_any_size_gives_that_size(untrained, sides):
    assert untrained.generate([np.zeros(sides, np.uint8)]).shape == (1, *sides, 3)


def test_an_odd_size_is_not_shifted_or_scaled(untrained):
    source = RANDOM.randint(0, 256, (32, 512), np.uint8)
    whole, cut = (untrained.generate([x], seed=0)[0] for x in (source, source[:, :499]))
    assert whole.std() > 1 and np.abs(whole[:, :200] - cut[:, :200].astype(int)).max() <= 1


@pytest.mark.parametrize("paper", [False, True])
def test_dropout_stays_on_and_comes_from_the_noise(paper):
    gan = zoo.Pix2Pix((32, 32, 1), 1, paper=paper, **PLAIN)
    source = RANDOM.randn(1, 32, 32, 1).astype("float32")
    noise = RANDOM.randn(2, 1, gan.noise_dim).astype("float32")
    one, again, other = (
        np.asarray(gan.generator({"noise": z, "source": source}, training=True))
        for z in noise[[0, 0, 1]]
    )
    assert np.array_equal(one, again) and np.abs(one - other).max() > 1e-4


def test_pictures_of_two_sizes_do_not_share_a_call(untrained):
    with pytest.raises(zoo.InputError, match="share a size, unlike these: 20x16, 16x16"):
        untrained.generate([np.zeros((16, 20), np.uint8), np.zeros((16, 16), np.uint8)])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([np.zeros((16, 16))], "must be uint8"),
        ([np.zeros((3, 16, 16), np.uint8)], "1, 3 or 4 channels"),
        (["nowhere.png"], "no file 'nowhere.png'"),
        ([__file__], "is no image"),
        ([7], "a path, a PIL image or an array"),
        ([np.zeros((5001, 5000), np.uint8)], "25,000,000"),
    ],
)
def test_a_bad_input_is_named(untrained, given, message):
    with pytest.raises(zoo.InputError, match=message):
        untrained.generate(given)


@given(st.integers(1, 8), st.integers(1, 9), st.booleans(), st.integers(0, 999))
def test_both_pictures_get_the_same_window_and_flip(height, width, flip, seed):
    places = np.arange(4 * 8 * 9).reshape(4, 8, 9)
    draws = np.random.RandomState(seed).rand(4, 3).astype("float32")
    both = [np.stack([places, -places], -1), places]
    images, maps = map(np.asarray, pairs.crop_and_flip(both, (height, width), flip, draws))
    np.testing.assert_array_equal(images, np.stack([maps, -maps], -1))
    for whole, window, flipped in zip(places, maps, flip & (draws[:, 2] < 0.5), strict=True):
        (top,), (left,) = np.nonzero(whole == window.min())
        wanted = whole[top : top + height, left : left + width]
        np.testing.assert_array_equal(window, wanted[:, ::-1] if flipped else wanted)


def test_a_window_reaches_each_corner():
    image = np.arange(64).reshape(1, 8, 8).repeat(2, 0)
    draws = np.float32([[0, 0, 1], [0.999, 0.999, 1]])
    windows = np.asarray(pairs.crop_and_flip([image], (5, 5), True, draws)[0])
    assert (windows[0].min(), windows[1].max()) == (0, 63)


@pytest.mark.parametrize("training", [False, True])
def test_class_k_fills_channel_k_and_nothing_else(training):
    labels = RANDOM.randint(0, 12, (2, 5, 7)).astype("int32")
    np.testing.assert_array_equal(OneHotMap(12)(labels, training=training), np.eye(12)[labels])


def test_sub_pixel_starts_with_no_checkerboard():
    image = np.asarray(SubPixel(3)(RANDOM.randn(1, 4, 4, 5)))
    np.testing.assert_allclose(image, image[:, ::2, ::2].repeat(2, 1).repeat(2, 2), atol=1e-6)


def test_style_numbers_come_out_standardised():
    moments = keras.Variable(np.zeros((2, 4), "float32"))
    batches = (5 + 3 * RANDOM.randn(200, 2, 4)).astype("float32")
    for step, batch in enumerate(batches):
        last = pairs.standardised(batch, moments, ops.convert_to_tensor(step))
    wanted = (batches[-1] - batches.mean((0, 1))) / batches.std((0, 1))
    np.testing.assert_allclose(last, wanted, atol=1e-3)


def test_fit_names_a_class_that_is_out_of_range():
    images, labels = bars(8)
    with pytest.raises(zoo.InputError, match="Class 2 is out of range"):
        zoo.SPADE(2, (16, 16, 1), **PLAIN).fit(images, 2 * column_maps(labels))


def test_fit_warns_of_drawings_given_first(untrained):
    photos = RANDOM.randint(0, 256, (4, 32, 32, 1), np.uint8)
    with pytest.warns(match="images to make first"):
        untrained.meet_batch(np.zeros((4, 32, 32, 3), np.uint8), photos)


def test_fit_takes_its_samples_from_a_python_generator_and_loses_no_batch(monkeypatch):
    images, labels = bars(8)
    monkeypatch.setattr(keras.Model, "fit", lambda self, x, *_: len(list(x)))
    gan = zoo.SPADE(2, (16, 16, 1), **PLAIN)
    assert gan.fit((images, column_maps(labels)) for _ in range(3)) == 3
    assert len(gan.condition.samples) == 8
