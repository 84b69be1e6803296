"""Folders, tables, arrays and TFDS sets."""

import csv
import io
import json
import os
import shutil
import unicodedata

import numpy as np
import pytest
from conftest import NAMES, bars, python
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from zoo import InputError, limits
from zoo.data import load_data
from zoo.data.batches import Batches
from zoo.data.table import read_table
from zoo.imaging import decoding


def put(root, files):
    """Each file is an image of one grey level, by which a test can tell it."""
    for name, level in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (20, 20), level).save(root / name, "PNG")
    return root


def seen(data):
    levels = data.images(np.arange(len(data)))[:, 0, 0, 0].tolist()
    return [
        (level, data.class_names[label]) for level, label in zip(levels, data.labels, strict=True)
    ]


def test_class_folders(tmp_path, capsys):
    put(tmp_path, {"roses/b.png": 1, "roses/a.PNG": 2, "roses/2020/c": 3, "Gänse/x.jpg": 4})
    put(tmp_path, {".git/x.png": 9, "roses/._a.png": 9, "__MACOSX/a.png": 9, "run/grid.png": 9})
    put(tmp_path, {"loose.png": 9})
    for name in ("roses/Thumbs.db", "roses/notes.txt", "roses/broken.jpg", "run/run.json"):
        (tmp_path / name).write_bytes(b"junk")
    whole = (tmp_path / "roses/b.png").read_bytes()
    (tmp_path / "roses/cut.png").write_bytes(whole[: len(whole) // 2 + 5])
    (tmp_path / "empty").mkdir()
    for _ in ("decoded", "cached"):
        data = load_data(tmp_path)
        assert seen(data) == [(4, "Gänse"), (3, "roses"), (2, "roses"), (1, "roses")]
        assert data.class_names == ["Gänse", "roses"] and data.image_shape == (20, 20, 1)
        assert capsys.readouterr().err.splitlines() == [
            "Left out images outside any class folder (1): loose.png.",
            "Left out 2 unreadable files: roses/broken.jpg, roses/cut.png.",
            "Classes with no images (1): empty.",
        ]


def test_numbered_folders_are_in_numeric_order(tmp_path):
    data = load_data(put(tmp_path, {f"{n}/a.png": n for n in range(12)}))
    assert data.class_names == [str(n) for n in range(12)]


def test_a_wrapping_folder_is_no_class_but_icon_and_train_are(tmp_path):
    put(tmp_path / "unzipped" / "photos", {"icon/a.png": 1, "train/a.png": 2})
    assert seen(load_data(tmp_path)) == [(1, "icon"), (2, "train")]


def test_split_folders_are_not_taken_for_classes(tmp_path):
    put(tmp_path, {"train/cat/a.png": 1, "train/dog/a.png": 2, "test/cat/a.png": 3, "x/a.png": 4})
    with pytest.raises(InputError, match="--split"):
        load_data(tmp_path)
    assert seen(load_data(tmp_path, split="train")) == [(1, "cat"), (2, "dog")]


CLEAN = "file_name,label\na.png,rose\nsub/b.png,Gänse\né.png,rose\n"
WANTED = [(1, "rose"), (2, "Gänse"), (3, "rose")]


@pytest.fixture
def photos(tmp_path):
    return put(tmp_path, {"a.png": 1, "sub/b.png": 2, unicodedata.normalize("NFD", "é.png"): 3})


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("file_name,label", "File Name,LABEL"),
        CLEAN.replace("é.png,rose", "É.PNG,Rose"),
        CLEAN.replace("sub/", ".\\sub\\"),
        CLEAN.replace("\n", "\n,\n\n"),
        CLEAN.replace("\n", ",,\n"),
        "My flowers, 2026\n\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN + CLEAN,
        CLEAN.replace("é.png,rose", "é.png,ｒｏｓｅ\u200b"),
        CLEAN + "x.png,#N/A\ny.png,NaN\nz\0.png,rose\n",
    ],
)
def test_a_table_as_people_save_it(photos, text):
    (photos / "Metadata.CSV").write_bytes(text.encode())
    assert seen(load_data(photos)) == WANTED


