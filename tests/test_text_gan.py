"""What the text entry does beyond the contract."""

import json

import keras
import numpy as np
import pytest
from conftest import NAMES, bar_position, bars, captions
from keras import ops
from PIL import Image

import zoo
from zoo.evaluation.matcher import match_rate
from zoo.layers import WordEmbedding
from zoo.runs.fine_tuning import inherit

SLIM = {"critic": 0, "width": 4, "discriminator_width": 4, "warm_up": 0}


def test_a_wrong_caption_never_belongs_to_the_same_image():
    images = bars(4)[0][[0, 0, 1, 2, 3]]  # the first is there twice, with other captions
    texts = [["a"], ["b"], ["c", "d"], ["d"], ["e"]]
    gan = zoo.TextGAN(texts, (16, 16, 1), **SLIM)
    drawn = set()
    for step in range(12):
        gan.step.assign(step)
        own, counts = gan.read_batch((images, gan.as_arrays(texts)))[1]
        assert np.asarray(counts).tolist() == [False, True, False, True, True]
        drawn.add(gan.condition.vocabulary[int(own[2, 0]) - 1])
    assert drawn == {"c", "d"}


@pytest.mark.parametrize(("mismatched", "wanted"), [(True, 1 + 3 / 2 + 5 / 2), (False, 1 + 5)])
def test_the_losses_weigh_real_wrong_and_fake_and_add_midpoints(mismatched, wanted, monkeypatch):
    images, labels = bars(3)
    gan = zoo.TextGAN(captions(labels), (16, 16, 1), mismatched=mismatched, midpoints=1, **SLIM)
    tokens, seen = gan.as_arrays(captions(labels)), {}
    logits = ops.array([[0.0, 2.0]] * 3), ops.array([[4.0, 99.0]] * 3)
    monkeypatch.setattr(gan, "discriminate_both", lambda *_, **__: logits)
    monkeypatch.setattr(gan, "update_discriminator", lambda terms, _: terms())
    monkeypatch.setattr(gan, "update_generator", lambda *_: {})
    make_fakes = gan.make_fakes
    monkeypatch.setattr(gan, "make_fakes", lambda text: make_fakes(text=seen.setdefault("t", text)))
    assert float(gan.train_step((images, tokens))["d_loss"]) == pytest.approx(wanted)
    own = np.asarray(gan.text_encoder(tokens[:, 0]))
    np.testing.assert_allclose(seen["t"], [*own, *(own + np.roll(own, -1, 0)) / 2], atol=1e-4)


def test_a_phones_word_lookup_equals_that_of_training():
    layer, tokens = WordEmbedding(2047, 3), np.array([[1, 2047, 1025, 0]], np.int32)
    found = np.asarray(layer(tokens))
    np.testing.assert_array_equal(found, layer(tokens, training=True))
    np.testing.assert_array_equal(found[0], [*layer.table.numpy()[[0, 2046, 1024]], [0, 0, 0]])


def test_fine_tuning_keeps_each_known_words_meaning():
    parent = zoo.TextGAN(vocabulary=["red", "blue", "tall"], image_shape=(16, 16, 1), **SLIM)
    child = zoo.TextGAN(vocabulary=["tall", "new", "red"], image_shape=(16, 16, 1), **SLIM)
    inherit(child, parent)
    old, new = (x.text_encoder(x.condition.tokens(["tall red"])) for x in (parent, child))
    np.testing.assert_allclose(old, new, atol=1e-6)


def test_the_match_rate_is_one_for_right_images_and_chance_for_any():
    texts, others = np.random.RandomState(0).randn(2, 1000, 32)
    texts /= np.linalg.norm(texts, axis=1, keepdims=True)
    assert match_rate(np.stack([texts, texts], 1)) == 1
    assert match_rate(np.stack([others, texts], 1)) == pytest.approx(0.1, abs=0.03)


def test_a_run_on_sentences(command, tmp_path, offline):
    images, labels = bars(300)
    np.savez(tmp_path / "x.npz", images=images, captions=captions(labels))
    run = tmp_path / "run"
    zoo.train("text", tmp_path / "x.npz", run, steps=2, settings=SLIM)
    report = json.loads((run / "report.json").read_bytes())
    assert report["text_match"] < 0.7 and report["real_text_match"] > 0.95

    status, _, said = command("generate", run, "$\\x$ LEFT/..", "--out", tmp_path / "out")
    assert (status, said) == (0, "Warning: Left out unknown words: x.\n")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["0000-_x_LEFT_.png"]
    assert "no word of 'up'" in command("generate", run, "up", "--out", tmp_path / "a.png")[2]
    grid = np.asarray(Image.open(run / "grid.png"))
    assert len(grid) == 3 * 18 - 2 and grid[:, 8 * 18 :].min() < 100  # a title beside each row


def test_a_run_on_ones_own_embeddings(command, tmp_path, offline):
    keras.utils.set_random_seed(0)
    (images, labels), meanings = bars(300), np.random.RandomState(0).randn(len(NAMES), 12)
    np.savez(tmp_path / "x.npz", images=images, embeddings=meanings[labels])
    np.save(tmp_path / "asked.npy", meanings)
    model = zoo.train("text", tmp_path / "x.npz", tmp_path / "run", steps=400, settings=SLIM)
    assert model.export(tmp_path / "app")["inputs"]["embedding"]["shape"] == [1, 12]
    words = [tmp_path / "app", tmp_path / "asked.npy", "--out", tmp_path / "a.npz"]
    assert command("generate", *words)[0] == 0
    assert bar_position(np.load(tmp_path / "a.npz")["images"]).tolist() == [0, 1, 2]
