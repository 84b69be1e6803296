"""Training and scoring each entry, with its default settings."""

import functools
import itertools
import re
import time
from pathlib import Path
from typing import Any

import click
import numpy as np

import zoo
from benchmarks.made_up import data_for
from benchmarks.measuring import (
    call_seconds,
    command_cost,
    keras_import,
    once_seconds,
    process_cost,
    show,
)
from zoo import registry
from zoo.cli import prefer_onednn
from zoo.data import load_data
from zoo.data.batches import Batches
from zoo.runs.folder import RunFolder
from zoo.runs.request import DEFAULT_MINUTES

RECIPES = Path(__file__).resolve().parents[2] / "recipes"


def matmul_rate() -> float:
    """The FLOPs a second of a large float32 product."""
    import tensorflow as tf

    x = tf.random.normal((2048, 2048))
    return 2 * 2048**3 / call_seconds(lambda: tf.matmul(x, x))


def flops(model: Any, batch: tuple[np.ndarray, ...]) -> int:
    """Those of a step's convolutions and matrix products, without any whose result is unused."""
    import tensorflow as tf
    from tensorflow.python.framework.ops import get_stats_for_node_def

    step = tf.function(model.train_step, autograph=False)
    graph = step.get_concrete_function(tuple(map(tf.constant, batch))).graph
    pending, used = [*graph.control_outputs, *(x.op for x in graph.outputs)], set()
    while pending:
        if (op := pending.pop()) not in used:
            used.add(op)
            pending += [*(x.op for x in op.inputs), *op.control_inputs]
    products = (op for op in used if re.search("Conv2[Dd]|MatMul", op.type))
    return sum(get_stats_for_node_def(graph, op.node_def, "flops").value or 0 for op in products)


def entries(work: Path, data: str) -> None:
    prefer_onednn({})  # as `zoo train` does, before TensorFlow is imported
    from zoo.runs.journal import Journal, is_scoring_step
    from zoo.runs.loop import save_interval
    from zoo.training.backend import backend

    for entry in registry.ENTRIES:
        source, run = data_for(entry, work), RunFolder(work / entry)
        model, plan = zoo.train(entry, source, run.path, steps=1), run.stored_plan()
        assert plan
        dataset = load_data(source, condition=model.condition)
        batches = Batches(dataset, plan.settings["batch_size"], seed=0)
        train = backend.Devices(model).stepper(model)

        step, rate = call_seconds(functools.partial(train, batches[0])), matmul_rate()
        share = flops(model, batches[0]) / step / rate
        show(f"{entry}: a step of {batches.size} images", step)
        click.echo(f"  that is {share:.2f} of matmul's {rate / 1e9:.0f} GFLOP/s")
        reading = once_seconds(functools.partial(some_batches, batches, 20)) / 20
        show(f"{entry}: its input", reading, step, "a step")
        compare_fit(entry, model, train, some_batches(batches, max(8, round(3 / step))))

        # A default run takes ten minutes, so this adds up the times of its parts.
        journal, budget = Journal(run, model, dataset, tensorboard=False), 60 * DEFAULT_MINUTES
        first_score, score = (once_seconds(journal.score_and_save) for _ in range(2))
        scorings = sum(map(is_scoring_step, range(1, int(budget / step))))
        save, report = once_seconds(journal.save), once_seconds(journal.write_report)
        parts = first_score + scorings * score, save * budget / save_interval(save), report
        show(f"{entry}: scores, pictures and checkpoints", sum(parts), budget, "a default run")
        click.echo("  scores {:.0f} s, saves {:.0f} s, final report {:.0f} s".format(*parts))


def some_batches(batches: Batches, count: int) -> list[tuple[np.ndarray, ...]]:
    return [batches[step] for step in range(count)]


def compare_fit(entry: str, model: Any, train: Any, batches: list[tuple[np.ndarray, ...]]) -> None:
    """In turns, since a machine's speed drifts. What `fit` does once an epoch is left out."""
    import keras
    import tensorflow as tf

    clock: list[float] = []
    timer = keras.callbacks.LambdaCallback(
        on_train_batch_end=lambda *_, **__: clock.append(time.perf_counter())
    )
    arrays = tuple(np.concatenate(part) for part in zip(*batches, strict=True))
    dataset = tf.data.Dataset.from_tensor_slices(arrays).batch(len(batches[0][0]))
    fitted, plain = [], []
    for _ in range(2):
        clock.clear()
        model.fit(dataset, shuffle=False, verbose=0, callbacks=[timer])
        fitted += [after - before for before, after in itertools.pairwise(clock)]
        plain += [once_seconds(functools.partial(train, batch)) for batch in batches]
    show(f"{entry}: a step in fit", float(np.median(fitted)), float(np.median(plain)), "a loop's")


def recipes(work: Path, data: str) -> None:
    """From the command to a TFLite file, with next to no training."""
    cold = keras_import(), "import keras"
    for entry in registry.ENTRIES:
        source, run = data_for(entry, work), work / entry
        cost = process_cost(RECIPES / f"{entry}.py", "--data", source, "--steps", 10, "--out", run)
        show(f"recipes/{entry}.py, 10 steps", cost, *cold)
        show(f"zoo evaluate, {entry}", command_cost("evaluate", run, "--data", source), *cold)


def digits(work: Path, data: str) -> None:
    words = ["train", "projection", "--data", data, "--out", work / "run", "--minutes", 2]
    show("zoo train --minutes 2, empty cache", command_cost(*words), 120, "its budget")
    for name, model in (("a run", work / "run"), ("a preset", "projection-mnist")):
        cost = command_cost("evaluate", model, "--data", data, tries=2)
        show(f"zoo evaluate, {name}, cached", cost, keras_import(), "import keras")