@given(
    st.lists(st.text('ab ,;"\té写', min_size=1).filter(str.strip), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
)
def test_any_label_survives_a_spreadsheet(tmp_path_factory, labels, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(
        [("label", "file_name"), *((x, "f") for x in labels)]
    )
    path = tmp_path_factory.mktemp("table") / "metadata.csv"
    path.write_bytes(text.getvalue().encode())
    assert [row.label for row in read_table(path, None)] == [label.strip() for label in labels]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.encode("cp1252"), "not UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (b"a.png,rose\n", "no header"),
        (b"file_name,captions\na.png,a rose\n", "column named label"),
        (b"file_name,label\na.png,rose, red\n", "line 2: there are more cells"),
        (b'file_name,label\na.png,"rose\nsub/b.png,tulip\n', "quote"),
        (b'file_name,label,note\na.png,rose,"blurry\nsub/b.png,tulip,\n', "quote"),
        (b"file_name,label\na.png,rose\na.png,tulip\n", "line 3: a.png has another label"),
        (b"file_name,label\n../a.png,rose\n", "outside"),
        (b"file_name,label,class_name\na.png,1,rose\nsub/b.png,1,tulip\n", "several names"),
    ],
)
def test_an_ambiguous_table_is_refused(photos, content, message):
    (photos / "metadata.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_data(photos)


def test_numbers_as_a_spreadsheet_writes_them(photos):
    text = "file_name;label\na.png;1\xa0000\nsub/b.png;2,0\né.png;1.000E+03\n"
    (photos / "metadata.csv").write_bytes(text.encode())
    data = load_data(photos)
    assert data.class_names == ["2", "1000"] and data.labels.tolist() == [1, 0, 1]


def test_jsonl_with_names_splits_and_gaps(photos, capsys):
    rows = [
        {"file_name": "a.png", "label": 10, "class_name": "aster", "split": "train"},
        {"file_name": "sub/b.png", "label": 9.0, "class_name": "rose", "split": "test"},
        {"file_name": "gone.png", "label": 10, "captions": ["a lost one"], "split": "train"},
        {"file_name": "é.png", "label": None},
    ]
    (photos / "metadata.jsonl").write_text("\n\n".join(map(json.dumps, rows)))
    data = load_data(photos)
    assert data.class_names == ["rose", "aster"] and data.labels.tolist() == [1, 0]
    notes = capsys.readouterr().err
    assert "1 missing file: gone.png" in notes and "line 7" in notes
    assert seen(load_data(photos, split="Train")) == [(1, "aster")]
    with pytest.raises(InputError, match="Choose from: test, train"):
        load_data(photos, split="dev")


def test_files_are_decoded_once_until_one_changes(tmp_path, monkeypatch):
    root, decoded, decode = (
        put(tmp_path / "data", {"a/1.png": 10, "b/1.png": 20}),
        [],
        decoding.decode,
    )
    monkeypatch.setattr(decoding, "decode", lambda *given: decoded.append(given) or decode(*given))
    first = load_data(root)
    assert (
        load_data(root, size=20, channels=1).fingerprint == first.fingerprint and len(decoded) == 2
    )
    assert load_data(shutil.copytree(root, tmp_path / "moved")).fingerprint == first.fingerprint
    put(root, {"a/1.png": 11})
    os.utime(root / "a/1.png", (1, 1))
    changed = load_data(root)
    assert seen(changed)[0] == (11, "a") and changed.fingerprint != first.fingerprint


def test_several_sources_are_joined_by_class_name(tmp_path):
    pixels = np.full((2, 20, 20), 7, np.uint8)
    np.savez(tmp_path / "x.npz", images=pixels, labels=[1, 0], class_names=["dog", "cat"])
    data = load_data([put(tmp_path / "f", {"cat/a.png": 1}), tmp_path / "x.npz"])
    assert seen(data) == [(1, "cat"), (7, "cat"), (7, "dog")]


GOOD = {"images": np.zeros((2, 16, 16), np.uint8), "labels": [0, 1]}


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"x": [1]}, "needs images and labels, but holds: x"),
        (GOOD | {"images": np.zeros((2, 16, 16))}, "not float64"),
        (GOOD | {"images": np.zeros((2, 3, 16, 16), np.uint8)}, r"shape \(2, 3, 16, 16\)"),
        (GOOD | {"images": np.zeros((2, 8, 8), np.uint8)}, "--size"),
        (GOOD | {"labels": [0, -1]}, "label -1 is out of range"),
        (GOOD | {"labels": [0, 2], "class_names": ["a", "b"]}, "label 2 is out of range"),
        (GOOD | {"labels": [0, 10**12]}, "10,000 classes"),
        (GOOD | {"labels": [0.5, 1]}, "labels must be integers"),
        (GOOD | {"labels": [0]}, "one for each"),
        (GOOD | {"class_names": np.array(["a", None])}, "could run code"),
    ],
)
def test_bad_arrays_are_named(tmp_path, arrays, message):
    np.savez(tmp_path / "x.npz", **arrays)
    with pytest.raises(InputError, match=message):
        load_data(tmp_path / "x.npz")


