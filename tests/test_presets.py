"""The shipped models, and `generate`."""

import functools
import json

import numpy as np
import pytest
from conftest import ROOT, python
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import zoo
from zoo import limits, pictures, presets
from zoo.export import gpu_delegate
from zoo.export.card import make_card

load = functools.cache(zoo.load)


def test_the_presets():
    assert zoo.list_presets() == [
        "acgan-mnist",
        "biggan-cifar10",
        "cgan-mnist",
        "cvae-mnist",
        "infogan-mnist",
        "pix2pix-facades",
        "projection-fashion",
        "projection-mnist",
        "spade-facades",
        "text-flowers",
    ]


@pytest.mark.parametrize("name", zoo.list_presets())
def test_shipped_files_match_the_weights(name):
    model, lite, folder = load(name), load(name, "tflite"), presets.folder(name)
    examples, written = model.condition.examples(), lite.card["files"]["tflite"]
    errors = np.abs(model.generate(examples, seed=5) - lite.generate(examples, seed=5).astype(int))
    assert written["precision"] == presets.settings(name).get("precision", "float32")
    if written["precision"] != "int8":  # the weights are float16 to begin with
        assert errors.max() <= 1
    else:
        assert errors.mean() <= 1.25 * written["mean_error_in_grey_levels"]
    assert make_card(model, model.condition, model.image_shape[:2]).items() <= lite.card.items()
    assert lite.card["data"].keys() >= {"name", "credit", "terms"}
    data = presets.settings(name)["data"]
    usual = "train" if data["name"].startswith("tfds:") else None
    assert lite.card["data"].get("split") == data.get("split", usual)
    asked, config = presets.settings(name)["settings"], model.get_config()
    assert all(config[key] == asked[key] for key in asked.keys() - {"batch_size"})
    for file in ("model.tflite", "card.json"):
        assert (folder / file).read_bytes() == (ROOT / "exports" / name / file).read_bytes()
    content = (folder / "model.tflite").read_bytes()
    assert len(content) <= 4e6 and gpu_delegate.refusals(content) == []
    gallery = np.atleast_3d(Image.open(ROOT / "docs" / "gallery" / f"{name}.png"))
    # Processors round int8 sums in their own ways.
    slack = 0.01 if written["precision"] != "int8" else written["mean_error_in_grey_levels"]
    assert np.abs(gallery - pictures.grid(lite).astype(int)).mean() <= slack


def test_spades_seeds_differ_visibly_and_its_map_stays():
    model = load("spade-facades", "tflite")
    one, other = model.condition.examples()[:2]
    images = model.generate([one] * 8 + [other], seed=0).astype(float)
    assert np.linalg.norm(images[:8].mean((1, 2)).std(0)) > 15  # in their mean colour
    likeness = np.corrcoef(images.mean(3).reshape(9, -1))[0]
    assert likeness[1:8].min() > likeness[8] + 0.3


def test_infogans_names_say_what_its_codes_do():
    model, digits = load("infogan-mnist", "tflite"), load("acgan-mnist", "tflite")
    means = np.stack([digits.generate([digit] * 100, seed=0).mean(0) for digit in range(10)])
    for digit, name in enumerate("zero one two three four five six seven eight nine".split()):
        slants = np.linspace(-1, 1, 50)
        made = model.generate([name] * 50, seed=0, slant=slants).mean(0)
        assert np.square(made - means).sum((1, 2, 3)).argmin() == digit

    def ink(**codes):
        return model.generate(list(range(10)) * 5, seed=0, **codes)[..., 0] > 127

    assert ink(width=1).any(1).sum() > 1.25 * ink(width=-1).any(1).sum()
    tops = [np.nonzero(ink(slant=slant)[:, :10])[2].mean() for slant in (-1, 1)]
    assert tops[0] > tops[1] + 3


def test_flowers_have_the_colour_asked_for():
    def centre(colour):
        images = load("text-flowers", "tflite").generate([f"the bloom is {colour}"] * 40, seed=0)
        return np.median(images[:, 20:44, 20:44], axis=(0, 1, 2))

    (red, green, blue), yellow, purple, white = map(centre, ("red", "yellow", "purple", "white"))
    assert red > 2 * max(green, blue)
    assert min(yellow[:2]) > 2 * yellow[2] and min(purple[[0, 2]]) > 1.2 * purple[1]
    assert min(white) > 120


