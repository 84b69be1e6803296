from itertools import product

import numpy as np
import pytest
from conftest import NAMES, bars
from PIL import Image
from scipy import linalg

import zoo
from zoo.conditions import ClassCondition
from zoo.data import load_data
from zoo.evaluation import classifier, copies, metrics
from zoo.evaluation.scorer import describe
from zoo.sampling import Sampler


def textured(count, seed):
    """Bars with a grain, so that no two are alike."""
    images, labels = bars(count, seed)
    return images // 2 + np.random.RandomState(seed).randint(0, 100, images.shape, np.uint8), labels


class Replay(Sampler):
    """Stands in for a generator: its noise picks from a pool of pictures for each class."""

    noise_dim, image_shape = 1, (16, 16, 1)

    def __init__(self, pools, names=NAMES):
        self.pools, self.condition = pools, ClassCondition(tuple(names))

    def run_generator(self, inputs):
        picks = np.abs(inputs["noise"][:, 0] * 1e6).astype(int)
        pools = [self.pools[label] for label in inputs["label"]]
        return np.stack([p[i % len(p)] for p, i in zip(pools, picks, strict=True)]) / 127.5 - 1


def pools(images, labels):
    return [images[labels == label] for label in range(3)]


FRESH = pools(*textured(6000, seed=5))


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    path = tmp_path_factory.mktemp("real") / "real.npz"
    images, labels = textured(900, seed=0)
    np.savez(path, images=images, labels=labels, class_names=NAMES)
    return path


def test_frechet_distance_against_the_matrix_square_root():
    source = np.random.RandomState(0)
    a, b = source.randn(200, 6) @ source.randn(6, 6), source.randn(300, 6) * 2 + 1
    cov_a, cov_b = np.cov(a.T), np.cov(b.T)
    trace = np.trace(cov_a + cov_b - 2 * linalg.sqrtm(cov_a @ cov_b).real)
    wanted = np.square(a.mean(0) - b.mean(0)).sum() + trace
    assert metrics.frechet_distance(a, b) == pytest.approx(wanted)


def test_frechet_distance_of_few_identical_or_constant_samples():
    few = np.random.RandomState(0).randn(20, 128)
    assert metrics.frechet_distance(few, few) == pytest.approx(0, abs=1e-8)
    assert metrics.frechet_distance(np.ones((20, 128)), np.zeros((1, 128))) == pytest.approx(128)


def test_coverage_by_hand():
    real = np.array([[0.0], [1], [3], [10], [11]])
    radii = metrics.neighbourhoods(real, k=1)
    assert radii.tolist() == [1, 1, 2, 1, 1]
    assert metrics.covered(real, radii, np.full((5, 1), 1.5)).tolist() == [0, 1, 1, 0, 0]


@pytest.mark.parametrize("fakes", [200, 1000, 5000])
def test_coverage_does_not_depend_on_the_number_of_fakes(fakes):
    real, fake = np.split(np.random.RandomState(0).randn(1000 + fakes, 8), [1000])
    covered = metrics.covered(real, metrics.neighbourhoods(real), fake)
    assert covered.mean() == pytest.approx(1 - 0.5**5, abs=0.025)


def test_a_perfect_generator_scores_well_and_the_classifier_is_cached(real, monkeypatch):
    report = zoo.evaluate(Replay(FRESH), real)
    assert report["accuracy"] > 0.99 and report["coverage"] > 0.9 and report["real_accuracy"] > 0.99
    assert report["warnings"] == [] and report["copies"] == 0
    monkeypatch.delattr(classifier.Learner, "_train")
    assert zoo.evaluate(Replay(FRESH), real) == report

    swapped = zoo.evaluate(Replay([FRESH[1], FRESH[0], FRESH[2]]), real)
    assert [round(c["accuracy"]) for c in swapped["classes"]] == [0, 0, 1]
    assert swapped["classes"][0]["frechet_distance"] > 20 * report["classes"][0]["frechet_distance"]
    by_name = zoo.evaluate(Replay(FRESH[::-1], NAMES[::-1]), real)
    assert by_name["accuracy"] > 0.99


@pytest.mark.parametrize("pictures", [1, 3])
def test_collapse_is_said_in_words_though_accuracy_is_perfect(real, pictures):
    report = zoo.evaluate(Replay([FRESH[0], FRESH[1][:pictures], FRESH[2]]), real)
    assert report["accuracy"] > 0.99
    assert [c["collapsed"] for c in report["classes"]] == [False, True, False]
    assert report["classes"][1]["coverage"] < 0.2
    assert "whatever the noise: middle." in describe(report)


def test_copies_are_named_and_shown(real, tmp_path):
    data = load_data(real)
    memory = pools(data.images(data.training) + 2, data.labels[data.training])
    report = zoo.evaluate(Replay(memory), real, nearest=tmp_path / "nearest.png")
    assert report["copies"] == 1 and "100% of the samples are copies" in describe(report)
    sheet = np.asarray(Image.open(tmp_path / "nearest.png"))
    np.testing.assert_array_equal(sheet[:16, :16] - 2, sheet[18:, :16])
    named = int(report["copied_images"][0].removeprefix("image "))
    np.testing.assert_array_equal(sheet[18:, :16], data.images(np.array([named]))[0, ..., 0])


def test_twenty_uneven_images_give_finite_scores_and_a_caution(tmp_path):
    labels = np.repeat([0, 1, 2], [16, 3, 1])
    np.savez(tmp_path / "few.npz", images=textured(20, 0)[0], labels=labels)
    report = zoo.evaluate(Replay([pool[:1] * 0 for pool in FRESH]), tmp_path / "few.npz")
    assert [c["real_images"] for c in report["classes"]] == [16, 3, 1]
    assert all(np.isfinite(c["frechet_distance"]) and c["collapsed"] for c in report["classes"])
    assert "only 20 real images" in describe(report)


def test_numbered_classes_are_matched_by_name_where_they_can_be():
    digits = ClassCondition(("0", "1", "2"))
    assert digits.match(["2", "0", "1"]).tolist() == [2, 0, 1]
    assert digits.match(NAMES).tolist() == [0, 1, 2]
    with pytest.raises(zoo.InputError, match="not the model's"):
        digits.match(["1", "2", "3"])


def test_other_classes_are_refused(real):
    with pytest.raises(zoo.InputError, match=r"\(left, middle, right\) are not the model's \(a, b"):
        zoo.evaluate(Replay(FRESH, "abc"), real)


@pytest.mark.parametrize(
    ("shape", "factor"), [((32, 20, 1), 1), ((70, 41, 3), 3), ((320, 320, 3), 10)]
)
def test_a_thumbnail_holds_the_means_of_blocks(shape, factor):
    image = np.random.RandomState(0).randint(200, 256, shape, np.uint8)
    corners = (range(0, side - factor + 1, factor) for side in shape[:2])
    means = [image[y : y + factor, x : x + factor].mean((0, 1)) for y, x in product(*corners)]
    np.testing.assert_allclose(copies.thumbnails(image[None])[0], np.ravel(means) / 127.5 - 1, 1e-5)
