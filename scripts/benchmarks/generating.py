"""Using the presets: starting, loading, drawing and exporting."""

import functools
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from browser import choose, chromium, serving, settle
from PIL import Image

import zoo
from benchmarks.arithmetic import MATMUL_FLOPS, flops, matmul
from benchmarks.measuring import (
    call_seconds,
    command_cost,
    file_seconds,
    in_turns,
    keras_import,
    once_seconds,
    process_cost,
    show,
)
from zoo import presets
from zoo.conditions.base import Inputs, count_of
from zoo.demo.server import DemoServer

TRANSLATORS = ("pix2pix-facades", "spade-facades")


def start(work: Path, data: str) -> None:
    """Commands, each as a new process."""
    cold = keras_import(), "import keras"
    show("zoo list", command_cost("list", tries=3), *cold)
    show("zoo --help", command_cost("--help", tries=3), *cold)
    show("a mistyped option", command_cost("train", "--stpes", tries=3, status=2), *cold)
    for name in zoo.list_presets():
        condition = zoo.load(name, runtime="tflite").condition
        word = np.ravel(condition.examples()[0])[0]
        if (pictures := condition.pictures(condition.sample_inputs(1))) is not None:
            Image.fromarray(pictures[0]).save(word := work / "input.png")
        cost = command_cost("generate", name, word, "--out", work / "one.png", tries=3)
        show(f"zoo generate {name}, one picture", cost, *cold)
    for count in (10_000, 100_000):
        words = ["projection-mnist", "--count", count // 10, "--out"]
        show(f"zoo generate, {count:,} digits", command_cost("generate", *words, work / "x.npz"))
        show(f"zoo top-up, {count:,} digits", command_cost("top-up", *words, work / str(count)))


def generate(work: Path, data: str) -> None:
    """In Python, once Keras is imported."""
    for name in zoo.list_presets():
        show(f"{name}: load", once_seconds(functools.partial(zoo.load, name)))
        model, lite = zoo.load(name), zoo.load(name, runtime="tflite")
        count = min(10_000, 2**23 // math.prod(model.image_shape[:2]))
        examples = model.condition.examples()
        asked = [examples[i % len(examples)] for i in range(count)]
        noise = np.random.RandomState(0).randn(count, model.noise_dim).astype(np.float32)
        inputs = model.condition.encode(asked) | {"noise": noise}

        one = {key: rows[:1] for key, rows in inputs.items()}
        predict = call_seconds(functools.partial(model.ema_generator.predict, one, verbose=0))
        for runtime, sampler in (("Keras", model), ("TFLite", lite)):
            seconds = call_seconds(functools.partial(sampler.generate, asked[:1]))
            show(f"{name}: one image, {runtime}", seconds, predict, "predict")
        least = flops(model.call, one) / MATMUL_FLOPS * call_seconds(matmul())
        show(f"{name}: its arithmetic at matmul's rate", least, predict, "predict")

        bare = [bare_generator(model, inputs, parts) for parts in (16, 64)]
        seconds, *baselines = in_turns(functools.partial(model.generate, asked), *bare)
        show(f"{name}: {count:,} images, Keras", seconds, min(baselines), "the bare generator")


def jax(work: Path, data: str) -> None:
    """From a new process to a first picture in Keras, on either backend."""
    for name in zoo.list_presets():
        code = f"import zoo; m = zoo.load({name!r}); m.generate(m.condition.examples()[:1])"
        on_tensorflow, on_jax = (
            process_cost("-c", f"import os; os.environ['KERAS_BACKEND'] = {backend!r}; {code}")
            for backend in ("tensorflow", "jax")
        )
        show(f"{name}: a first picture on JAX", on_jax, on_tensorflow.seconds, "TensorFlow's")


def bare_generator(model: Any, inputs: Inputs, parts: int) -> Callable[[], object]:
    """Runs the compiled network alone, on tensors that are ready."""
    import tensorflow as tf

    run, size = tf.function(model.ema_generator), -(-count_of(inputs) // parts)
    batches = list(tf.data.Dataset.from_tensor_slices(inputs).batch(size))
    return lambda: [run(batch).shape for batch in batches]


def export(work: Path, data: str) -> None:
    for name in zoo.list_presets():
        for format in ("tflite", "onnx", "savedmodel"):
            cost = command_cost("export", name, "--format", format, "--out", work / name)
            show(f"zoo export {name} to {format}", cost, keras_import(), "import keras")


def translate(work: Path, data: str) -> None:
    zoo.Pix2Pix(paper=True).export(work / "paper")
    paper = file_seconds(work / "paper")
    show("the paper's U-Net, float32 TFLite", paper)
    for name in TRANSLATORS:
        show(f"{name}, shipped TFLite", file_seconds(presets.folder(name)), paper, "that")

    for name in TRANSLATORS:
        condition = zoo.load(name, runtime="tflite").condition
        picture = Image.fromarray(condition.pictures(condition.sample_inputs(1))[0])
        for count, side in ((500, 256), (1, 3000)):
            (folder := work / f"{name} {count} {side}").mkdir()
            for i in range(count):
                picture.resize((side, side), Image.Resampling.NEAREST).save(folder / f"{i}.png")
            cost = command_cost("generate", name, folder, "--out", work / "out")
            show(f"zoo generate {name}, {count} of {side}x{side}", cost)


def web(work: Path, data: str) -> None:
    """As the demo's page reports it: from its controls to the picture on its canvas."""
    with serving(server := DemoServer()), chromium() as browser:
        page, start = browser.new_page(), time.perf_counter()
        page.goto(server.url)
        settle(page)
        show("the demo's first pictures", time.perf_counter() - start)
        for name in server.names:
            choose(page, name)
            times = []
            for _ in range(9):
                page.click("#next")
                settle(page)
                times.append(float(page.inner_text("#time").split()[0]) / 1000)
            native = file_seconds(presets.folder(name))
            show(f"{name} in Chromium", float(np.median(times)), native, "LiteRT in Python")
