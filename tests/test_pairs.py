"""Pairs of pictures, from each layout."""

import numpy as np
import pytest
from conftest import SHARED, contents, needs_shared, python
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from zoo import InputError
from zoo.conditions.image import ImageCondition
from zoo.data import load_data
from zoo.imaging import drawings


def put(root, files, size=(20, 20)):
    """Each file is an image of one grey level, by which a test can tell it."""
    for name, level in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", size, level).save(root / name, "PNG")
    return root


def read(folder, size=None, split=None, **settings):
    """The targets and their inputs."""
    data = load_data(folder, size, split, condition="image", settings=settings)
    return data.batch(np.arange(len(data)))


def levels(folder, **options):
    targets, inputs = read(folder, **options)
    return list(zip(inputs[:, 0, 0, 0].tolist(), targets[:, 0, 0, 0].tolist(), strict=True))


def drawing_and_photo(seed, shape=(32, 32, 3)):
    drawing = np.full(shape, 200, np.uint8)
    drawing[4 + seed : 20, 8:24] = 30
    return drawing, np.random.RandomState(seed).randint(0, 256, shape, np.uint8)


@pytest.mark.parametrize("side", ["left", "right"])
def test_side_by_side_the_drawing_is_the_input(tmp_path, capsys, side):
    pairs = [drawing_and_photo(seed) for seed in range(3)]
    for i, pair in enumerate(pairs):
        Image.fromarray(np.hstack(pair[:: 1 if side == "left" else -1])).save(tmp_path / f"{i}.png")
    inputs, targets = map(np.stack, zip(*pairs, strict=True))
    np.testing.assert_array_equal(read(tmp_path), (targets, inputs))
    assert f"The input is the {side} half" in capsys.readouterr().err
    np.testing.assert_array_equal(read(tmp_path, target=side), (inputs, targets))
    np.testing.assert_array_equal(read(tmp_path, input=side.upper()), (targets, inputs))


def test_single_pictures_are_not_cut_in_two(tmp_path):
    Image.fromarray(drawing_and_photo(0)[1]).resize((300, 200)).save(tmp_path / "a.png")
    with pytest.raises(InputError, match="do not look like two pictures side by side"):
        read(tmp_path)


@needs_shared
def test_the_facades_set_has_its_inputs_on_the_right():
    targets, inputs = read(SHARED / "facades", split="val[:4]")
    whole = np.asarray(Image.open(SHARED / "facades" / "val" / "1.jpg"))
    np.testing.assert_array_equal(np.hstack([targets[0], inputs[0]]), whole)


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("A", "B"),
        ("trainA", "trainB"),
        ("Sketches", "Photos"),
        ("masks", "images"),
        ("Input", "gt"),
        ("train/edges", "train/real"),
        ("archive/labels/train", "archive/images/train"),
    ],
)
def test_the_folders_names_tell_input_from_target(tmp_path, source, target):
    put(tmp_path, {f"{source}/1.png": 1, f"{source}/2.png": 2})
    put(tmp_path, {f"{target}/2.png": 20, f"{target}/1.jpg": 10})
    assert levels(tmp_path, split="train" if "train" in source else None) == [(1, 10), (2, 20)]


def test_folders_whose_names_say_nothing_need_a_setting(tmp_path):
    put(tmp_path, {"day/1.png": 1, "night/1.png": 2})
    with pytest.raises(InputError, match="day, night. Say which is which, with --set input=NAME"):
        read(tmp_path)
    assert levels(tmp_path, input="Night") == [(2, 1)]
    with pytest.raises(InputError, match="Unknown input 'dusk'. Choose from: day, night"):
        read(tmp_path, input="dusk")
    put(tmp_path, {"dusk/1.png": 3})
    assert levels(tmp_path, input="dusk", target="day") == [(3, 1)]


def test_a_jpeg_beside_a_png_of_the_same_stem(tmp_path):
    put(tmp_path, {"1.jpg": 10, "1.png": 1, "2.JPEG": 20, "2.png": 2})
    assert levels(tmp_path) == [(1, 10), (2, 20)]


