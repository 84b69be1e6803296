"""What every entry in the registry must do."""

import contextlib
import graphlib
import itertools
import json
import os
import sys
import threading
from subprocess import PIPE, Popen

import numpy as np
import pytest
from conftest import (
    LIKE_THE_COMMAND,
    NAMES,
    PLAIN,
    THREADS,
    bar_position,
    bars,
    captions,
    column_maps,
    sketches,
)

import zoo
from zoo.registry import ENTRIES, entry_class
from zoo.settings import names
from zoo.training.watch import state_variables


def attributes(labels):
    return np.array([f"left={label == 0},place={label}" for label in labels])


ASKED = [2, 0, 1, 1, 0]
PAIRS = PLAIN | {"l1": 10, "warm_up": 0}
SLIM = {"critic": 0, "width": 8, "discriminator_width": 8, "warm_up": 0}
# For each kind of condition: the constructor's arguments, and the conditions for some labels.
KINDS = {
    "class": ({"class_names": NAMES, **SLIM}, np.array),
    "attributes": ({"attributes": {"left": bool, "place": (0, 2)}, **SLIM}, attributes),
    "text": ({"captions": captions(range(3)), **SLIM}, captions),
    "codes": ({"categories": 3, "continuous": 1, "categorical_weight": 1, **SLIM}, np.array),
    "image": ({"source_channels": 1, **PAIRS}, sketches),
    "label_map": ({"class_names": ["empty", "bar"], **PAIRS}, column_maps),
}


def conditions(model, labels):
    return KINDS[model.condition.kind][1](labels)


def followed(model, images, labels):
    """The share of bars that stand where they should. Learned codes may come in any order."""
    orders = itertools.permutations(range(3)) if model.condition.kind == "codes" else [range(3)]
    return max(np.mean(bar_position(images) == np.take(order, labels)) for order in orders)


CASES = [(name, entry.kind) for name, entry in ENTRIES.items()] + [("projection", "attributes")]


