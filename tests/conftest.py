import os
import random
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from zoo import cli

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared" / "data"
NAMES = ["left", "middle", "right"]
SMALL = ["--set", "width=4", "--set", "batch_size=16", "--set", "augment=none"]
PLAIN = {"critic": 0, "perceptual": 0, "width": 4, "discriminator_width": 4}  # fetches nothing

# `zoo train` would turn it on, and its results are compared exactly with those of this process.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
# Each of pytest's workers has a core, and more threads would only spin while they wait for one.
for name in ("TF_NUM_INTRAOP_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(name, "1")
os.environ.setdefault("TF_NUM_INTEROP_THREADS", "-1")  # ops run on the thread that calls them
THREADS = {"TF_NUM_INTEROP_THREADS": "2"}  # for tests of replicas, or of what a race would spoil
LIKE_THE_COMMAND = "import atexit, gc; gc.set_threshold(100_000); atexit.register(gc.freeze)\n"
exec(LIKE_THE_COMMAND)
settings.register_profile("quick", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("quick")
needs_shared = pytest.mark.skipif(not SHARED.exists(), reason="needs the public sample data")


def bars(count=600, seed=0):
    """A made-up set: the class is where a bar stands; its length and brightness vary."""
    source = np.random.RandomState(seed)
    labels = np.arange(count) % 3
    images = np.zeros((count, 16, 16, 1), np.uint8)
    for image, label in zip(images, labels, strict=True):
        top, bottom = source.randint(0, 7), source.randint(10, 17)
        image[top:bottom, 1 + 5 * label : 5 + 5 * label] = source.randint(140, 256)
    return images, labels


def column_maps(labels):
    """For the same set: a label map that marks the bar's column.

    Mirrored, each is another of the three, so int8's check meets no kind that calibration lacked.
    """
    place, offset = np.divmod(np.arange(16), 5)
    columns = (place == np.asarray(labels)[:, None]) & (offset > 0)
    return np.repeat(columns[:, None], 16, axis=1).astype(np.uint8)


def sketches(labels):
    return 255 * column_maps(labels)[..., None]


def captions(labels):
    return np.array([f"A bar on the {NAMES[label]}." for label in labels])


def bar_position(images):
    return images[:, :, 1:, 0].reshape(len(images), 16, 3, 5).sum((1, 3), dtype=int).argmax(1)


def python(*arguments, env=None, check=True, **options):
    """Run a new interpreter."""
    if arguments[0] == "-c":
        arguments = "-c", LIKE_THE_COMMAND + arguments[1], *arguments[2:]
    result = subprocess.run(
        [sys.executable, *map(str, arguments)],
        env=os.environ | (env or {}),
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=600,
        **options,
    )
    assert not check or result.returncode == 0, result.stderr[-3000:]
    return result


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    os.environ["ZOO_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    # In JAX's processes, compiling takes far longer than the few steps do.
    os.environ["JAX_DISABLE_MOST_OPTIMIZATIONS"] = "1"
    os.environ["JAX_COMPILATION_CACHE_DIR"] = str(tmp_path_factory.mktemp("compiled"))
    os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0"


@pytest.fixture(autouse=True)
def _same_first_weights():
    random.seed(0)  # Keras' initialisers take their seeds from it


@pytest.fixture(scope="session")
def bars_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "bars.npz"
    images, labels = bars()
    np.savez(path, images=images, labels=labels, class_names=NAMES)
    return path


@pytest.fixture
def offline(monkeypatch):
    """No ImageNet weights can be had."""
    from zoo.pretrained import hub

    def fetch(repository):
        raise hub.NotFetched(f"Cannot fetch {repository}.")

    monkeypatch.setattr(hub, "fetch", fetch)


@pytest.fixture(scope="session")
def online():
    from zoo.pretrained import hub, mobilenet, resnet

    try:
        return [hub.fetch(network.REPOSITORY) for network in (mobilenet, resnet)]
    except hub.NotFetched as error:
        pytest.skip(str(error))


@pytest.fixture
def command(capfd, monkeypatch):
    """Run `zoo` in this process; return its exit status, standard output and standard error."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["zoo", *map(str, arguments)])
        capfd.readouterr()
        try:
            cli.main()
        except SystemExit as stop:
            return (stop.code, *capfd.readouterr())
        return (0, *capfd.readouterr())

    return run


@pytest.fixture
def recipe(monkeypatch, tmp_path):
    """Run an entry's recipe in this process, in the test's folder."""

    def run(entry, *arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", ["recipe", *map(str, arguments)])
        runpy.run_path(ROOT / "recipes" / f"{entry}.py", run_name="__main__")

    return run
