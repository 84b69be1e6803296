import json
import shlex
import shutil

import numpy as np
import pytest
from conftest import NAMES, ROOT, SMALL, bars, captions, contents, python
from PIL import Image

import zoo


def test_list(command):
    status, output, _ = command("list")
    assert status == 0 and [line.split()[0] for line in output.splitlines()] == zoo.list_presets()


def test_generate_to_arrays_a_sheet_and_a_folder(command, tmp_path):
    wanted = zoo.load("projection-fashion", "tflite").generate([7, 7, 0, 0], seed=3)
    for out in ("a.npz", "a.png", "folder"):
        words = ["sneaker", "0", "--count", 2, "--seed", 3, "--out", tmp_path / out]
        assert command("generate", "projection-fashion", *words)[0] == 0
    with np.load(tmp_path / "a.npz") as arrays:
        assert arrays["labels"].tolist() == [7, 7, 0, 0]
        np.testing.assert_array_equal(arrays["images"], wanted)
    sheet = np.asarray(Image.open(tmp_path / "a.png"))
    np.testing.assert_array_equal(sheet[30:, :28], wanted[2, ..., 0])
    files = sorted((tmp_path / "folder").iterdir())
    assert [file.name for file in files[1:3]] == ["0001-Sneaker.png", "0002-T-shirt_top.png"]
    np.testing.assert_array_equal(np.stack([Image.open(file) for file in files]), wanted[..., 0])


def test_generate_makes_every_class_by_default(command, tmp_path):
    assert command("generate", ROOT / "exports/cgan-mnist", "--out", tmp_path / "a.npz")[0] == 0
    assert np.load(tmp_path / "a.npz")["labels"].tolist() == list(range(10))


def test_preview(command, bars_file, tmp_path):
    status, output, _ = command("preview", "cgan", "--data", bars_file, "--out", tmp_path / "a.npz")
    assert status == 0 and "200  middle" in output
    with np.load(tmp_path / "a.npz") as arrays:
        assert all(map(np.array_equal, (arrays["images"], arrays["labels"]), bars(), strict=True))


def test_a_class_name_stays_text(command, tmp_path):
    names = ["../../up", "$\\x$\x1b[2J", "<b>"]
    np.savez(tmp_path / "x.npz", images=bars(3)[0], labels=[0, 1, 2], class_names=names)
    out = tmp_path / "deep" / "out"
    status, output, _ = command("preview", "cgan", "--data", tmp_path / "x.npz", "--out", out)
    assert status == 0 and "\x1b" not in output
    assert [path.parent for path in tmp_path.rglob("*.png")] == [out] * 3


@pytest.mark.parametrize("entry", ["cgan", "acgan", "projection"])
def test_recipe_then_evaluate(entry, recipe, command, bars_file, tmp_path):
    words = ["--data", bars_file, "--steps", 2, *SMALL]
    if entry == "projection":  # one as a process of its own, which starts without Keras
        python(ROOT / "recipes" / f"{entry}.py", *words, cwd=tmp_path)
    else:
        recipe(entry, *words)
    export = tmp_path / "runs" / f"{entry}-mnist" / "export"
    card = json.loads((export / "card.json").read_bytes())
    assert card["entry"] == entry and card["data"] == {"name": "bars"}
    assert card["training"]["images_seen"] == 32
    status, output, _ = command("evaluate", export, "--data", bars_file, "--json")
    assert status == 0 and [c["name"] for c in json.loads(output)["classes"]] == NAMES


@pytest.mark.parametrize("entry", ["biggan", "text", "infogan", "cvae"])
def test_the_other_recipes(entry, recipe, offline, tmp_path):
    images, labels = bars(40)
    np.savez(tmp_path / "a.npz", images=images, labels=labels, captions=captions(labels))
    recipe(entry, "--data", "a.npz", "--steps", 1, "--set", "width=4", "--out", "run")
    card = zoo.load(tmp_path / "run" / "export").card
    assert (card["entry"], card["data"], card["training"]["steps"]) == (entry, {"name": "a"}, 1)
    assert "notes" not in card  # those are of the preset's weights