@pytest.fixture(scope="module", params=CASES, ids="-".join)
def trained(request):
    import keras

    keras.utils.set_random_seed(0)
    entry, (arguments, as_conditions) = entry_class(request.param[0]), KINDS[request.param[1]]
    unknown = SLIM.keys() - set(names(entry.Settings))
    model = entry(
        image_shape=(16, 16, 1), **{k: v for k, v in arguments.items() if k not in unknown}
    )
    model.compile()
    images, labels = bars(2000 if as_conditions in (sketches, column_maps) else 8000)
    model.fit(images, as_conditions(labels), batch_size=len(images) // 250, epochs=2, verbose=0)
    return model


def test_has_its_own_train_step(trained):
    assert "train_step" in vars(type(trained))
    assert int(trained.step.numpy()) == 500


def test_learns_to_follow_its_condition(trained):
    labels = np.arange(300) % 3
    images = trained.generate(conditions(trained, labels), seed=0)
    assert images.dtype == np.uint8 and images.shape == (300, 16, 16, 1)
    assert followed(trained, images, labels) > 0.95
    assert images[labels == 0].std(0).max() > 20  # and not with one picture a condition


def test_an_image_alone_is_the_same_as_in_a_batch(trained):
    asked, noise = conditions(trained, ASKED), np.random.RandomState(0).randn(5, trained.noise_dim)
    alone = trained.generate(asked[3:4], noise=noise[3:4])
    assert np.abs(trained.generate(asked, noise=noise)[3] - alone[0].astype(int)).max() <= 1


def test_generating_changes_no_weight(trained):
    before = trained.get_weights()
    trained.generate(conditions(trained, ASKED))
    for old, new in zip(before, trained.get_weights(), strict=True):
        np.testing.assert_array_equal(old, new)


def test_a_picture_of_its_own_projects_back(trained):
    asked = conditions(trained, ASKED)
    images = trained.generate(asked, seed=1).astype(int)
    noise = trained.project(images.astype(np.uint8), asked)
    near, far = (trained.generate(asked, noise=z) for z in (noise, 0 * noise))
    assert np.abs(near - images).mean() <= max(1, np.abs(far - images).mean() / 2)


def test_a_walk_passes_through_its_stops(trained):
    asked = conditions(trained, [0, 2])
    asked = asked[:1] if asked.ndim > 1 else asked  # pictures do not mix
    frames = trained.walk(asked, seeds=[4, 5], frames=3).astype(int)
    assert len(frames) == 4
    assert np.abs(frames[0] - trained.generate(asked[:1], seed=4)).max() <= 1
    assert np.abs(frames[3] - trained.generate(asked[-1:], seed=5)).max() <= 1


GO_ON = """
import sys
import zoo
import keras, numpy as np
for folder in map(str.strip, sys.stdin):
    model = keras.models.load_model(f"{folder}/model.keras")
    pictures = model.generate(np.load(f"{folder}/asked.npy"), seed=3)
    losses = model.train_on_batch(**np.load(f"{folder}/batch.npz"), return_dict=True)
    state = [v.numpy() for v in (*model.variables, *model.optimizer.variables)]
    np.savez(f"{folder}/{keras.config.backend()}.npz", *state, pictures=pictures, **losses)
    print("done", flush=True)
"""


@pytest.fixture(scope="module")
def elsewhere():
    """Runs `GO_ON` on a folder. Keras is slow to import, so each backend has only one process."""

    def go_on(backend, folder):
        if backend not in processes or processes[backend].poll() is not None:
            command = [sys.executable, "-c", LIKE_THE_COMMAND + GO_ON]
            env = os.environ | THREADS | {"KERAS_BACKEND": backend}
            process = Popen(command, stdin=PIPE, stdout=PIPE, env=env, text=True)
            processes[backend] = stack.enter_context(process)
        process = processes[backend]
        print(folder, file=process.stdin, flush=True)
        (deadline := threading.Timer(600, process.kill)).start()
        try:
            assert process.stdout.readline() == "done\n"
        finally:
            deadline.cancel()
        return np.load(folder / f"{backend}.npz")

    processes = {}
    with contextlib.ExitStack() as stack:
        yield go_on


@pytest.fixture(scope="module")
def reloaded(trained, tmp_path_factory):
    """The folder that `GO_ON` reads, and the same step in this process: model, losses and graph."""
    from tensorflow.python.eager import context

    folder, (images, labels) = tmp_path_factory.mktemp("saved"), bars(16, seed=1)
    labels = conditions(trained, labels)
    np.savez(folder / "batch.npz", x=images, y=trained.as_arrays(labels))
    np.save(folder / "asked.npy", labels)
    trained.save(folder / "model.keras")
    model = zoo.load(folder / "model.keras")
    for old, new in zip(state_variables(trained), state_variables(model), strict=True):
        np.testing.assert_array_equal(old.numpy(), new.numpy())
    context.enable_run_metadata()
    try:
        losses = model.train_on_batch(images, model.as_arrays(labels), return_dict=True)
        graphs = [x.post_optimization_graph for x in context.export_run_metadata().function_graphs]
    finally:
        context.disable_run_metadata()
    return folder, model, losses, max(graphs, key=lambda graph: len(graph.node))


@pytest.mark.parametrize(("backend", "tolerance"), [("tensorflow", 0), ("jax", 2e-4)])
def test_another_process_takes_the_same_next_step(trained, reloaded, elsewhere, backend, tolerance):
    folder, here, losses, _ = reloaded
    labels = np.load(folder / "asked.npy")
    with elsewhere(backend, folder) as there:
        assert np.abs(there["pictures"] - trained.generate(labels, seed=3).astype(int)).max() <= 1
        for name, loss in losses.items():
            assert there[name] == pytest.approx(loss, rel=1e-5, abs=1e-5)
        for i, variable in enumerate(state_variables(here)):
            # Before a batch norm, a bias's gradient is rounding error, which Adam scales up.
            slack = tolerance * (20 if variable.name == "bias" else 1)
            np.testing.assert_allclose(there[f"arr_{i}"], variable.numpy(), tolerance, slack)


WRITERS = ("Assign", "ResourceApply")


def test_no_weight_is_read_while_it_is_being_updated(reloaded):
    """TensorFlow's optimiser drops some of the order in which a step was written."""
    _, model, _, graph = reloaded
    nodes = {node.name: node for node in graph.node}
    inputs = {k: [x.lstrip("^").partition(":")[0] for x in v.input] for k, v in nodes.items()}
    before = {}
    for name in graphlib.TopologicalSorter(inputs).static_order():
        before[name] = set(inputs[name]).union(*(before[x] for x in inputs[name]))
    reads = [name for name, node in nodes.items() if node.op == "ReadVariableOp"]
    writes = [name for name, node in nodes.items() if node.op.startswith(WRITERS)]
    pairs = [(r, w) for r in reads for w in writes if inputs[r][0] == inputs[w][0]]
    assert len(pairs) > len(model.trainable_variables)
    assert [(r, w) for r, w in pairs if r not in before[w] and w not in before[r]] == []


@pytest.mark.parametrize("format", ["tflite", "onnx", "savedmodel", "keras"])
def test_export_gives_the_same_pictures(trained, tmp_path, format):
    trained.export(tmp_path, format=format)
    card = json.loads((tmp_path / "card.json").read_bytes())
    assert card["condition"] == trained.condition.card()
    assert not card["files"][format].get("gpu_delegate_refuses")
    asked = conditions(trained, ASKED)
    exported = zoo.load(tmp_path).generate(asked, seed=3)
    assert np.abs(exported - trained.generate(asked, seed=3).astype(int)).max() <= 1


@pytest.mark.parametrize("format", ["tflite", "onnx"])
@pytest.mark.parametrize(
    ("precision", "least", "most"), [("float16", 1e-4, 0.5), ("int8", 0.01, 5)]
)
def test_a_smaller_file_still_follows_its_condition(
    trained, tmp_path, format, precision, least, most
):
    written = trained.export(tmp_path, format, precision)["files"][format]
    assert least < written["mean_error_in_grey_levels"] < most
    assert not written.get("gpu_delegate_refuses")
    labels = np.arange(30) % 3
    images = zoo.load(tmp_path).generate(conditions(trained, labels), seed=0)
    assert followed(trained, images, labels) > 0.9
