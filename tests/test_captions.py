"""Images with captions, and images alone, from each layout."""

import numpy as np
import pytest
from PIL import Image

from zoo import InputError
from zoo.data import load_data

WANTED = [["A red, round one.", "it is small"], ["a blue one"]]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "pics").mkdir()
    for level, name in enumerate(["a.png", "b.png"]):
        Image.new("L", (16, 16), level).save(tmp_path / "pics" / name)
    return tmp_path


@pytest.mark.parametrize(
    "files",
    [
        {
            "pics/a.txt": "A red, round one.\r\n\r\nit is small\r\n",
            "pics/B.TXT": "\ufeffa blue one",
        },
        {"pics/a.png.txt": "A red, round one.\nit is small\n{}", "pics/b.png.txt": "a blue one\n"},
        {
            "metadata.csv": 'My set\nFile_Name,Caption\npics/a.png,"A red, round one."\n,\n'
            "pics/b.png,a blue one\npics/a.png,it is small\n"
        },
        {
            "metadata.csv": "text 1;file_name;text 2\nA red, round one.;pics/a.png;it is small\n"
            "a blue one;pics/b.png;NaN\n"
        },
        {
            "metadata.csv": "file_name,captions\n"
            "pics/a.png,\"['A red, round one.', 'it is small']\"\npics/b.png,['a blue one']\n"
        },
        {
            "metadata.jsonl": '{"file_name": "pics/a.png", "captions": ["A red, round one.", '
            '"it is small"]}\n{"file_name": "pics/b.png", "text": "a blue one", "label": 3}\n'
        },
    ],
)
def test_every_layout_gives_the_same_captions(folder, files):
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())
    data = load_data(folder, condition="text")
    images, tokens = data.batch(np.arange(2))
    assert data.captions == WANTED and images[:, 0, 0, 0].tolist() == [0, 1]
    wanted = data.reading.tokens([*WANTED[0], *WANTED[1] * 2])
    np.testing.assert_array_equal(tokens.reshape(4, -1), wanted)


def test_an_image_with_no_caption_is_named_and_an_edit_is_seen(folder, capsys):
    with pytest.raises(InputError, match="has no captions"):
        load_data(folder, condition="text")
    for text in ("first", "second"):
        (folder / "pics" / "b.txt").write_text(text)
        assert load_data(folder, condition="text").captions == [[text]]
    assert "images with no caption (1): pics/a.png" in capsys.readouterr().err


def test_a_preview_reads_back(command, folder, tmp_path_factory):
    for name, lines in zip("ab", WANTED, strict=True):
        (folder / "pics" / f"{name}.txt").write_text("\n".join(lines))
    out = tmp_path_factory.mktemp("out") / "x.npz"
    assert command("preview", "text", "--data", folder, "--out", out)[0] == 0
    assert load_data(out, condition="text").captions == WANTED


def test_embeddings(tmp_path):
    images, rows = np.zeros((3, 16, 16), np.uint8), np.arange(12.0).reshape(3, 4)
    np.savez(tmp_path / "x.npz", images=images, embeddings=rows)
    for _ in ("decoded", "cached"):
        data = load_data(tmp_path / "x.npz", condition="text")
        np.testing.assert_array_equal(data.batch(np.array([2, 0]))[1][:, 0], rows[[2, 0]])
    np.savez(tmp_path / "x.npz", images=images, embeddings=rows[:2])
    with pytest.raises(InputError, match="with N = 3"):
        load_data(tmp_path / "x.npz", condition="text")


def test_unlabelled_images_may_lie_anywhere(folder):
    Image.new("L", (16, 16), 9).save(folder / "loose.png")
    data = load_data(folder, condition="codes")
    (images,) = data.batch(np.arange(3))
    assert images[:, 0, 0, 0].tolist() == [9, 0, 1] and data.labelled() is None


def test_labels_have_no_say_in_what_is_trained_on(bars_file, tmp_path):
    np.savez(tmp_path / "x.npz", images=np.load(bars_file)["images"])
    given, bare = (load_data(x, condition="codes") for x in (bars_file, tmp_path / "x.npz"))
    np.testing.assert_array_equal(given.batch(given.training), bare.batch(bare.training))
    assert len(given.labelled().class_names) == 3 and bare.labelled() is None