def test_tflite_and_the_list_import_no_framework():
    code = """
import sys, zoo
zoo.list_presets()
assert "numpy" not in sys.modules
print(zoo.load("projection-fashion", runtime="tflite").generate(["sneaker"]).shape)
for name in ("pix2pix-facades", "spade-facades"):
    model = zoo.load(name, runtime="tflite")
    assert model.generate(model.condition.examples()[:1]).shape == (1, 256, 256, 3)
assert not {"tensorflow", "keras", "jax"} & sys.modules.keys()
"""
    result = python("-c", code)
    assert (result.stdout, result.stderr) == ("(1, 28, 28, 1)\n", "")


def test_tensorflow_starts_quietly():
    result = python("-c", "import zoo; zoo.load('cgan-mnist').generate([1])")
    assert (result.stdout, result.stderr) == ("", "")


@given(
    st.lists(st.integers(0, 9), min_size=1, max_size=9),
    st.integers(0, 2**32 - 1),
    st.integers(1, 4),
)
def test_an_image_depends_only_on_seed_position_and_condition(labels, seed, at_once):
    model = load("projection-mnist", "tflite")
    whole = model.generate(labels, seed=seed)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(limits, "PIXELS_AT_ONCE", at_once * 28 * 28)
        others = model.generate([0] * (len(labels) - 1) + labels[-1:] + [3], seed=seed)
    np.testing.assert_array_equal(others[-2], whole[-1])
    noise = np.random.RandomState(seed).randn(len(labels), 64)
    np.testing.assert_array_equal(model.generate(labels, noise=noise), whole)


def test_names_indices_and_no_seed():
    model = load("projection-fashion", "tflite")
    wanted = model.generate(np.array([7], np.uint8), seed=0)
    for same in (["Sneaker"], [" SNEAKER"], "sneaker", 7, ["7"]):
        np.testing.assert_array_equal(model.generate(same, seed=0), wanted)
    assert not np.array_equal(model.generate([7]), model.generate([7]))
    assert model.generate([]).shape == (0, 28, 28, 1)


@pytest.mark.parametrize("runtime", ["keras", "tflite"])
@pytest.mark.parametrize(
    ("conditions", "options", "message"),
    [
        ([-1], {}, "Label -1 is out of range. Choose from 0 to 9"),
        ([10], {}, "Label 10 is out of range"),
        (["boot"], {}, "Unknown class 'boot'.*Ankle boot"),
        ([1.5], {}, "not the float"),
        ([True], {}, "not the bool"),
        (np.eye(10, dtype=int), {}, "not the list"),
        ([1], {"noise": np.zeros((1, 3))}, r"shape \(1, 64\)"),
        ([1], {"noise": np.zeros((1, 64), int)}, "floats"),
        ([1], {"noise": np.full((1, 64), np.nan)}, "finite"),
        ([1], {"noise": np.zeros((1, 64)), "seed": 0}, "not both"),
        ([1], {"seed": -1}, "from 0 to"),
    ],
)
def test_bad_requests_are_named(runtime, conditions, options, message):
    with pytest.raises(zoo.InputError, match=message):
        load("projection-fashion", runtime).generate(conditions, **options)


def test_in_a_grid_a_row_shares_its_noise_and_a_column_its_label():
    model = load("projection-mnist", "tflite")
    noise = np.random.RandomState(4).randn(8, 64)
    tile = pictures.grid(model, seed=4)[2 * 30 :, 7 * 30 :][:28, :28]
    np.testing.assert_array_equal(tile, model.generate([7], noise=noise[2:3])[0])


def test_an_app_needs_only_litert_and_the_card():
    folders = [ROOT / "exports" / name for name in zoo.list_presets()]
    assert sorted(folders) == sorted((ROOT / "exports").iterdir())
    findings = json.loads(python(ROOT / "tests" / "app_from_card.py", *folders).stdout)
    for folder, found in zip(folders, findings, strict=True):
        assert found["error"] <= found["tolerance"] < found["error_with_no_condition"], folder
