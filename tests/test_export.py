"""The checks on an export can fail, and a failure costs nothing."""

import json
import shutil
from pathlib import Path

import keras
import numpy as np
import pytest
from conftest import PLAIN, ROOT, bars, contents
from PIL import Image

import zoo
from zoo.export import gpu_delegate, runners, writers


@pytest.fixture
def earlier(tmp_path):
    folder = shutil.copytree(ROOT / "exports" / "cgan-mnist", tmp_path / "export")
    (folder / "notes.txt").write_text("mine")
    return folder


def test_a_file_that_differs_from_keras_is_not_handed_over(earlier, monkeypatch):
    def write_wrongly(generator, path):
        generator.set_weights([1.1 * weight for weight in generator.get_weights()])
        writers.write_tflite(generator, path)

    monkeypatch.setitem(writers.WRITERS, "tflite", write_wrongly)
    before = contents(earlier)
    with pytest.raises(zoo.InputError, match="differs from Keras by"):
        zoo.load("cgan-mnist").export(earlier)
    assert contents(earlier) == before


def test_a_generator_that_draws_random_numbers_is_refused(tmp_path):
    noise, label = keras.Input((256,)), keras.Input((1,), dtype="int32")

    class AlwaysNoisy(keras.Layer):
        def call(self, x):
            return x + keras.random.normal(keras.ops.shape(x), seed=None)

    x = AlwaysNoisy()(keras.layers.Dense(256)(noise) + keras.ops.cast(label, "float32"))
    generator = keras.Model([noise, label], keras.layers.Reshape((16, 16, 1))(x))
    with pytest.raises(zoo.InputError, match="random|cannot be written"):
        zoo.ProjectionGAN(2, generator=generator, width=2).export(tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_card_lists_only_files_of_the_same_generator(earlier):
    assert zoo.load("cgan-mnist").export(earlier, "onnx")["files"].keys() == {"tflite", "onnx"}
    assert zoo.load("acgan-mnist").export(earlier, "savedmodel")["files"].keys() == {"savedmodel"}
    assert (earlier / "notes.txt").read_text() == "mine"
    with pytest.raises(zoo.InputError, match="no file for the runtime tflite"):
        zoo.load(earlier, "tflite")
    assert zoo.load("acgan-mnist").export(earlier)["left_over"].keys() == {"model.onnx"}


def test_someone_elses_card_is_not_overwritten(tmp_path):
    (tmp_path / "card.json").write_text("{}")
    with pytest.raises(zoo.InputError, match="not one of the zoo's cards"):
        zoo.load("cgan-mnist").export(tmp_path)
    assert list(contents(tmp_path).values()) == [b"{}"]


def test_a_newer_card_or_another_file_is_refused(earlier):
    shutil.copy(ROOT / "exports" / "acgan-mnist" / "model.tflite", earlier)
    with pytest.raises(zoo.InputError, match="not the file that its card describes"):
        zoo.load(earlier)
    with pytest.raises(zoo.InputError, match="would overwrite"):
        zoo.load("cgan-mnist").export(earlier)
    card = json.loads((earlier / "card.json").read_bytes())
    (earlier / "card.json").write_text(json.dumps(card | {"format_version": 2}))
    with pytest.raises(zoo.InputError, match="format version 2"):
        zoo.load(earlier)


def test_what_the_gpu_delegate_refuses_is_found(tmp_path):
    import tensorflow as tf

    x = keras.Input((4, 4, 2), name="noise")
    up = keras.layers.Conv2DTranspose(2, 4, 2, "same", activation="relu", bias_initializer="ones")
    writers.write_savedmodel(keras.Model({"noise": x}, {"image": up(x)}), tmp_path, batch_size=None)
    found = gpu_delegate.refusals(tf.lite.TFLiteConverter.from_saved_model(str(tmp_path)).convert())
    assert {"SHAPE", "TRANSPOSE_CONV version 4", "TRANSPOSE_CONV on a dynamic shape"} <= set(found)


def test_a_newer_model_format_is_refused():
    config = zoo.ProjectionGAN(2, width=2).get_config()
    with pytest.raises(zoo.InputError, match="format version 2"):
        zoo.ProjectionGAN.from_config(config | {"format_version": 2})


@pytest.mark.parametrize("op", ["WriteFile", "SaveV2"])
def test_a_savedmodel_that_writes_files_is_not_run(tmp_path, op):
    import tensorflow as tf

    @tf.function(input_signature=[tf.TensorSpec([1])])
    def serve(noise):
        if op == "WriteFile":
            tf.io.write_file(str(tmp_path / "mark"), "")
        else:
            tf.raw_ops.SaveV2(
                prefix="mark", tensor_names=["x"], shape_and_slices=[""], tensors=[noise]
            )
        return {"image": noise}

    tf.saved_model.save(tf.Module(), str(tmp_path), signatures=serve)
    with pytest.raises(zoo.InputError, match=f"more than compute.*{op}"):
        runners.savedmodel_runner(tmp_path)


def test_a_quantised_file_that_loses_too_much_is_refused_with_the_figures(tmp_path):
    noise, label = keras.Input((256,), name="noise"), keras.Input((), dtype="int32", name="label")
    # Eight bits cannot hold a sum of such a large part and such a small one.
    large = 1000 * keras.ops.cast(label, "float32")[:, None]
    image = keras.ops.tanh(keras.layers.Dense(256)(noise) + large - large * 0.99999)
    generator = keras.Model([noise, label], keras.layers.Reshape((16, 16, 1))(image))
    gan = zoo.ProjectionGAN(2, generator=generator, width=2)
    with pytest.raises(zoo.InputError, match=r"int8.*by \d+\.\d grey levels.*SSIM of -?0\.\d"):
        gan.export(tmp_path / "out", precision="int8")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("format", ["tflite", "onnx"])
def test_float16_halves_the_file_and_int8_quarters_it(tmp_path, format):
    model, sizes = zoo.load("cgan-mnist"), []
    for precision in ("float32", "float16", "int8"):
        model.export(tmp_path, format, precision)
        sizes.append((tmp_path / f"model.{format}").stat().st_size)
    assert sizes[1] < 0.55 * sizes[0] and sizes[2] < 0.37 * sizes[0]


@pytest.mark.parametrize("format", ["tflite", "savedmodel"])
def test_an_export_that_is_stopped_at_its_last_move_is_taken_back(earlier, monkeypatch, format):
    def replace(path, target, replace=Path.replace):
        if target == earlier / "card.json":
            raise KeyboardInterrupt
        return replace(path, target)

    before = contents(earlier), sorted(earlier.iterdir())
    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(KeyboardInterrupt):
        zoo.load("acgan-mnist").export(earlier, format)
    assert (contents(earlier), sorted(earlier.iterdir())) == before


@pytest.mark.parametrize("format", ["onnx", "keras"])
def test_a_users_own_model_file_is_not_overwritten(earlier, format):
    (earlier / f"model.{format}").write_text("mine")
    with pytest.raises(zoo.InputError, match="would overwrite"):
        zoo.load("cgan-mnist").export(earlier, format)
    assert (earlier / f"model.{format}").read_text() == "mine"


def test_a_keras_export_is_the_whole_model_without_its_optimizers(tmp_path):
    gan = zoo.ProjectionGAN(3, (16, 16, 1), width=4)
    gan.fit(*bars(32), verbose=0)
    gan.export(tmp_path, "keras")
    shared = zoo.load(tmp_path)
    assert not shared.compiled and shared.record == gan.record
    assert all(map(np.array_equal, shared.get_weights(), gan.get_weights(), strict=True))


@pytest.mark.parametrize(
    "change",
    [
        lambda card: card["condition"]["class_names"].pop(),
        lambda card: card["inputs"]["noise"].update(shape=[1, 63]),
        lambda card: card["outputs"]["image"].update(shape=[1, 28, 28, 3]),
        lambda card: card.update(files=[]),
    ],
)
def test_a_card_that_does_not_fit_its_file_is_refused(earlier, change):
    change(card := json.loads((earlier / "card.json").read_bytes()))
    (earlier / "card.json").write_text(json.dumps(card))
    with pytest.raises(zoo.InputError, match="card.json (does not match model.tflite|is damaged)"):
        zoo.load(earlier)


def test_an_export_at_another_size_with_samples_of_ones_own(command, tmp_path):
    sketch = np.full((40, 72), 255, np.uint8)
    sketch[10:30, 20] = 0
    (tmp_path / "mine").mkdir()
    Image.fromarray(sketch).save(tmp_path / "mine" / "a.png")
    zoo.Pix2Pix((32, 32, 3), 1, **PLAIN).save(model := tmp_path / "model.keras")
    words = ["export", model, "--precision", "int8", "--size", "72x40", "--out", tmp_path / "out"]
    assert "no sample inputs" in command(*words)[2]
    assert command(*words, "--data", tmp_path / "mine")[0] == 0
    exported = zoo.load(tmp_path / "out")
    assert exported.card["inputs"]["source"]["shape"] == [1, 40, 72, 1]
    np.testing.assert_array_equal(exported.condition.examples(), [sketch[..., None]])
    made, wanted = (one.generate([sketch], seed=0) for one in (exported, zoo.load(model)))
    assert np.abs(made - wanted.astype(int)).mean() < wanted.std() / 4
    with pytest.raises(zoo.InputError, match="takes pictures of 72x40, not 40x72"):
        exported.generate([sketch.T])
