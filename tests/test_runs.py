"""Run folders, with real kills."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time

import keras
import numpy as np
import pytest
from conftest import NAMES, SMALL, THREADS, bar_position, bars, contents, python
from PIL import Image

import zoo
from zoo.data import load_data
from zoo.evaluation import class_scorer
from zoo.loading import stored_record
from zoo.runs import fine_tuning, journal
from zoo.runs.folder import RunFolder
from zoo.runs.request import Budget
from zoo.runs.session import Session
from zoo.training.watch import all_finite, state_variables

STEPS = 1020  # past the first score, so that there are two checkpoints to choose from
OFTEN = "import zoo.cli, zoo.runs.loop; zoo.runs.loop.SAVE_SECONDS = 0.2; zoo.cli.main()"
posix_only = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals and limits")


def arguments(data, out, *more, steps=STEPS):
    return ["train", "projection", "--data", data, "--out", out, "--steps", steps, *SMALL, *more]


def log(run):
    return [json.loads(line) for line in (run / "log.jsonl").read_text().splitlines()]


def assert_same_state(one, other):
    for name in ("last.keras", "best.keras"):
        states = (state_variables(zoo.load(run / name)) for run in (one, other))
        for a, b in zip(*states, strict=True):
            np.testing.assert_array_equal(a.numpy(), b.numpy(), a.path)


def start(data, run, until_step):
    """Start a run that saves often, and return once its log has come this far."""
    words = map(str, arguments(data, run))
    process = subprocess.Popen([sys.executable, "-c", OFTEN, *words], stderr=subprocess.DEVNULL)
    while process.poll() is None:
        path = run / "log.jsonl"
        if path.exists() and f'"step": {until_step},' in path.read_text():
            return process
        time.sleep(0.01)
    raise AssertionError(f"the run ended with status {process.returncode}")


@pytest.fixture(scope="module")
def unbroken(bars_file, tmp_path_factory):
    run = tmp_path_factory.mktemp("unbroken") / "run"
    result = python("-m", "zoo", *arguments(bars_file, run, "--tensorboard"), env=THREADS)
    assert "left" in result.stderr and "first discriminator loss" in result.stderr
    assert not any(noise in result.stderr for noise in ("oneDNN", "absl", "WARNING", "cuda"))
    return run


@pytest.fixture
def finished(unbroken, tmp_path):
    return shutil.copytree(unbroken, tmp_path / "moved")


def test_the_run_folder(unbroken, bars_file):
    rows = log(unbroken)
    assert [row["step"] for row in rows] == [*range(0, 1001, 50), STEPS]
    assert rows[0]["d_loss"] == pytest.approx(1.386, abs=0.3)
    best = min(
        (row for row in rows if "coverage" in row), key=lambda row: class_scorer.rank(row, 600)
    )
    model = zoo.load(unbroken)
    assert model.record.steps == best["step"] == int(model.step.numpy())
    assert stored_record(unbroken / "last.keras").images_seen == STEPS * 16
    assert bar_position(model.generate(NAMES, seed=0)).tolist() == [0, 1, 2]
    assert json.loads((unbroken / "report.json").read_text())["accuracy"] == best["accuracy"]
    assert Image.open(unbroken / "grid.png").size == (3 * 18 - 2, 8 * 18 - 2)
    assert np.asarray(Image.open(unbroken / "losses.png")).std() > 0
    drawn = [int(x.stem[-7:]) for x in sorted(unbroken.glob("grids/*"))]
    assert drawn == [100, 250, 500, 1000, STEPS]
    (events,) = (unbroken / "tensorboard").iterdir()
    assert b"d_loss" in events.read_bytes() and b"PNG" in events.read_bytes()
    for content in contents(unbroken).values():
        assert str(bars_file.parent).encode() not in content


@posix_only
def test_kills_ctrl_c_a_full_disk_and_a_move_change_nothing(unbroken, bars_file, tmp_path, command):
    import resource

    run = tmp_path / "run"
    process = start(bars_file, run, until_step=50)
    process.send_signal(signal.SIGSTOP)
    status, _, message = command(*arguments(bars_file, run))
    assert status == 2 and "Another process" in message
    process.kill()
    process.wait()

    process = start(bars_file, run, until_step=100)
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    stopped_at = stored_record(run / "last.keras").steps
    assert 100 <= stopped_at < 250
    assert (run / "grid.png").read_bytes() == (run / "grids" / "step-0000100.png").read_bytes()

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    result = python("-c", OFTEN, *arguments(bars_file, run), check=False, preexec_fn=fill_disk)
    assert result.returncode == 1 and "disk is full" in result.stderr
    assert "Traceback" not in result.stderr
    assert stored_record(run / "last.keras").steps == stopped_at

    process = start(bars_file, run, until_step=1000)  # it is writing its checkpoints now
    time.sleep(0.1)
    process.kill()
    process.wait()
    with (run / "log.jsonl").open("a") as file:
        file.write('{"step": 3')

    moved, data = run.rename(tmp_path / "moved"), shutil.copy(bars_file, tmp_path / "renamed.npz")
    python("-m", "zoo", *arguments(data, moved), env={"ZOO_CACHE": str(tmp_path / "other cache")})
    assert_same_state(unbroken, moved)
    assert [row["step"] for row in log(moved)] == [row["step"] for row in log(unbroken)]
    assert not list(moved.rglob(".zoo-partial-*"))


def test_a_finished_run_says_so_and_a_larger_budget_extends_it(finished, bars_file, command):
    before = contents(finished)
    status, _, message = command(*arguments(bars_file, finished))
    assert status == 0 and "is finished" in message and contents(finished) == before
    assert command(*arguments(bars_file, finished, steps=STEPS + 5))[0] == 0
    assert stored_record(finished / "last.keras").steps == STEPS + 5


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (["--set", "width=8"], "width is 4, not 8"),
        (["--set", "batch_size=32"], "batch_size is 16, not 32"),
        (["--seed", "1"], "seed is 0, not 1"),
        (["--size", "20"], "size is 16x16, not 20x20"),
        ({"class_names": ["a", "b", "c"]}, "classes is left, middle, right, not a, b, c"),
        ({"images": bars(seed=1)[0]}, "the data holds other images"),
    ],
)
def test_other_settings_or_data_are_refused_by_name(
    finished, bars_file, tmp_path, command, change, named
):
    if isinstance(change, dict):
        np.savez(tmp_path / "other.npz", **dict(np.load(bars_file)) | change)
        bars_file, change = tmp_path / "other.npz", []
    before = contents(finished)
    status, _, message = command(*arguments(bars_file, finished, *change, steps=900))
    assert status == 2 and named in message and contents(finished) == before


def test_a_newer_run_format_is_refused(finished):
    plan = json.loads((finished / "run.json").read_text())
    (finished / "run.json").write_text(json.dumps(plan | {"format_version": 2}))
    with pytest.raises(zoo.InputError, match="format version 2.*upgrade"):
        zoo.load(finished)


def test_someone_elses_files_are_not_overwritten(bars_file, tmp_path, command):
    (tmp_path / "best.keras").write_text("mine")
    status, _, message = command(*arguments(bars_file, tmp_path))
    assert status == 2 and "best.keras" in message
    assert list(contents(tmp_path).values()) == [b"mine"]


def test_the_best_checkpoint_outlives_worse_ones_and_a_nan(bars_file, tmp_path, monkeypatch):
    class Unlucky(zoo.ProjectionGAN):
        def generator_loss(self, logits):
            return super().generator_loss(logits) * keras.ops.where(self.step == 7, np.nan, 1.0)

    distances = iter([9.0, 2.0, 5.0])
    scores = {"accuracy": 1.0, "coverage": 0.5}
    monkeypatch.setattr(journal, "EARLY_SCORES", (2, 4, 6))
    monkeypatch.setattr(
        class_scorer.ClassScorer, "score", lambda *_: scores | {"frechet_distance": next(distances)}
    )
    model = Unlucky(3, (16, 16, 1), width=4)
    with pytest.raises(zoo.TrainingDiverged, match="at step 8.*of step 6"):
        zoo.train(model, bars_file, tmp_path, steps=20)
    assert stored_record(RunFolder(tmp_path).checkpoint()).steps == 4
    model.load_weights(tmp_path / "last.keras")
    assert int(model.step.numpy()) == 6 and all_finite(model.get_weights())


def test_with_few_images_the_distance_does_not_choose_the_checkpoint():
    early = {"frechet_distance": 70, "coverage": 0.98, "accuracy": 0.74}
    late = {"frechet_distance": 140, "coverage": 0.99, "accuracy": 0.86}
    assert class_scorer.rank(late, 150) < class_scorer.rank(early, 150)
    assert class_scorer.rank(late, 5000) > class_scorer.rank(early, 5000)


def test_a_budget_in_minutes_and_the_defaults_for_scarce_data(bars_file, tmp_path):
    model = zoo.train("acgan", bars_file, tmp_path, minutes=0.01, settings={"width": 4})
    assert stored_record(tmp_path / "last.keras").seconds >= 0.6
    assert model.settings.augment and model.condition.names == tuple(NAMES)


@pytest.mark.parametrize(("channels", "wanted"), [(1, (32, 8, 3)), (3, (64, 16, 1))])
def test_plenty_of_grey_images_get_a_head_start(channels, wanted, tmp_path):
    images, labels = bars(5000)
    np.savez(
        tmp_path / "x.npz",
        images=images // np.uint8([1, 2, 3])[:channels],
        labels=labels,
    )
    session = Session("projection", load_data(tmp_path / "x.npz"), RunFolder(tmp_path), {}, None)
    width = session.model.discriminator.get_layer("down_1").units
    assert (session.plan.settings["batch_size"], width) == wanted[:2]
    for optimizer in vars(session.model.optimizer.of).values():
        assert float(optimizer.learning_rate) == pytest.approx(wanted[2] * 1.5e-3)
        optimizer.iterations.assign(2500)
        assert float(optimizer.learning_rate) == pytest.approx(1.5e-3)


def test_fine_tuning_gets_no_head_start(tmp_path):
    images, labels = bars(5000)
    np.savez(tmp_path / "x.npz", images=images, labels=labels)
    zoo.ProjectionGAN(3, (16, 16, 1), head_start=100).save(parent := tmp_path / "parent.keras")
    session = Session("projection", load_data(tmp_path / "x.npz"), RunFolder(tmp_path), {}, parent)
    assert (session.model.settings.head_start, session.model.settings.discriminator_ratio) == (0, 1)


def test_a_stopped_run_is_calibrated_and_scored_once_when_finished(
    bars_file, tmp_path, monkeypatch, command
):
    def stop(self):
        signal.raise_signal(signal.SIGINT)

    run, scored, score = tmp_path / "run", [], class_scorer.ClassScorer.score
    monkeypatch.setattr(journal.Journal, "glimpse", stop)
    monkeypatch.setattr(class_scorer.ClassScorer, "score", lambda *x: scored.append(1) or score(*x))
    assert command(*arguments(bars_file, run))[0] == 130
    stopped = zoo.load(run).get_weights()
    assert command(*arguments(bars_file, run, steps=50))[0] == 0
    best = zoo.load(run / "best.keras").get_weights()
    assert all(map(np.array_equal, stopped, best, strict=True))
    assert len(scored) == 1 and json.loads((run / "report.json").read_bytes())["accuracy"] > 0


def test_a_run_of_minutes_skips_a_score_just_before_its_end(bars_file, tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "EARLY_SCORES", (1,))
    monkeypatch.setattr(journal, "LOG_STEPS", 1)
    zoo.train("projection", bars_file, tmp_path, minutes=0.07, settings={"width": 4})
    assert ["coverage" in row for row in log(tmp_path)].count(True) == 1
    assert [row["step"] for row in log(tmp_path)][:2] == [0, 1]
    assert not Budget(None, 1).ends_soon(40) and not Budget(10, None).ends_soon(9)


def test_fine_tuning_on_other_classes(unbroken, tmp_path):
    images, labels = bars()
    names = ["new", "right", "left", "newer"]
    np.savez(
        tmp_path / "x.npz", images=images, labels=np.array([2, 0, 1])[labels], class_names=names
    )
    model = zoo.train(
        "projection",
        tmp_path / "x.npz",
        tmp_path / "run",
        steps=1,
        from_model=unbroken,
        preset="projection-mnist",
    )
    assert model.settings.width == 4 and model.record.fine_tuned_from["data"] == {"name": "bars"}
    assert (
        np.mean(bar_position(model.generate(["left", "right"] * 50, seed=0)) == [0, 2] * 50) > 0.9
    )
    with pytest.raises(zoo.InputError, match="width=4"):
        fine_tuning.inherit(zoo.ProjectionGAN(3, (16, 16, 1), width=8), model)
    with pytest.raises(zoo.InputError, match="entry projection, and not to cgan"):
        zoo.train("cgan", tmp_path / "x.npz", tmp_path / "other", steps=1, from_model=unbroken)


@pytest.mark.parametrize("kind", ["ConcatGAN", "ACGAN", "ProjectionGAN"])
def test_a_class_keeps_its_weights_when_the_order_changes(kind):
    parent, child = (
        getattr(zoo, kind)(class_names=list(names), image_shape=(16, 16, 1), width=4)
        for names in ("abc", "cab")
    )
    fine_tuning.inherit(child, parent)
    np.testing.assert_array_equal(child.generate(["a"], seed=0), parent.generate(["a"], seed=0))
    image = np.float32(bars(1)[0]) / 255
    if kind == "ACGAN":
        old, new = parent.discriminate(image)[1][0, 0], child.discriminate(image)[1][0, 1]
    else:
        old = parent.discriminate(image, label=np.array([0]))[0, 0]
        new = child.discriminate(image, label=np.array([1]))[0, 0]
    assert float(old) == pytest.approx(float(new), abs=1e-5)
