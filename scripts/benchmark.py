"""Times the zoo's jobs, each beside a baseline from the same run. Use an idle machine.

    python scripts/benchmark.py              # all parts
    python scripts/benchmark.py generate     # or: train, data, limits, translate, pairs, web

It needs the `test` extra, and for `web` Chromium and npm.
The `train` part uses MNIST, or what --data names.
"""

import contextlib
import os
import struct
import subprocess
import sys
import tempfile
import time
import timeit
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
import psutil
from browser import choose, chromium, serving, settle
from PIL import Image

import zoo
from zoo import limits, presets
from zoo.data import load_data
from zoo.data.batches import Batches
from zoo.demo.server import DemoServer

PRESET = "projection-mnist"
TRANSLATORS = ("pix2pix-facades", "spade-facades")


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


def call_seconds(function: Callable[[], object]) -> float:
    """The median time of a warm call."""
    function()
    timer = timeit.Timer(function)
    calls, _ = timer.autorange()
    return float(np.median(timer.repeat(5, calls))) / calls


def show(job: str, cost: float | Cost, baseline: float = 0, of: str = "") -> None:
    seconds, megabytes = cost if isinstance(cost, Cost) else (cost, 0)
    duration = f"{seconds:.2f} s" if seconds >= 0.1 else f"{seconds * 1000:.3f} ms"
    memory = f"{megabytes:,.0f} MB" if megabytes else ""
    ratio = f"{seconds / baseline:.3f} of {of}" if baseline else ""
    click.echo(f"{job:52}{duration:>11}{memory:>10}  {ratio}")


def generate(work: Path, data: str) -> None:
    cold = min(process_cost("-c", "import keras") for _ in range(3))
    show("import keras", cold)
    jobs: dict[str, list[object]] = {
        "zoo list": ["list"],
        "zoo generate, one digit": ["generate", PRESET, 7, "--out", work / "one.png"],
        "zoo generate, 10,000 digits": [
            "generate",
            PRESET,
            "--count",
            1000,
            "--out",
            work / "x.npz",
        ],
        "zoo export to TFLite": ["export", PRESET, "--out", work / "export"],
    }
    for job, words in jobs.items():
        show(job, min(process_cost("-m", "zoo", *words) for _ in range(3)), cold.seconds, "that")

    model, many = zoo.load(PRESET), np.arange(10_000) % 10
    inputs = {"noise": np.zeros((10_000, model.noise_dim), np.float32), "label": many}
    one = {name: values[:1] for name, values in inputs.items()}
    predict = call_seconds(lambda: model.ema_generator.predict(one, verbose=0))
    show("Keras' predict, one image", predict)
    show("generate, one image, Keras", call_seconds(lambda: model.generate([7])), predict, "that")
    lite = zoo.load(PRESET, runtime="tflite")
    seconds = call_seconds(lambda: lite.generate([7], noise=one["noise"]))
    show("generate, one image, TFLite", seconds, predict, "that")
    predict = call_seconds(lambda: model.ema_generator.predict(inputs, 250, verbose=0))
    show("Keras' predict, 10,000 images", predict)
    show(
        "generate, 10,000 images, Keras",
        call_seconds(lambda: model.generate(many)),
        predict,
        "that",
    )


def train(work: Path, data: str) -> None:
    words = ["-m", "zoo", "train", "projection", "--data", data, "--out", work / "run"]
    show(
        "zoo train --minutes 2, empty cache",
        process_cost(*words, "--minutes", 2),
        120,
        "its budget",
    )
    show(
        "zoo evaluate, cached", process_cost("-m", "zoo", "evaluate", work / "run", "--data", data)
    )


def make_photos(folder: Path, count: int, size: tuple[int, int], mode: str, classes: int) -> Path:
    """Smooth, distinct JPEG files."""
    source = np.random.RandomState(0)
    for i in range(count):
        path = folder / f"class {i % classes}" / f"{i}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        coarse = Image.fromarray(source.randint(0, 256, (6, 8, 3), np.uint8))
        coarse.convert(mode).resize(size, Image.Resampling.BICUBIC).save(path)
    return folder


