"""Prints each preset's size, time, error and score in each TFLite precision. Use an idle machine.

    python scripts/precisions.py --data sets             # all presets
    python scripts/precisions.py projection-mnist

The folder of --data holds the sets that are not in TFDS, under the names in the presets' cards.
A preset is to ship in the smallest precision whose score is within 10% of float32's, if its file
is at most 4 MB and still meets its targets. Write that into its settings.json.
"""

import tempfile
from pathlib import Path

import click
from benchmarks.measuring import file_seconds

import zoo
from zoo import presets
from zoo.data.loader import load_data_for
from zoo.evaluation.scorer import full_report, scorer_for
from zoo.export.card import PRECISIONS


def rows(name: str, sets: Path, work: Path) -> None:
    model, settings, exact = zoo.load(name), presets.settings(name), 0.0
    own = None
    if "published" in settings["data"]:
        own = sets / settings["data"]["name"]
        own = own if own.exists() else own.with_suffix(".npz")
    scorer = scorer_for(load_data_for(model, *presets.data_for(settings, own, None), None))
    for precision in PRECISIONS:
        try:
            file = model.export(work, precision=precision)["files"]["tflite"]
        except zoo.InputError as error:
            click.echo(f"| | {precision} | refused: {error} |")
            continue
        report = full_report(zoo.load(work), scorer)
        key = next((key for key in report if key.startswith("kid")), "frechet_distance")
        exact = exact or report[key]
        cells = [
            f"`{name}`" if precision == "float32" else "",
            f"**{precision}**" if precision == settings.get("precision", "float32") else precision,
            f"{(work / file['path']).stat().st_size / 1e6:.2f} MB",
            f"{1000 * file_seconds(work):.2f} ms",
            f"{file['mean_error_in_grey_levels']:.2f}",
            f"{'KID' if key.startswith('kid') else 'FD'} {report[key]:.2f}",
            f"{report[key] / exact:.2f}",
        ]
        click.echo(f"| {' | '.join(cells)} |")


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(zoo.list_presets()))
@click.option("--data", type=Path, default=".")
def main(names: tuple[str, ...], data: Path) -> None:
    click.echo("| preset | precision | file | time | error | score | of float32's |")
    click.echo("|" + " --- |" * 7)
    for name in names or zoo.list_presets():
        with tempfile.TemporaryDirectory() as work:
            rows(name, data, Path(work))


if __name__ == "__main__":
    main()
