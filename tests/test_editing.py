"""Walks, directions, projection and topping up, on the presets."""

import functools
import shlex
import tempfile
import tracemalloc

import numpy as np
import pytest
from conftest import contents
from PIL import Image

import zoo
from zoo.conditions import ClassCondition
from zoo.data import load_data
from zoo.editing import Editor

load = functools.cache(zoo.load)


class Linear(Editor):
    """Its pixels are a known function of the noise."""

    noise_dim, image_shape = 4, (16, 16, 1)
    axes = np.linalg.qr(np.random.RandomState(0).randn(4, 4)).Q.T

    def __init__(self, *names):
        self.condition, self.noises = ClassCondition(names or ("a",)), []

    def run_generator(self, inputs):
        self.noises = inputs["noise"]
        quarters = inputs["noise"] @ self.axes.T * [0.05, 0.2, 0, 0.1]
        return (quarters.repeat(64, 1) + inputs["label"][:, None] / 20).reshape(-1, 16, 16, 1)


def test_directions_are_the_strongest_axes_in_order():
    found = Linear().directions(3)
    np.testing.assert_allclose(np.abs(found @ Linear.axes[[1, 3, 0]].T), np.eye(3), atol=0.02)


def test_a_sweep_moves_along_its_direction_alone():
    rows = Linear().sweep("a", Linear.axes[[1, 2]], frames=5).astype(int)
    assert rows.shape == (2, 5, 16, 16, 1) and np.ptp(rows[1], axis=0).max() <= 1
    assert np.diff(rows[0, :, 5, 0, 0]) == pytest.approx([1.5 * 0.2 * 127.5] * 4, abs=1)


def test_noise_keeps_its_length_on_a_walk():
    (model := Linear()).walk("a", seeds=[1, 2], frames=4)
    lengths = np.linalg.norm(model.noises, axis=1)
    np.testing.assert_allclose(lengths, np.linspace(lengths[0], lengths[4], 5), rtol=1e-5)


def test_a_walk_between_classes_takes_small_steps():
    frames = load("projection-mnist").walk([3, 8], frames=16).astype(int)
    steps = np.abs(np.diff(frames, axis=0)).mean((1, 2, 3))
    assert 0 < steps.min() <= steps.max() < np.abs(frames[0] - frames[-1]).mean() / 4


def test_a_redrawn_picture_has_the_new_class_and_the_old_style():
    model = load("projection-mnist")
    threes, eights = (model.generate([digit] * 12, seed=2) for digit in (3, 8))
    gaps = np.abs(model.redraw(threes, 3, to=8)[:, None] - eights.astype(int)).mean((2, 3, 4))
    assert np.mean(gaps.argmin(1) == np.arange(12)) >= 0.75
    assert model.redraw(threes[0], 3, to=range(10)).shape == (10, 28, 28, 1)


@pytest.mark.parametrize(
    ("runtime", "job", "arguments", "message"),
    [
        ("tflite", "walk", ([1, 2],), "only whole classes"),
        ("tflite", "project", (np.zeros((1, 28, 28, 1), np.uint8), 1), "Keras"),
        ("keras", "walk", (1,), "several conditions, several seeds"),
        ("keras", "walk", ([1, 2], [1, 2, 3]), "2 and 3"),
        ("keras", "walk", (1, [1, -2]), "A seed is"),
        ("keras", "walk", ([1, 2], 0, 10**6), "frames"),
        ("keras", "directions", (65,), "from 1 to 64"),
        ("keras", "sweep", (1, np.zeros(3)), r"\(N, 64\)"),
        ("keras", "project", (np.zeros((3, 28, 28), np.uint8), [1, 2]), "3 images and 2"),
        ("keras", "project", (np.zeros((1, 28, 28, 1)), 1), "uint8"),
        ("keras", "project", ("nowhere.png", 1), "no file"),
    ],
)
def test_bad_edits_are_named(runtime, job, arguments, message):
    with pytest.raises(zoo.InputError, match=message):
        getattr(load("projection-mnist", runtime), job)(*arguments)