def test_orphans_twins_and_mismatches_are_named_and_shift_no_pair(tmp_path, capsys):
    put(tmp_path / "input", {"a.png": 1, "lone.png": 2, "twin.png": 3, "wide.png": 4, "z.png": 5})
    put(tmp_path / "target", {"A.jpg": 10, "other.jpg": 9, "twin.jpg": 9, "twin.png": 9})
    put(tmp_path / "target", {"z.jpg": 50, "cut.png": 9})
    put(tmp_path / "target", {"wide.png": 9}, size=(40, 20))
    (tmp_path / "input" / "cut.png").write_bytes(b"junk")
    assert levels(tmp_path) == [(1, 10), (5, 50)]
    said = capsys.readouterr().err
    assert "no partner of the same stem (2): target/other.jpg, input/lone.png." in said
    assert "twice in one folder (3): target/twin.jpg, target/twin.png, input/twin.png." in said
    assert "1 mismatched pair: wide.png (input 20x20, target 40x20)." in said
    assert "1 unreadable file: cut.png." in said


def test_a_split_can_be_a_slice(tmp_path):
    for i in range(5):
        put(tmp_path, {f"a/{i}.png": i, f"b/{i}.png": 10 * i})
    assert levels(tmp_path, split="[:-3]") == [(0, 0), (1, 10)]
    assert levels(tmp_path, split="[-1:]") == [(4, 40)]


def test_a_rotated_phone_photo_lines_up_with_its_upright_mask(tmp_path):
    upright = np.zeros((48, 32), np.uint8)
    upright[:16, :8] = 255
    exif = Image.Exif()
    exif[0x0112] = 6
    for folder in ("photos", "masks"):
        (tmp_path / folder).mkdir()
    Image.fromarray(np.rot90(upright)).save(tmp_path / "photos" / "1.jpg", exif=exif, quality=95)
    Image.fromarray(upright).save(tmp_path / "masks" / "1.png")
    targets, inputs = read(tmp_path)
    np.testing.assert_array_equal(inputs[0, ..., 0], upright)
    np.testing.assert_array_equal(targets > 127, inputs > 127)


@pytest.mark.parametrize(
    ("paper", "ink", "seen"),
    [
        ((0, 0, 0, 0), "black", (255, 0)),
        ((9, 200, 9, 0), "white", (255, 0)),
        ("white", "black", (255, 0)),
        ("black", "white", (0, 255)),
    ],
)
@given(side=st.integers(65, 700), at=st.floats(0.1, 0.9))
def test_a_line_of_one_pixel_survives_any_shrinking(paper, ink, seen, side, at):
    sketch = Image.new("RGBA", (side, side), paper)
    ImageDraw.Draw(sketch).line([(int(at * side), 0), (int(at * side), side)], ink)
    small = drawings.fit(sketch, (64, 64, 1))[..., 0]
    assert set(np.unique(small)) == set(seen) and (small[:, 0] == seen[0]).all()
    (columns,) = np.nonzero((small == seen[1]).all(0))
    assert len(columns) == 1 and abs(columns[0] - at * 64) < 2


def test_a_photo_is_shrunk_by_averaging():
    photo = Image.fromarray(np.random.RandomState(0).randint(0, 256, (256, 256), np.uint8))
    assert drawings.fit(photo, (32, 32, 1)).mean() == pytest.approx(127.5, abs=2)


def test_preview_and_back(command, tmp_path):
    drawing, photo = drawing_and_photo(0)
    for folder, pixels in {"sketch": drawing[..., 0], "photo": photo}.items():
        (tmp_path / "data" / folder).mkdir(parents=True)
        Image.fromarray(pixels).save(tmp_path / "data" / folder / "1.png")
    for out in ("a.npz", "a.png"):
        words = ["--data", tmp_path / "data", "--out", tmp_path / out]
        assert command("preview", "pix2pix", *words)[0] == 0
    np.testing.assert_array_equal(Image.open(tmp_path / "a.png"), np.hstack([drawing, photo]))
    targets, inputs = read(tmp_path / "a.npz")
    np.testing.assert_array_equal(targets, [photo])
    np.testing.assert_array_equal(inputs, [drawing[..., :1]])