def data(work: Path, data: str) -> None:
    def train_on(folder: Path, *options: object) -> Cost:
        words = ["train", "projection", "--data", folder, "--out", work / f"{folder.name} run"]
        return process_cost("-m", "zoo", *words, "--steps", 20, *options)

    first = 0.0
    for count in (5_000, 50_000):
        folder = make_photos(work / str(count), count, (160, 120), "RGB", classes=10)
        words = ["-m", "zoo", "preview", "projection", "--data", folder, "--out", work / "p.png"]
        cost = process_cost(*words)
        show(f"read {count:,} files", cost, first, "the time for 5,000")
        show(f"read {count:,} files, cached", process_cost(*words), cost.seconds, "the first time")
        show(f"train 20 steps on {count:,} files", train_on(folder))
        first = cost.seconds
    grey = make_photos(work / "grey", 1000, (300, 200), "L", classes=4)
    show(
        "train 20 steps, 300x200 grey",
        train_on(grey, "--size", "300x200", "--set", "batch_size=64"),
    )
    many = make_photos(work / "many", 5000, (32, 32), "RGB", classes=1000)
    show("train 20 steps, 1,000 classes", train_on(many))

    from zoo.training.backend import backend

    dataset = load_data(folder)
    gan, batches = zoo.ProjectionGAN(10, dataset.image_shape), Batches(dataset, 64, seed=0)
    gan.compile()
    step, batch, steps = backend.Devices().stepper(gan), batches[0], iter(range(10**9))
    seconds = call_seconds(lambda: step(batch))
    show("a step, 64 colour images of 64x64", seconds)
    show(
        "its input, from 50,000 files", call_seconds(lambda: batches[next(steps)]), seconds, "that"
    )


def file_seconds(folder: Path) -> float:
    """One image from a TFLite file, on one thread."""
    lite = zoo.load(folder)
    inputs = lite.condition.test_inputs(1) | {"noise": np.ones((1, lite.noise_dim), np.float32)}
    return call_seconds(lambda: lite.run_generator(inputs))


def translate(work: Path, data: str) -> None:
    zoo.Pix2Pix(paper=True).export(work / "paper")
    paper = file_seconds(work / "paper")
    show("the paper's U-Net, float32 TFLite", paper)
    for name in TRANSLATORS:
        show(f"{name}, shipped TFLite", file_seconds(presets.folder(name)), paper, "that")

    cold = min(process_cost("-c", "import keras") for _ in range(3))
    show("import keras", cold)
    for name in TRANSLATORS:
        condition = zoo.load(name, runtime="tflite").condition
        picture = Image.fromarray(condition.pictures(condition.sample_inputs(1))[0])
        for count, side in ((1, 256), (500, 256), (1, 3000)):
            (folder := work / f"{name} {count} {side}").mkdir()
            for i in range(count):
                picture.resize((side, side), Image.Resampling.NEAREST).save(folder / f"{i}.png")
            cost = process_cost("-m", "zoo", "generate", name, folder, "--out", work / "out")
            show(f"zoo generate {name}, {count} of {side}x{side}", cost, cold.seconds, "that")


def pairs(work: Path, data: str) -> None:
    """Each preset's recipe, on made-up pairs."""
    photos = make_photos(work / "pairs" / "photos", 400, (256, 256), "RGB", classes=1)
    (maps := work / "pairs" / "labels" / "class 0").mkdir(parents=True)
    for path in photos.rglob("*.jpg"):
        Image.open(path).convert("L").point(lambda x: x // 22).save(maps / f"{path.stem}.png")
    for name in TRANSLATORS:
        words = ["train", presets.settings(name)["entry"], "--preset", name, "--steps", 300]
        cost = process_cost("-m", "zoo", *words, "--data", work / "pairs", "--out", work / name)
        show(f"300 steps of {name}, with scoring", cost)
        cost = process_cost("-m", "zoo", "evaluate", name, "--data", work / "pairs")
        show(f"zoo evaluate {name}, 400 pairs", cost)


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


def refusals(work: Path, data: str) -> None:
    def chunk(content: bytes) -> bytes:
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    (work / "pixels" / "a").mkdir(parents=True)
    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", 50_000, 50_000, 8, 2, 0, 0, 0))
    (work / "pixels" / "a" / "x.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT"))
    for i in range(limits.MAX_CLASSES + 1):
        (work / "classes" / str(i)).mkdir(parents=True)
    for i in range(limits.MAX_FILES + 1):
        if i % 10_000 == 0:
            (folder := work / "files" / str(i)).mkdir(parents=True)
        (folder / f"{i}.jpg").touch()
    for name in ("pixels", "classes", "files"):
        words = ["-m", "zoo", "train", "projection", "--data", work / name, "--out", work / "run"]
        show(f"refuse too many {name}", process_cost(*words, status=2))


PARTS = {"generate": generate, "train": train, "data": data, "limits": refusals}
PARTS |= {"translate": translate, "pairs": pairs, "web": web}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--data", "source", default="tfds:mnist", show_default=True)
def main(parts: tuple[str, ...], source: str) -> None:
    for part in parts or PARTS:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as work:
            os.environ["ZOO_CACHE"] = str(Path(work, "cache"))
            PARTS[part](Path(work), source)


if __name__ == "__main__":
    main()
