"""KID, SSIM and the reports that give them."""

import numpy as np
import pytest
from conftest import SHARED, needs_shared

import zoo
from zoo.conditions.image import ImageCondition
from zoo.data import load_data
from zoo.evaluation import metrics, pixels
from zoo.evaluation.features import Features
from zoo.files import cache_folder
from zoo.sampling import Sampler


class Filter(Sampler):
    """Stands in for a translator."""

    noise_dim, image_shape = 1, (16, 16, 3)
    condition = ImageCondition(sides=(16, 16), channels=3)

    def __init__(self, function):
        self.function = function

    def run_generator(self, inputs):
        return self.function(inputs["source"])


@pytest.fixture(scope="module")
def negatives(tmp_path_factory):
    images = np.random.RandomState(0).randint(20, 120, (100, 16, 16, 3), np.uint8)
    path = tmp_path_factory.mktemp("pairs") / "negatives.npz"
    np.savez(path, images=images, conditions=255 - images)
    return path


def test_kid_against_its_definition():
    source = np.random.RandomState(0)
    a, b = source.randn(9, 5), source.randn(7, 5) + 1

    def mean(xs, ys):
        return np.mean([(x @ y / 5 + 1) ** 3 for x in xs for y in ys if not np.array_equal(x, y)])

    assert metrics.kernel_distance(a, b) == pytest.approx(mean(a, a) + mean(b, b) - 2 * mean(a, b))


def test_ssim_against_tensorflows():
    import tensorflow as tf

    source = np.random.RandomState(0)
    a = source.randint(0, 200, (2, 24, 40, 3)).astype("float32")
    b = a + source.randint(0, 55, a.shape).astype("float32")
    np.testing.assert_allclose(pixels.ssim(a, b), tf.image.ssim(a, b, 255), atol=1e-4)


def test_ssim_of_flat_bright_areas_loses_nothing_to_rounding():
    a = np.repeat([0, 255], 32).astype("float32") * np.ones((1, 64, 1), "float32")
    a, b = a[..., None], np.abs(a - 1)[..., None]
    c1 = (0.01 * 255) ** 2
    dark, bright = c1 / (1 + c1), (2 * 255 * 254 + c1) / (255**2 + 254**2 + c1)
    assert pixels.ssim(a[:, :, :32], b[:, :, :32]) == pytest.approx(dark, abs=1e-5)
    assert pixels.ssim(a[:, :, 32:], b[:, :, 32:]) == pytest.approx(bright, abs=1e-5)


def test_real_features_are_cached_for_their_data_and_images(negatives, online, tmp_path):
    with np.load(negatives) as arrays:
        np.savez(tmp_path / "back.npz", images=arrays["conditions"], conditions=arrays["images"])
    sets = [load_data(x, condition=Filter.condition) for x in (negatives, tmp_path / "back.npz")]
    features = Features("resnet18")
    cases = [(data, np.array(indices)) for data in sets for indices in ([0, 1], [1, 0])]
    wanted = [features(data.chunks(indices)) for data, indices in cases]
    np.testing.assert_array_equal([features.of_data(*case) for case in cases], wanted)
    for path in cache_folder("features").iterdir():
        path.write_bytes(path.read_bytes()[:200])
    np.testing.assert_array_equal([features.of_data(*case) for case in cases], wanted)
    features._run = None
    np.testing.assert_array_equal([features.of_data(*case) for case in cases], wanted)


def test_a_right_a_brighter_and_a_blurred_translator(negatives, offline):
    right = zoo.evaluate(Filter(np.negative), negatives)
    assert [right[k] for k in ("l1", "ssim", "sharpness", "variety")] == pytest.approx([0, 1, 1, 0])
    assert right["warnings"] == []
    assert zoo.evaluate(Filter(lambda x: 10 / 127.5 - x), negatives)["l1"] == pytest.approx(10)
    blurred = zoo.evaluate(Filter(lambda x: -x / 2), negatives)
    assert blurred["sharpness"] == pytest.approx(0.5, abs=0.01)
    assert "blurred" in blurred["warnings"][0]
    with pytest.raises(zoo.InputError, match="Cannot fetch"):
        zoo.evaluate(Filter(np.negative), negatives, features="resnet18")


def test_a_score_is_named_with_its_features_and_count(negatives, online):
    right, wrong = (zoo.evaluate(Filter(f), negatives) for f in (np.negative, np.positive))
    assert right["frechet_resnet18_100"] < 0.01 < wrong["frechet_resnet18_100"]
    assert right["kid_resnet18_100"] < 0.01 < wrong["kid_resnet18_100"]
    assert "100 samples against 100 real images" in right["protocol"]


def test_inception_gets_299_pixels_from_minus_one_to_one(negatives, monkeypatch):
    import keras

    def mean_colour(include_top, pooling):
        return keras.Sequential([keras.Input((299, 299, 3)), keras.layers.GlobalAveragePooling2D()])

    monkeypatch.setattr(keras.applications, "InceptionV3", mean_colour)
    black_and_white = np.uint8([0, 255]).repeat(64).reshape(2, 8, 8, 1)
    found = Features("inception_v3")([black_and_white])
    np.testing.assert_allclose(found, [[-1] * 3, [1] * 3], atol=1e-3)
    assert "kid_inception_v3_100" in zoo.evaluate(
        Filter(np.negative), negatives, features="inception_v3"
    )


@needs_shared
def test_resnet_tells_facades_from_their_maps(online):
    data = load_data(SHARED / "facades", 128, "val[:40]", condition="image")
    photos, maps = (Features("resnet18")([x]) for x in data.batch(np.arange(40)))
    alike, apart = (metrics.kernel_distance(photos[:20], x[20:]) for x in (photos, maps))
    assert 10 * abs(alike) < apart