def test_an_edit_of_codes_keeps_those_that_it_does_not_name():
    codes = load("infogan-mnist", "tflite").condition
    before = codes.encode(codes.parse(["seven", "slant=1"]))
    for to, whole in {"three": "three,slant=1", "width=-1": "seven,width=-1,slant=1"}.items():
        after = codes.changed(before, codes.parse([to]))
        np.testing.assert_array_equal(after["codes"], codes.encode(whole)["codes"])


def test_the_commands(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    seven = load("cgan-mnist").generate([7], seed=3)[0, ..., 0]
    Image.fromarray(seven).resize((280, 280)).convert("RGB").save("seven.png")
    for line in (
        "walk cgan-mnist 1 2 3 --frames 4 --out walk.png",
        "walk cgan-mnist 7 --seed 1 --seed 2 --frames 4 --out walk.gif",
        "directions cgan-mnist 7 --count 2 --out directions.npz",
        "edit cgan-mnist seven.png --is 7 --to 7 --to 1 --direction 2=3 --out edits.npz",
    ):
        assert command(*shlex.split(line))[0] == 0
    assert Image.open("walk.png").size == (5 * 30 - 2, 2 * 30 - 2)
    assert Image.open("walk.gif").n_frames == 8
    assert len(np.load("directions.npz")["images"]) == 14
    gaps = np.abs(np.load("edits.npz")["images"][..., 0] - seven.astype(int)).mean((1, 2))
    assert gaps[1] == gaps[2] < 6 and min(gaps[3:]) > 2 * gaps[1]

    before = contents(tmp_path)
    for line, message in {
        "edit cgan-mnist seven.png --is 7 --out seven.png": "overwrite the input",
        "edit cgan-mnist seven.png --out walk.png": "--is",
        "edit cgan-mnist seven.png --is 7 --direction 0=1 --out walk.png": "NUMBER=AMOUNT",
        "top-up cgan-mnist --count 1 --out .": "not empty",
        "top-up cgan-mnist --count 999999 --out more": "1,000,000",
        "top-up cgan-mnist --count 1 --seed -1 --out more": "A seed",
        "top-up spade-facades --count 1 --out more": "takes a class",
    }.items():
        status, _, error = command(*shlex.split(line))
        assert status == 2 and message in error
    assert contents(tmp_path) == before and not (tmp_path / "more").exists()


def test_both_loaders_read_a_top_up(command, tmp_path):
    import keras

    assert command("top-up", "projection-fashion", "--count", 3, "--out", tmp_path)[0] == 0
    model, data = load("projection-fashion", "tflite"), load_data(tmp_path)
    wanted = model.generate(np.arange(30) // 3, seed=0)
    assert data.class_names == list(model.condition.names)
    np.testing.assert_array_equal(data.images(np.arange(30)), wanted)
    np.testing.assert_array_equal(data.labels, np.arange(30) // 3)
    options = {"image_size": (28, 28), "color_mode": "grayscale", "shuffle": False}
    theirs = keras.utils.image_dataset_from_directory(tmp_path, **options)
    images, labels = map(np.asarray, next(iter(theirs)))
    assert len(images) == 30 and "T-shirt_top" in theirs.class_names
    np.testing.assert_array_equal(images[labels == theirs.class_names.index("Bag")], wanted[24:27])


def test_any_class_name_gets_a_folder_of_its_own(tmp_path):
    names = ("../up", "..", ".hidden", "a/b", "a\\b", "Cat", "cat", "NUL", "metadata.jsonl", "猫")
    out = Linear(*names).top_up(tmp_path / "deep" / "set", 2)
    folders = {path.parent for path in tmp_path.rglob("*.png")}
    assert len({folder.name.lower() for folder in folders}) == len(names)
    assert all(folder.parent == out and folder.name[0] != "." for folder in folders)
    assert load_data(out).class_names == list(names)


def test_a_top_up_takes_no_more_memory_for_more_images(tmp_path):
    def peak(count):
        tracemalloc.start()
        Linear().top_up(tempfile.mkdtemp(dir=tmp_path), count)
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    # Twice, since a try may be the one in which Python's own table of interned names doubles.
    limit = 1.2 * peak(1600)
    assert peak(6000) < limit or peak(6000) < limit
