"""Clocks, baselines, and the line that each result is printed as."""

import contextlib
import functools
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
import psutil

import zoo
from zoo.export.runners import tflite_runner


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def process_cost(*arguments: object, status: int = 0) -> Cost:
    """Wall time and peak resident memory of a new Python process."""
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as output:
        command = [sys.executable, *map(str, arguments)]
        process = psutil.Popen(command, stdout=output, stderr=subprocess.STDOUT)
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.005)
        if process.returncode != status:
            output.seek(0)
            raise click.ClickException(output.read().decode(errors="replace")[-2000:])
    return Cost(time.perf_counter() - start, peak / 1e6)


def command_cost(*words: object, tries: int = 1, status: int = 0) -> Cost:
    return min(process_cost("-m", "zoo", *words, status=status) for _ in range(tries))


@functools.cache
def keras_import() -> float:
    show("import keras", cost := min(process_cost("-c", "import keras") for _ in range(3)))
    return cost.seconds


def once_seconds(function: Callable[[], object]) -> float:
    return timeit.timeit(function, number=1)


def call_seconds(function: Callable[[], object]) -> float:
    """The median time of a warm call."""
    function()
    calls = max(1, round(0.1 / once_seconds(function)))
    return float(np.median(timeit.repeat(function, repeat=5, number=calls))) / calls


def in_turns(*functions: Callable[[], object], rounds: int = 5) -> list[float]:
    """The median time of each warm call. They take turns, since a machine's speed drifts."""
    times = [[once_seconds(function) for function in functions] for _ in range(1 + rounds)]
    return [float(seconds) for seconds in np.median(times[1:], axis=0)]


def file_seconds(folder: Path) -> float:
    """One image from a TFLite file, on one thread."""
    lite = zoo.load(folder)
    inputs = lite.condition.test_inputs(1) | {"noise": np.ones((1, lite.noise_dim), np.float32)}
    run = tflite_runner(folder / "model.tflite", most_threads=1)
    return call_seconds(lambda: run(inputs))


def show(job: str, cost: float | Cost, baseline: float = 0, of: str = "") -> None:
    seconds, megabytes = cost if isinstance(cost, Cost) else (cost, 0)
    duration = f"{seconds:.2f} s" if seconds >= 0.1 else f"{seconds * 1000:.3f} ms"
    memory = f"{megabytes:,.0f} MB" if megabytes else ""
    ratio = f"{seconds / baseline:.3f} of {of}" if baseline else ""
    click.echo(f"{job:58}{duration:>11}{memory:>10}  {ratio}")
