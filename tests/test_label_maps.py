"""Label maps, and the files that list their classes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from zoo import InputError
from zoo.conditions.label_map import LabelMapCondition
from zoo.conditions.legend import Legend
from zoo.data import legend_file, load_data

NAMES, COLOURS = ["sky", "shop front", "tree"], ["#0000ff", "#aa5500", "#00c800"]
RGB = np.array([[0, 0, 255], [170, 85, 0], [0, 200, 0]], np.uint8)
MAP = np.repeat(np.arange(16)[None] // 6, 16, axis=0).astype(np.uint8)
CONDITION = LabelMapCondition(sides=(16, 16), legend=Legend.of(NAMES, None, COLOURS))


def with_palette(indices, palette):
    image = Image.fromarray(indices)
    image.putpalette(np.asarray(palette, np.uint8).tobytes())
    return image


def encoded(picture):
    return CONDITION.encode([picture])["label_map"][0]


FORMS = {
    "grey": Image.fromarray(MAP),
    "16 bits": Image.fromarray(MAP.astype(np.uint16)),
    "grey saved as colour": Image.fromarray(MAP).convert("RGB"),
    "colour": Image.fromarray(RGB[MAP]),
    "colour with alpha": Image.fromarray(RGB[MAP]).convert("RGBA"),
    "palette": with_palette(MAP, RGB),
    "palette that an editor renumbered": with_palette(2 - MAP, RGB[::-1]),
    "palette of other colours": with_palette(MAP, [[9, 1, 1], [1, 9, 1], [1, 1, 9]]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_map_gives_the_same_labels(tmp_path, form):
    FORMS[form].save(tmp_path / "map.png")
    for picture in (tmp_path / "map.png", FORMS[form]):
        np.testing.assert_array_equal(encoded(picture), MAP)


def test_arrays_of_classes_or_colours():
    for array in (MAP, MAP.astype(np.int64), MAP[..., None], RGB[MAP]):
        np.testing.assert_array_equal(encoded(array), MAP)
    assert CONDITION.encode(np.stack([MAP] * 2))["label_map"].shape == (2, 16, 16)


@given(st.integers(1, 99), st.integers(1, 99))
def test_resizing_makes_up_no_class(height, width):
    stripes = 2 * np.random.RandomState(0).randint(0, 2, (height, width))
    assert encoded(stripes).shape == (16, 16) and 1 not in encoded(stripes)


@pytest.mark.parametrize(
    ("picture", "message"),
    [
        (MAP + 1, "Unknown class 3 in the map. The classes are: 0 sky, 1 shop front, 2 tree"),
        (MAP.astype(int) - 1, "Unknown class -1"),
        (MAP.astype(int) + 256, "Unknown class 256, 257, 258"),
        (RGB[MAP] + np.uint8([1, 0, 0]) * (MAP == 1)[..., None], "Unknown colour #ab5500.*#aa5500"),
        (MAP / 2, "must be integers"),
    ],
)
def test_an_unknown_class_or_colour_is_named(picture, message):
    with pytest.raises(InputError, match=message):
        encoded(picture)


def test_a_jpeg_map_gets_its_cause(tmp_path):
    FORMS["colour"].save(tmp_path / "map.jpg")
    with pytest.raises(InputError, match="map.jpg: Unknown colour.*save maps as PNG"):
        encoded(tmp_path / "map.jpg")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("classes.txt", "sky #0000ff\nshop front #aa5500\ntree #00c800\n"),
        (
            "classes.txt",
            "\ufeffMy classes\r\n\r\n#0000FF sky\r\n#AA5500 shop front\r\n#00C800 tree",
        ),
        ("label_colors.txt", "0 0 255\tsky\n170 85 0\tshop front\n0 200 0\ttree\n"),
        ("labelmap.txt", "# label:rgb\nsky:0,0,255::\nshop front:170,85,0::\ntree:0,200,0::\n"),
        ("class_dict.csv", "name,r,g,b\nsky,0,0,255\nshop front, 170, 85, 0\n,,,\ntree,0,200,0\n"),
        ("Legend.CSV", 'id;name;hex\n0;sky;#0000ff\n1;"shop front";#aa5500\n2;tree;#00c800\n'),
        (
            "classes.csv",
            "b,g,r,class,note\n255,0,0.0,sky,x\n0,85,170,shop front,\n0,200,0,tree,7\n",
        ),
        ("classes.txt", "sky 0 #0000ff\nshop front 1 #aa5500\ntree 2 #00c800"),
        ("classes.json", '{"sky": [0, 0, 255], "shop front": "#aa5500", "tree": [0, 200, 0]}'),
    ],
)
def test_legends_as_people_write_them(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    lines = legend_file.read(legend_file.find(tmp_path))
    assert [(line.name, line.colour) for line in lines] == list(zip(NAMES, COLOURS, strict=True))


def folder_of(root, picture, legend=None):
    for folder, image in {"labels": picture, "images": Image.new("RGB", picture.size)}.items():
        (root / folder).mkdir()
        image.save(root / folder / "1.png")
    if legend:
        (root / "classes.txt").write_text(legend)
    return root


@pytest.mark.parametrize(
    ("picture", "legend", "names"),
    [
        (FORMS["grey"], None, ["0", "1", "2"]),
        (FORMS["palette"], "sky\nshop front\n\ntree\n", NAMES),
        (Image.fromarray(MAP + 1), "1 sky\n2 shop front\n3 tree", NAMES),
        (Image.fromarray(np.uint8([0, 128, 255])[MAP]), None, ["0", "128", "255"]),
        (FORMS["colour"], "sky #0000ff\nshop front #aa5500\ntree #00c800", NAMES),
    ],
)
def test_a_folders_maps_are_read_in_training_as_when_generating(tmp_path, picture, legend, names):
    data = load_data(folder_of(tmp_path, picture, legend), condition="label_map")
    assert list(data.condition.legend.names) == names
    np.testing.assert_array_equal(data.batch(np.arange(1))[1], [MAP])
    stored = LabelMapCondition.from_card(data.condition.card())
    np.testing.assert_array_equal(stored.encode([picture])["label_map"], [MAP])
    np.testing.assert_array_equal(stored.encode(stored.examples())["label_map"], [MAP])


@pytest.mark.parametrize(
    ("picture", "legend", "message"),
    [
        (FORMS["colour"], None, "put a classes.txt beside the folders"),
        (FORMS["grey"], "sky\ntree", "1.png: Unknown class 2"),
        (FORMS["colour"], "sky #0000ff\nshop\ntree #00c800", "have a colour, but not shop"),
        (FORMS["colour"], "sky #0000ff\nsea #0000ff", "a colour of its own"),
        (FORMS["colour"], "sky 0 0 256", "from 0 to 255"),
        (FORMS["colour"], "name,r,g,b\nsky,n/a,0,9\nsea,0,0,1", "line 2: the red .* not 'n/a'"),
    ],
)
def test_a_legend_that_does_not_fit_is_named(tmp_path, picture, legend, message):
    with pytest.raises(InputError, match=message):
        load_data(folder_of(tmp_path, picture, legend), condition="label_map")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("classes.txt", "sky 255\nroad 0"),
        ("classes.json", '{"sky": 255, "road": 0}'),
        ("classes.json", '{"255": "sky", "0": "road"}'),
        ("classes.json", '{"sky": {"id": 255, "trainId": 5}, "road": {"id": 0}}'),
        ("classes.json", '{"classes": [{"name": "sky", "id": 255}, {"id": 0, "name": "road"}]}'),
    ],
)
def test_a_legends_numbers_are_kept(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert legend_file.read(tmp_path / name) == [("sky", 255, None), ("road", 0, None)]


@pytest.mark.parametrize("text", ["zone 1\nzone 2", "wall\nnumber\nlabel\nsky", "sky,wall,tree"])
def test_names_stay_names(tmp_path, text):
    (tmp_path / "classes.txt").write_text(text)
    found = [line.name for line in legend_file.read(tmp_path / "classes.txt")]
    assert found == text.replace(",", "\n").splitlines()


@pytest.mark.parametrize("white", [1, 255])
def test_a_mask_of_one_bit_is_the_same_mask(white):
    condition = LabelMapCondition(sides=(16, 16), legend=Legend.of("ab", [0, white]))
    found = condition.encode([Image.fromarray(MAP > 0)])["label_map"]
    np.testing.assert_array_equal(found, [MAP > 0])


def test_black_on_clear_is_no_map():
    with pytest.raises(InputError, match="black on clear"):
        encoded(np.dstack([0 * RGB[MAP], 255 * (MAP > 0).astype(np.uint8)]))


def test_an_npz_file_may_hold_any_integers_and_the_names(tmp_path):
    np.savez(tmp_path / "x.npz", images=[MAP], conditions=[MAP.astype(int)], class_names=NAMES)
    data = load_data(tmp_path / "x.npz", condition="label_map")
    assert list(data.condition.legend.names) == NAMES
    np.testing.assert_array_equal(data.batch(np.arange(1))[1], [MAP])
