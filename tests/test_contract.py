"""What every entry in the registry must do."""

import json

import numpy as np
import pytest
from conftest import NAMES, bar_position, bars, python

import zoo
from zoo.registry import ENTRIES, entry_class
from zoo.training.watch import state_variables

ASKED = [2, 0, 1, 1, 0]


@pytest.fixture(scope="module", params=ENTRIES)
def trained(request):
    import keras

    keras.utils.set_random_seed(0)
    model = entry_class(request.param)(class_names=NAMES, image_shape=(16, 16, 1), width=8)
    model.compile()
    model.fit(*bars(1600), batch_size=32, epochs=10, verbose=0)
    return model


def test_has_its_own_train_step(trained):
    assert "train_step" in vars(type(trained))
    assert int(trained.step.numpy()) == 500


def test_learns_to_follow_its_label(trained):
    labels = np.arange(300) % 3
    images = trained.generate(labels, seed=0)
    assert images.dtype == np.uint8 and images.shape == (300, 16, 16, 1)
    assert np.mean(bar_position(images) == labels) > 0.95
    assert images[labels == 0].std(0).max() > 20  # and not with one picture a class


def test_generating_changes_no_weight(trained):
    before = trained.get_weights()
    trained.generate(ASKED)
    for old, new in zip(before, trained.get_weights(), strict=True):
        np.testing.assert_array_equal(old, new)


GO_ON = """
import sys
import zoo
import keras, numpy as np
folder = sys.argv[1]
model = keras.models.load_model(f"{folder}/model.keras")
pictures = model.generate(%s, seed=3)
losses = model.train_on_batch(**np.load(f"{folder}/batch.npz"), return_dict=True)
state = [v.numpy() for v in (*model.variables, *model.optimizer.variables)]
np.savez(f"{folder}/result.npz", *state, pictures=pictures, **losses)
""" % (ASKED,)  # noqa: UP031


@pytest.mark.parametrize(("backend", "tolerance"), [("tensorflow", 0), ("jax", 2e-4)])
def test_a_new_process_takes_the_same_next_step(trained, tmp_path, backend, tolerance):
    images, labels = bars(16, seed=1)
    np.savez(tmp_path / "batch.npz", x=images, y=labels)
    trained.save(tmp_path / "model.keras")
    python("-c", GO_ON, tmp_path, env={"KERAS_BACKEND": backend})

    here = zoo.load(tmp_path / "model.keras")
    for old, new in zip(state_variables(trained), state_variables(here), strict=True):
        np.testing.assert_array_equal(old.numpy(), new.numpy())
    losses = here.train_on_batch(images, labels, return_dict=True)
    with np.load(tmp_path / "result.npz") as there:
        assert np.abs(there["pictures"] - trained.generate(ASKED, seed=3).astype(int)).max() <= 1
        for name, loss in losses.items():
            assert there[name] == pytest.approx(loss, abs=1e-5)
        for i, variable in enumerate(state_variables(here)):
            np.testing.assert_allclose(there[f"arr_{i}"], variable.numpy(), tolerance, tolerance)


@pytest.mark.parametrize("format", ["tflite", "onnx", "savedmodel"])
def test_export_gives_the_same_pictures(trained, tmp_path, format):
    trained.export(tmp_path, format=format)
    card = json.loads((tmp_path / "card.json").read_bytes())
    assert card["condition"]["class_names"] == NAMES
    assert not card["files"][format].get("gpu_delegate_refuses")
    exported = zoo.load(tmp_path).generate([NAMES[i] for i in ASKED], seed=3)
    assert np.abs(exported - trained.generate(ASKED, seed=3).astype(int)).max() <= 1