@pytest.fixture(scope="module")
def damaged(tmp_path_factory, bars_file):
    import keras

    folder = tmp_path_factory.mktemp("damaged")
    zoo.ProjectionGAN(3, width=2).save(folder / "whole.keras")
    keras.Sequential([keras.Input((2,)), keras.layers.Dense(1)]).save(folder / "other.keras")
    shutil.copytree(ROOT / "exports" / "cgan-mnist", folder / "export")
    shutil.copy(bars_file, folder / "bars.npz")
    cuts = {"whole.keras": "cut.keras", "bars.npz": "cut.npz"}
    for whole, cut in (cuts | {"export/model.tflite": "export/model.tflite"}).items():
        (folder / cut).write_bytes((folder / whole).read_bytes()[:2000])
    (folder / "old.png").write_text("keep me")
    (folder / "folder.png").mkdir()
    return folder


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("generate mnist --out old.png", "presets: acgan-mnist"),
        ("generate projection-fashion shoe --out old.png", "'shoe'. Choose from: T-shirt/top"),
        ("generate cgan-mnist -1 --out old.png", "Label -1 is out of range. Choose from 0 to 9"),
        ("generate cgan-mnist 10 --out old.png", "Label 10 is out of range"),
        ("generate cgan-mnist --cuont 2 --out old.png", "--count, --seed"),
        ("generate cgan-mnist --count 0 --out old.png", "--count"),
        ("generate cgan-mnist --count 999999999 --out x.npz", "limit"),
        ("generate cgan-mnist --count 99999 --out old.png", "do not fit one sheet"),
        ("generate cgan-mnist --runtime torch --out old.png", "'savedmodel', 'keras'"),
        ("generate cgan-mnist --out old.png/x.png", "Cannot write"),
        ("generate cgan-mnist --out folder.png", "it is a folder"),
        ("generate cgan-mnist --out bars.npz/x", "it is a file"),
        ("generate cut.keras --out old.png", "cut off"),
        ("generate other.keras --out old.png", "not one of the zoo's"),
        ("generate export --out old.png", "cut off"),
        ("generate whole.keras --runtime tflite --out old.png", "zoo export"),
        ("grid cgan-mnist --out x.jpg", ".png"),
        ("export cgan-mnist --format pt --out x", "'tflite', 'onnx', 'savedmodel'"),
        ("export cgan-mnist --out old.png", "Cannot write"),
        ("export export --out x", "holds only a generator"),
        ("evaluate cgan-mnist --data bars.npz", "not the model's"),
        ("train gan --data bars.npz --out x", "cgan, acgan, projection, biggan"),
        ("train cgan --out x", "tfds:NAME, an .npz file, a folder"),
        ("train cgan --data nowhere --out x", "No data at 'nowhere'"),
        ("train cgan --data cut.npz --out x", "cut off"),
        ("train cgan --data bars.npz --out old.png", "Cannot write"),
        ("train cgan --data bars.npz --out x --set widht=3", "join, batch_size"),
        ("train cgan --data bars.npz --out x --set join=late", "input, hidden"),
        ("train cgan --data bars.npz --out x --set width", "KEY=VALUE"),
        ("train cgan --data bars.npz --out x --steps 5 --minutes 1", "not both"),
        ("train cgan --data bars.npz --out x --minutes nan", "above 0"),
        ("train cgan --data bars.npz --out x --size 8", "from 16 to 320"),
        ("train cgan --data bars.npz --out x --split test", "no splits"),
        ("train cgan --preset mnist --out x", "Choose from: acgan-mnist"),
        ("train cgan --preset acgan-mnist --out x", "belongs to the entry acgan"),
        ("train cgan --epochs 3", "--minutes, --steps"),
        ("preview cgan --data bars.npz --size 20 --out bars.npz", "would change the data"),
        ("preview cgan --data export --out export/preview", "would change the data"),
        ("train cgan --data export --out export", "the data's folder"),
        ("generate pix2pix-facades 7 --out x", "no file '7'. This model takes a picture"),
        ("generate pix2pix-facades old.png --out x", "old.png is no image"),
        ("generate spade-facades export --out x", "holds no images"),
        ("train pix2pix --preset pix2pix-facades --out x", "facades.tar.gz"),
        ("train pix2pix --data bars.npz --out x", "conditions"),
        ("export cgan-mnist --size 64 --out x", "one size only"),
        ("export cgan-mnist --format savedmodel --precision int8 --out x", "from: float32"),
        ("export cgan-mnist --format keras --out whole.keras", "exists already"),
        ("demo whole.keras", "zoo export"),
        ("demo export", "cut off"),
        ("export pix2pix-facades --size 9000 --out x", "25,000,000"),
        ("paint", "list, generate"),
    ],
)
def test_a_mistake_gets_one_message_and_destroys_nothing(
    command, damaged, monkeypatch, line, message
):
    monkeypatch.chdir(damaged)
    before = contents(damaged), sorted(damaged.iterdir())
    status, output, error = command(*shlex.split(line))
    assert (status, output) == (2, "")
    assert message in error and len(error.splitlines()) == 1
    assert (contents(damaged), sorted(damaged.iterdir())) == before
