"""What InfoGAN does beyond the contract."""

import math

import numpy as np
import pytest
from conftest import bars
from scipy import ndimage

import zoo
from zoo import pictures
from zoo.conditions.codes import CodeCondition
from zoo.layers import warping
from zoo.sampling import Sampler

MIXED = CodeCondition.of([3, 2], 2, {"continuous": ["slant", "width"]})


def test_codes_by_position_and_by_keyword():
    found = MIXED.encode_with([(2, 0), (0, 1)], {"width": [0.5, -1], "Slant": 2})["codes"]
    assert found.tolist() == [[0, 0, 1, 1, 0, 2, 0.5], [1, 0, 0, 0, 1, 2, -1]]
    (typed,) = MIXED.request(["2,0", "width=0.5", "slant=2"], 1).inputs
    assert typed["codes"].tolist() == found[:1].tolist()
    assert CodeCondition.from_card(MIXED.card()) == MIXED


@pytest.mark.parametrize(
    ("conditions", "keywords", "message"),
    [
        ([1], {}, "a category of each code"),
        ([(3, 0)], {}, "Label 3 is out of range"),
        ([(0, 0)], {"tilt": 1}, "'tilt'. Choose from: slant, width"),
        ([(0, 0)], {"slant": 3}, "from -2 to 2"),
        ([(0, 0)], {"slant": math.nan}, "from -2 to 2"),
        ([(0, 0)], {"slant": [0, 1]}, "one for each of the 1 images"),
    ],
)
def test_a_wrong_code_is_named(conditions, keywords, message):
    with pytest.raises(zoo.InputError, match=message):
        MIXED.encode_with(conditions, keywords)


def test_each_sweep_changes_one_code_alone():
    sweeps = MIXED.sweeps()
    changed = [np.ptp(row.inputs["codes"], axis=0).nonzero()[0].tolist() for row in sweeps]
    assert changed[::4] == [[0, 1, 2], [3, 4], [5], [6]]
    assert all(len(set(row.noises)) == 1 for row in sweeps)


def test_the_bound_is_the_entropy_for_a_perfect_guess_and_zero_for_none():
    gan = zoo.InfoGAN((16, 16, 1), categories="3,2", continuous=1, width=2)
    codes = np.asarray(gan.draw_codes(6000))
    np.testing.assert_allclose(codes.mean(0), [1 / 3] * 3 + [1 / 2] * 2 + [0], atol=0.03)
    perfect = codes * np.float32([99] * 5 + [1])
    best, blind = (list(map(float, gan.information(q, codes))) for q in (perfect, 0 * codes))
    assert best == pytest.approx([math.log(6), math.log(2 / 0.3 / math.sqrt(2 * math.pi))])
    assert blind[0] == pytest.approx(0, abs=1e-5) and blind[1] < 0


def test_a_warp_moves_pixels_as_scipy_does_and_by_default_not_at_all():
    images = np.random.RandomState(0).rand(2, 21, 41, 3).astype("float32")
    draws = np.full((2, warping.DRAWS), 0.5, "float32")
    draws[1, [2, warping.DRAWS // 2 + 2]] = 0.75, 0.2  # half a pixel up, and 1.2 to the right
    wanted = images[0], ndimage.shift(images[1], (-0.5, 1.2, 0), order=1, mode="nearest")
    np.testing.assert_allclose(warping.warped(images, draws), wanted, atol=2e-3)


def test_agreement_needs_guesses_that_are_the_same_and_spread():
    gan, sure = zoo.InfoGAN((16, 16, 1), categories=[3], width=2), 99 * np.eye(5, dtype="float32")
    spread, alike, other = sure[[0, 1, 2] * 3], sure[[0] * 9], sure[np.arange(9) // 3]
    found = [float(gan.agreement(*x)) for x in ((spread, spread), (alike, alike), (spread, other))]
    assert found == pytest.approx([math.log(3), 0, 0], abs=1e-5)


def test_with_no_codes_it_is_a_plain_gan(command, tmp_path, offline):
    np.savez(tmp_path / "x.npz", images=bars(60)[0])
    words = ["--set", "categories=none", "--set", "continuous=0", "--set", "width=2", "--steps", 2]
    run = tmp_path / "run"
    assert command("train", "infogan", "--data", tmp_path / "x.npz", "--out", run, *words)[0] == 0
    assert command("export", run, "--out", tmp_path / "app")[0] == 0
    assert command("generate", tmp_path / "app", "--count", 3, "--out", tmp_path / "a.npz")[0] == 0
    made = zoo.load(run).generate([None] * 3, seed=0)
    assert np.abs(np.load(tmp_path / "a.npz")["images"] - made.astype(int)).max() <= 1
    assert pictures.grid(zoo.load(run)).shape == (142, 142, 1)


class Muddled(Sampler):
    """Its last category draws two classes."""

    noise_dim, image_shape, condition = 1, (16, 16, 1), CodeCondition.of([3], 0, None)
    images = bars(900)[0].reshape(300, 3, 16, 16, 1)

    def run_generator(self, inputs):
        noise, chosen = inputs["noise"][:, 0], inputs["codes"].argmax(1)
        classes = np.where((chosen == 2) & (noise > 0.6745), 1, (chosen + 1) % 3)
        return self.images[np.abs(noise * 1e5).astype(int) % 300, classes] / 127.5 - 1


def test_with_labels_the_report_gives_each_categorys_class(bars_file, offline):
    report = zoo.evaluate(Muddled(), bars_file)
    assert [row["class"] for row in report["categories"]] == ["middle", "right", "left"]
    assert report["purity"] == pytest.approx(2.75 / 3, abs=0.02) and report["warnings"] == []


def test_one_picture_for_each_category_is_a_collapse(bars_file, offline):
    model = Muddled()
    model.run_generator = lambda inputs: model.images[0, inputs["codes"].argmax(1)] / 127.5 - 1
    report = zoo.evaluate(model, bars_file)
    assert report["purity"] == 1 and "collapsed" in report["warnings"][0]