def test_arrays_that_do_not_pair_up(tmp_path):
    images = np.zeros((3, 16, 16), np.uint8)
    np.savez(tmp_path / "x.npz", images=images, conditions=images[:2])
    with pytest.raises(InputError, match="must agree in count and size"):
        read(tmp_path / "x.npz")


TFDS = """
import numpy as np
import tensorflow_datasets as tfds
from zoo.data import load_data

class MadeUpPairs(tfds.core.GeneratorBasedBuilder):
    VERSION = "1.0.0"

    def _info(self):
        Image = tfds.features.Image
        features = {"image": Image(), "segmentation_mask": Image(shape=(None, None, 1))}
        return tfds.core.DatasetInfo(builder=self, features=tfds.features.FeaturesDict(features))

    def _split_generators(self, manager):
        return {"train": self._generate_examples()}

    def _generate_examples(self):
        for i in range(3):
            mask = np.full((20 + i, 30, 1), i, np.uint8)
            yield i, {"image": 10 * mask.repeat(3, 2), "segmentation_mask": mask}

for kind in ("image", "label_map"):
    targets, inputs = load_data("tfds:made_up_pairs", 16, condition=kind).batch(np.arange(3))
    print(sorted((int(x.max()), int(y.max())) for x, y in zip(inputs, targets)), inputs.shape)
"""


def test_tfds(tmp_path):
    (tmp_path / "made_up.py").write_text(TFDS)
    result = python(tmp_path / "made_up.py", env={"TFDS_DATA_DIR": str(tmp_path / "tfds")})
    assert result.stdout.splitlines()[-2:] == [
        "[(0, 0), (1, 10), (2, 20)] (3, 16, 16, 1)",
        "[(0, 0), (1, 10), (2, 20)] (3, 16, 16)",
    ]


def test_one_odd_file_does_not_decide_the_size(tmp_path):
    for i, side in enumerate([40, 40, 16, 40, 40]):
        put(tmp_path, {f"a/{i}.png": 1, f"b/{i}.png": 2}, (side, side))
    assert read(tmp_path)[0].shape == (5, 40, 40, 1)


def test_a_sketch_survives_as_a_target_too(tmp_path):
    put(tmp_path, {"input/1.png": 9, "target/1.png": 255}, (512, 512))
    sketch = Image.open(tmp_path / "target" / "1.png")
    ImageDraw.Draw(sketch).line([(99, 0), (99, 512)], 0)
    sketch.save(tmp_path / "target" / "1.png")
    assert read(tmp_path, 32)[0].min() == 0


def test_a_folder_called_images_may_be_either_side(tmp_path):
    with pytest.raises(InputError, match="Say which is which"):
        read(put(tmp_path, {"images/1.png": 1, "ground_truth/1.png": 2}))


def test_a_models_habits_hold_only_where_they_fit(tmp_path):
    like = {"condition": ImageCondition(sides=(16, 16), channels=1), "habits": {"input": "right"}}
    halves = np.uint8([1, 200]).repeat(16)[None].repeat(16, 0)
    for folder, pixels in {"both": halves, "lone": drawing_and_photo(0)[1]}.items():
        (tmp_path / folder).mkdir()
        Image.fromarray(pixels).save(tmp_path / folder / "1.png")
    assert load_data(tmp_path / "both", **like).batch(np.arange(1))[1].min() == 200
    with pytest.raises(InputError, match="do not look like two"):
        load_data(tmp_path / "lone", **like)
    put(tmp_path / "two", {"a/1.png": 1, "b/1.png": 2})
    assert load_data(tmp_path / "two", **like).batch(np.arange(1))[1].max() == 1


@pytest.mark.parametrize("out", ["1.png", "preview.png"])
def test_a_preview_neither_replaces_nor_joins_the_pairs(command, tmp_path, out):
    before = contents(put(tmp_path, {"1.jpg": 10, "1.png": 1}))
    status, _, said = command("preview", "pix2pix", "--data", tmp_path, "--out", tmp_path / out)
    assert status == 2 and "would change the data" in said and contents(tmp_path) == before
