"""Training and scoring each entry, with its default settings."""

import functools
import shutil
import time
from pathlib import Path
from typing import Any

import click
import numpy as np

import zoo
from benchmarks.arithmetic import MATMUL_FLOPS, flops, matmul
from benchmarks.made_up import data_for
from benchmarks.measuring import (
    command_cost,
    in_turns,
    keras_import,
    once_seconds,
    process_cost,
    show,
)
from zoo import registry
from zoo.cli import prefer_onednn
from zoo.data import Dataset, load_data
from zoo.data.batches import Batches
from zoo.files import cache_folder
from zoo.runs.folder import RunFolder
from zoo.runs.request import DEFAULT_MINUTES

RECIPES = Path(__file__).resolve().parents[2] / "recipes"


def entries(work: Path, data: str) -> None:
    prefer_onednn({})  # as `zoo train` does, before TensorFlow is imported
    from zoo.training.backend import backend

    for entry in registry.ENTRIES:
        source, run = data_for(entry, work), RunFolder(work / entry)
        model, plan = zoo.train(entry, source, run.path, steps=1), run.stored_plan()
        assert plan
        dataset = load_data(source, condition=model.condition)
        batches = Batches(dataset, plan.settings["batch_size"], seed=0)
        train = backend.Devices(model).stepper(model)

        step, product = in_turns(functools.partial(train, batches[0]), matmul(), rounds=15)
        rate = MATMUL_FLOPS / product
        share = flops(model.train_step, batches[0]) / step / rate
        show(f"{entry}: a step of {batches.size} images", step)
        click.echo(f"  that is {share:.2f} of matmul's {rate / 1e9:.0f} GFLOP/s")
        reading = once_seconds(functools.partial(some_batches, batches, 20)) / 20
        show(f"{entry}: its input", reading, step, "a step")
        compare_fit(entry, model, train, some_batches(batches, max(20, round(6 / step))))

        time_journal(entry, run, model, dataset, step)


def time_journal(entry: str, run: RunFolder, model: Any, dataset: Dataset, step: float) -> None:
    """A default run takes ten minutes, so this adds up its parts' times, from an empty cache."""
    from zoo.runs.journal import GLIMPSES, Journal, is_scoring_step
    from zoo.runs.loop import SAVE_SECONDS

    run.classifier.unlink(missing_ok=True)
    for name in ("classifiers", "features"):
        shutil.rmtree(cache_folder(name), ignore_errors=True)
    start, budget = time.perf_counter(), 60 * DEFAULT_MINUTES
    journal = Journal(run, model, dataset, tensorboard=False)
    journal.score_and_save()
    first = time.perf_counter() - start
    jobs = journal.score_and_save, journal.glimpse, journal.write_report
    score, glimpse, report = map(once_seconds, jobs)
    save = once_seconds(functools.partial(journal.save, quickly=True))
    scorings = sum(map(is_scoring_step, range(1, int(budget / step))))
    parts = {
        "scores": first + scorings * score,
        "pictures": len(GLIMPSES) * glimpse,
        "saves": save * budget / SAVE_SECONDS,
        "final report": report,
    }
    show(f"{entry}: scores, pictures and checkpoints", sum(parts.values()), budget, "a default run")
    click.echo("  " + ", ".join(f"{name} {seconds:.0f} s" for name, seconds in parts.items()))


def some_batches(batches: Batches, count: int) -> list[tuple[np.ndarray, ...]]:
    return [batches[step] for step in range(count)]


def compare_fit(entry: str, model: Any, train: Any, batches: list[tuple[np.ndarray, ...]]) -> None:
    """Step by step in turns, since a machine's speed drifts. The end of an epoch is left out."""
    import keras
    import tensorflow as tf

    clock: list[float] = []

    def plain_step(index: int, logs: Any) -> None:
        clock.append(time.perf_counter())
        train(batches[index])
        clock.append(time.perf_counter())

    arrays = tuple(np.concatenate(part) for part in zip(*batches, strict=True))
    dataset = tf.data.Dataset.from_tensor_slices(arrays).batch(len(batches[0][0]))
    turns = keras.callbacks.LambdaCallback(on_train_batch_end=plain_step)
    model.fit(dataset, shuffle=False, verbose=0, callbacks=[turns])
    plain, fitted = (float(np.median(np.diff(clock)[first::2])) for first in (0, 1))
    show(f"{entry}: a step in fit", fitted, plain, "a loop's")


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
