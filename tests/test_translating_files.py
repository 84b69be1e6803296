"""`zoo generate` and `zoo grid`, for models that take pictures."""

import tracemalloc

import numpy as np
import pytest
from conftest import contents
from PIL import Image

import zoo


@pytest.fixture(scope="module")
def lite():
    return zoo.load("pix2pix-facades", "tflite")


def put(root, names, pictures):
    for name, pixels in zip(names, pictures, strict=False):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(root / name, "PNG")
    return root


def test_a_folder_gives_a_folder_under_the_same_names(command, lite, tmp_path):
    maps = lite.condition.examples()[:4]
    put(tmp_path / "in", ["a.jpg", "a.png", "b.c.png", "street/b.png"], maps)
    (tmp_path / "in" / "plan.pdf").write_text("junk")
    status, _, said = command(
        "generate", "pix2pix-facades", tmp_path / "in", "--out", tmp_path / "o"
    )
    assert status == 0 and "plan.pdf" in said and "4/4" in said
    names = ["a (1).png", "a (2).png", "b.c.png", "street/b.png"]
    assert sorted(path.as_posix() for path in contents(tmp_path / "o")) == names
    made = [Image.open(tmp_path / "o" / name) for name in names]
    np.testing.assert_array_equal(made, lite.generate(maps, seed=0))


def test_generate_holds_little_beside_its_output(lite, monkeypatch):
    def darkened(inputs):
        return inputs["source"] * inputs["noise"][:, :1, None, None]

    monkeypatch.setattr(lite, "run_generator", darkened)
    white = [np.full((256, 256, 3), 255, np.uint8)] * 200
    noise = np.linspace(0, 1, 200)[:, None].repeat(lite.noise_dim, axis=1)
    tracemalloc.start()
    images = lite.generate(white, noise=noise)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < images.nbytes + 30e6
    np.testing.assert_allclose(images[:, 0, 0, 0], 127.5 + 127.5 * noise[:, 0], atol=0.51)


def test_each_output_has_its_inputs_size(command, lite, tmp_path):
    whole = lite.condition.examples()[0]
    put(tmp_path / "in", ["a.png", "b.png"], [whole[:50, :90], whole])
    words = ["generate", "pix2pix-facades", tmp_path / "in", "--out"]
    assert command(*words, tmp_path / "out")[0] == 0
    sizes = [Image.open(path).size for path in sorted((tmp_path / "out").iterdir())]
    assert sizes == [(90, 50), (256, 256)]
    assert "do not fit one file" in command(*words, tmp_path / "x.npz")[2]
    assert "--size 90x50" in command(*words, tmp_path / "x", "--runtime", "tflite")[2]


@pytest.mark.parametrize(("given", "out"), [(".", "."), ("a.png", "a.png"), ("a.png", ".")])
def test_an_input_is_never_overwritten(command, lite, tmp_path, given, out):
    before = contents(put(tmp_path, ["a.png"], lite.condition.examples()))
    status, _, said = command(
        "generate", "pix2pix-facades", tmp_path / given, "--out", tmp_path / out
    )
    assert status == 2 and "would overwrite the input" in said and contents(tmp_path) == before


def test_a_grid_shows_input_outputs_and_target(command, lite, tmp_path):
    source, target = lite.condition.examples()[:2]
    put(tmp_path / "data", ["input/1.png", "target/1.png"], [source, target])
    words = ["--data", tmp_path / "data", "--out", tmp_path / "grid.png"]
    assert command("grid", "pix2pix-facades", *words)[0] == 0
    grid = np.asarray(Image.open(tmp_path / "grid.png"))
    rows = [grid[top : top + 256] for top in range(0, len(grid), 258)]
    np.testing.assert_array_equal(rows, [source, *lite.generate([source] * 3, seed=0), target])


def test_spade_reads_a_map_as_the_facade_database_stores_it():
    """There, a palette's entry 1 is the background, and entry 3 a window."""
    original = Image.fromarray(np.uint8([[1, 2, 3]]))
    original.putpalette(bytes.fromhex("000000 0000aa 0000ff 0055ff"))
    condition = zoo.load("spade-facades", "tflite").condition
    labels = condition.encode([original])["label_map"][0, 0, ::127]
    assert [condition.legend.names[label] for label in labels] == ["background", "facade", "window"]


def test_earlier_results_are_replaced_but_real_photos_are_not(command, lite, tmp_path):
    put(tmp_path, ["maps/1.png", "photos/1.png"], lite.condition.examples())
    words, before = ["generate", "pix2pix-facades", tmp_path / "maps", "--out"], contents(tmp_path)
    assert "did not make" in command(*words, tmp_path / "photos")[2]
    assert contents(tmp_path) == before
    assert [command(*words, tmp_path / "made")[0] for _ in range(2)] == [0, 0]
