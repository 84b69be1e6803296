"""Rebuilds what is made from the presets' weights: TFLite files, cards, exports/ and the gallery.

    python scripts/update_presets.py
    python scripts/update_presets.py runs/projection-mnist
    python scripts/update_presets.py runs/pix2pix-facades --data facades/train

Given a recipe's run folder, named after its preset, it first takes that run's best checkpoint as
the preset's weights, and scores them again as they are stored, in float16.
"""

import shutil
from pathlib import Path

import click

import zoo
from zoo import pictures, presets
from zoo.data.loader import load_data_for
from zoo.files import write_json
from zoo.runs.folder import RunFolder
from zoo.runs.request import Budget

ROOT = Path(__file__).resolve().parent.parent


def _part(about: dict[str, str]) -> tuple[str, str]:
    """The data set and its split, whether it came from TensorFlow Datasets or a folder."""
    return about["name"].removeprefix("tfds:"), about.get("split", "train")


def adopt(run: Path, data: str | None) -> None:
    settings, plan = presets.settings(run.name), RunFolder(run).stored_plan()
    model, folder = zoo.load(run), presets.folder(run.name)
    followed = plan and (plan.entry, plan.asked) == (settings["entry"], settings["settings"])
    about = {key: value for key, value in settings["data"].items() if key != "published"}
    if not followed or _part(model.record.data) != _part(about):
        raise click.ClickException(f"{run} was not trained with the settings of {run.name}.")
    about["name"] = model.record.data["name"]
    model.record.data |= about  # a folder does not know its own credit
    model.record.notes = settings.get("notes", "")
    if plan and model.record.steps <= settings["steps"]:  # it may have run in several sittings
        model.record.command = plan.command(about, Budget(settings["steps"], None))
    presets.save_preset(model, folder)
    write_json(folder / "config.json", presets.config(folder) | settings.get("config", {}))
    model = zoo.load(run.name)
    sources, split = presets.data_for(settings, data, None)
    model.record.data |= load_data_for(model, sources, split, None).about  # as `config` reads it
    report = zoo.evaluate(model, sources, split)
    model.record.scores = {
        k: v for k, v in report.items() if isinstance(v, float) or "protocol" in k
    }
    presets.save_preset(model, folder)


@click.command(help=__doc__)
@click.argument("runs", nargs=-1, type=Path)
@click.option("--data", help="The run's data, where that is not a tfds: set.")
def main(runs: tuple[Path, ...], data: str | None) -> None:
    for run in runs:
        adopt(run, data)
    for name in [run.name for run in runs] or zoo.list_presets():
        folder, copy = presets.folder(name), ROOT / "exports" / name
        zoo.load(name).export(folder, "tflite", presets.settings(name).get("precision", "float32"))
        copy.mkdir(parents=True, exist_ok=True)
        for file in ("model.tflite", "card.json"):
            shutil.copyfile(folder / file, copy / file)
        grid = pictures.grid(zoo.load(name, runtime="tflite"), seed=0)
        pictures.save_png(grid, ROOT / "docs" / "gallery" / f"{name}.png")
        click.echo(f"Updated {name}.")


if __name__ == "__main__":
    main()