@pytest.mark.parametrize(
    ("limit", "message"), [("MAX_FILES", "3 files"), ("MAX_CLASSES", "3 classes")]
)
def test_limits(tmp_path, monkeypatch, limit, message):
    monkeypatch.setattr(limits, limit, 3)
    assert len(load_data(put(tmp_path, {f"{n}/a.png": n for n in range(3)}))) == 3
    with pytest.raises(InputError, match=message):
        load_data(put(tmp_path, {"3/a.png": 3}))


@pytest.fixture
def uneven(tmp_path):
    labels = np.repeat([0, 1, 3], [1000, 50, 1])
    np.savez(tmp_path / "uneven.npz", images=bars(1051)[0], labels=labels)
    return load_data(tmp_path / "uneven.npz")


def test_each_class_has_a_share_held_out(uneven):
    assert np.bincount(uneven.labels[uneven.held_out], minlength=4).tolist() == [100, 5, 0, 0]
    assert sorted([*uneven.held_out, *uneven.training]) == list(range(1051))


def test_batches_cover_an_epoch_or_balance_the_classes(uneven):
    def counts(batches):
        return np.bincount(np.concatenate([batches[step][1] for step in range(22)]))

    assert counts(Batches(uneven, 43, seed=1)).tolist() == [900, 45, 0, 1]
    balanced = counts(Batches(uneven, 43, seed=1, balanced=True))
    np.testing.assert_allclose(balanced, [315, 315, 0, 315], atol=45)
    assert np.array_equal(Batches(uneven, 8, 1)[500][0], Batches(uneven, 8, 1)[500][0])
    assert not np.array_equal(Batches(uneven, 8, 1)[500][0], Batches(uneven, 8, 2)[500][0])


TFDS = """
import sys
import numpy as np
import tensorflow_datasets as tfds
from zoo import InputError
from zoo.data import load_data

source = np.load(sys.argv[1])

class MadeUpBars(tfds.core.GeneratorBasedBuilder):
    VERSION = "1.0.0"

    def _info(self):
        label = tfds.features.ClassLabel(names=source["class_names"].tolist())
        features = {"picture": tfds.features.Image(shape=(16, 16, 1)), "kind": label}
        return tfds.core.DatasetInfo(builder=self, features=tfds.features.FeaturesDict(features))

    def _split_generators(self, manager):
        return {"train": self._generate_examples()}

    def _generate_examples(self):
        for i, (image, label) in enumerate(zip(source["images"], source["labels"])):
            yield i, {"picture": image, "kind": label}

data = load_data("tfds:made_up_bars")
np.savez(sys.argv[2], images=data.images(np.arange(len(data))), labels=data.labels)
print(data.class_names)
try:
    load_data("tfds:made_up_bars", split="dev")
except InputError as error:
    print(error)
"""


def test_tfds(bars_file, tmp_path):
    (tmp_path / "made_up.py").write_text(TFDS)
    environment = {"TFDS_DATA_DIR": str(tmp_path / "tfds")}
    result = python(tmp_path / "made_up.py", bars_file, tmp_path / "out.npz", env=environment)
    assert result.stdout.splitlines()[-2:] == [
        str(NAMES),
        "Unknown split 'dev'. Choose from: train.",
    ]

    def pairs(path):
        with np.load(path) as arrays:
            return sorted(zip(map(bytes, arrays["images"]), arrays["labels"], strict=True))

    assert pairs(tmp_path / "out.npz") == pairs(bars_file)
