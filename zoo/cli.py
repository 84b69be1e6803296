"""The `zoo` command. Each job imports what it needs when it runs, so the rest starts at once."""

import atexit
import functools
import gc
import io
import json
import os
import platform
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import click

import zoo
from zoo import presets, registry
from zoo.errors import InputError, PromptWarning, TrainingDiverged, listing
from zoo.evaluation.names import FEATURES
from zoo.export.card import PRECISIONS, RUNTIME_FILES, read_card
from zoo.files import DISK_FULL
from zoo.terminal import printable, say

Command = Callable[..., Any]
CONTEXT = {"help_option_names": ["-h", "--help"]}
SOURCE_HELP = "tfds:NAME, an .npz file or a folder. May be repeated."
PATH_HELP = "A .png sheet, an .npz file, or else a folder of PNGs."
MOVING_HELP = "A .png sheet, a .gif, an .npz file, or else a folder of PNGs."

truncation_option = click.option(
    "--truncation", type=float, help="Bound the noise; 0.5 gives typical pictures."
)
seed_option = click.option("--seed", type=int, default=0, show_default=True, help="Of the noise.")
split_option = click.option("--split", metavar="NAME", help="The part of the data to use.")
size_option = click.option("--size", metavar="PX|WxH", help="The images' size, 16 to 320.")
runtime_option = click.option(
    "--runtime",
    type=click.Choice(list(RUNTIME_FILES)),
    help="By default, a preset's or an export folder's own file, else Keras.",
)


def data_option(required: bool = True) -> Callable[[Command], Command]:
    return click.option(
        "--data", metavar="SOURCE", multiple=True, required=required, help=SOURCE_HELP
    )


def out_option(help: str, required: bool = True) -> Callable[[Command], Command]:
    return click.option("--out", type=Path, metavar="PATH", required=required, help=help)


def _parse_settings(context: object, option: object, pairs: tuple[str, ...]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for pair in pairs:
        key, equals, text = (part.strip() for part in pair.lower().partition("="))
        if not equals:
            raise click.BadParameter(f"{pair!r} is not KEY=VALUE, such as width=32.")
        settings[key] = {"true": True, "false": False}.get(text, text)
        for kind in (float, int):
            try:
                settings[key] = kind(text)
            except ValueError:
                break
    return settings


def settings_option(help: str) -> Callable[[Command], Command]:
    return click.option(
        "--set", "settings", metavar="KEY=VALUE", multiple=True, callback=_parse_settings, help=help
    )


reading_option = settings_option("How to read pairs, such as input=right.")


def training_options(required: bool) -> Callable[[Command], Command]:
    """The options of `zoo train` and the recipes, under the names that `zoo.train` takes."""
    options = [
        data_option(required=False),
        out_option("The run folder. The same command again goes on from there.", required),
        click.option("--minutes", type=float, help="The whole run's budget; by default 10."),
        click.option("--steps", type=int, help="The budget in steps, for a repeatable run."),
        click.option("--from", "from_model", metavar="MODEL", help="Fine-tune this model."),
        size_option,
        click.option("--seed", type=int, help="Of the weights, the noise and the data's order."),
        click.option(
            "--preset", metavar="NAME", help="Take this preset's data, steps and settings."
        ),
        settings_option("A setting, such as width=32. May be repeated."),
        split_option,
        click.option("--tensorboard", is_flag=True, help="Also write curves and grids for it."),
    ]
    return lambda command: functools.reduce(lambda f, add: add(f), reversed(options), command)


@click.group(context_settings=CONTEXT)
@click.version_option(zoo.__version__)
def cli() -> None:
    """A zoo of conditional GANs: generate, retrain, evaluate, export.

    MODEL is a preset (see `zoo list`), a run folder, a .keras file or hf://owner/name. To generate
    or evaluate, it may also be an export folder.
    """


@cli.command("list")
def list_command() -> None:
    """Show the pretrained models."""
    for name in presets.list_presets():
        card = read_card(presets.folder(name))
        _, height, width, _ = card["outputs"]["image"]["shape"]
        click.echo(f"{name:20}{f'{width}x{height}':9}{card['condition']['summary']}")


# Unknown options are let through, so that the label -1 gets its own message.
@cli.command(context_settings={"ignore_unknown_options": True})
@click.argument("model")
@click.argument("conditions", nargs=-1, metavar="[CONDITION]...")
@click.option("--count", type=click.IntRange(1), default=1, help="Images for each condition.")
@seed_option
@truncation_option
@runtime_option
@out_option(PATH_HELP)
def generate(model: str, conditions: tuple[str, ...], out: Path, **options: Any) -> None:
    """Make images.

    A CONDITION is a class, a sentence in quotes, a picture or a folder of them, a category, or an
    attribute or continuous code as NAME=VALUE. With none, it takes every class, or the
    model's examples.
    """
    from zoo.generating import generate_files

    for word in (model, *conditions):
        if word.startswith("--"):
            raise click.NoSuchOption(word, ctx=click.get_current_context())
    total = generate_files(model, conditions, out=out, **options)
    click.echo(printable(f"Wrote {total:,} image{'s' * (total > 1)} to {out}."))


@cli.command()
@click.argument("model")
@seed_option
@runtime_option
@data_option(required=False)
@split_option
@reading_option
@out_option("A .png file.")
def grid(
    model: str, seed: int, runtime: str | None, data: tuple[str, ...], out: Path, **reading: Any
) -> None:
    """Draw a sheet: a row shares its noise, a column its condition.

    Input pictures stand in the first row. With --data, they are its own, above their targets.
    """
    from zoo import pictures
    from zoo.loading import load_quickest

    pictures.check_picture_path(out)
    sampler, examples = load_quickest(model, runtime), ()
    if data:
        from zoo.data.loader import check_apart, load_data_for

        check_apart(out, data)
        examples = load_data_for(sampler, data, **reading).grid_examples()
    pictures.save_png(pictures.grid(sampler, seed, *examples), out)
    click.echo(printable(f"Wrote {out}."))


@cli.command()
@click.argument("model")
@click.argument("words", nargs=-1, metavar="[CONDITION]...")
@click.option("--seed", "seeds", type=int, multiple=True, help="Of each stop. May be repeated.")
@click.option("--frames", type=int, default=8, show_default=True, help="From a stop to the next.")
@out_option(MOVING_HELP)
def walk(**options: Any) -> None:
    """Go smoothly from one class, caption or seed to the next."""
    _edit("walk", **options)


@cli.command()
@click.argument("model")
@click.argument("words", nargs=-1, metavar="[CONDITION]")
@click.option("--count", type=int, help="How many; by default 6.")
@seed_option
@out_option(MOVING_HELP)
def directions(**options: Any) -> None:
    """Find what the noise controls, and sweep each such direction from -3 to 3."""
    _edit("directions", **options)


@cli.command()
@click.argument("model")
@click.argument("files", nargs=-1, type=Path, required=True, metavar="IMAGE...")
@click.option("--is", "shown", metavar="CONDITION", multiple=True, help="What the images show.")
@click.option("--to", "changes", metavar="CONDITION", multiple=True, help="May be repeated.")
@click.option("--direction", "moves", metavar="N=AMOUNT", multiple=True, help="Such as 1=-2.")
@out_option(MOVING_HELP)
def edit(**options: Any) -> None:
    """Redraw real images under another condition, or moved along a direction.

    Each row has an image, its projection, and one picture for each edit.
    """
    _edit("edit", **options)


def _edit(job: str, out: Path, **options: Any) -> None:
    from zoo import editing_files

    getattr(editing_files, job)(out=out, **options)
    click.echo(printable(f"Wrote {out}."))


@cli.command("top-up")
@click.argument("model")
@click.argument("classes", nargs=-1, metavar="[CLASS]...")
@click.option("--count", type=click.IntRange(1), required=True, help="Images for each class.")
@seed_option
@truncation_option
@runtime_option
@out_option("A new folder.")
def top_up(model: str, classes: tuple[str, ...], runtime: str | None, **options: Any) -> None:
    """Write generated images as a data set, with a folder for each class."""
    from zoo.loading import load_quickest

    out = load_quickest(model, runtime).top_up(classes=classes or None, **options)
    click.echo(printable(f"Wrote {options['count']:,} images of each class to {out}."))


@cli.command(epilog=f"ENTRY is one of: {listing(registry.ENTRIES)}.")
@click.argument("entry")
@training_options(required=True)
def train(entry: str, **options: Any) -> None:
    """Train an entry on your data."""
    prefer_onednn(options["settings"])
    zoo.train(entry, **options)


def prefer_onednn(settings: dict[str, Any]) -> None:
    """TensorFlow turns oneDNN on only for recent CPUs, yet older ones too train faster with it.

    On those it is very slow for a batch of one, so a user's own process is left as it is.
    """
    if platform.machine() == "x86_64" and settings.get("batch_size") != 1:
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")


@cli.command()
@click.argument("entry")
@data_option()
@size_option
@split_option
@reading_option
@out_option(PATH_HELP)
def preview(
    entry: str, data: tuple[str, ...], settings: dict[str, Any], out: Path, **reading: Any
) -> None:
    """Show the examples as the model will see them, and count them."""
    from zoo.data import load_data
    from zoo.data.loader import check_apart
    from zoo.data.preview import count_table, save_preview
    from zoo.pictures import check_images_path
    from zoo.settings import make

    registry.check_entry(entry)
    check_images_path(out)
    check_apart(out, data)
    kinds = registry.kinds_for(entry, settings)
    make(registry.reader_class(kinds[0]).Settings, settings)
    dataset = load_data(data, condition=kinds, settings=settings, **reading)
    written = save_preview(dataset, out)
    click.echo(printable(f"{count_table(dataset)}\nWrote {written:,} of them to {out}."))


@cli.command()
@click.argument("model")
@data_option()
@split_option
@click.option("--json", "as_json", is_flag=True, help="Print the whole report as JSON.")
@click.option("--nearest", metavar="PNG", help="Draw the samples closest to a training image.")
@click.option(
    "--features",
    type=click.Choice(list(FEATURES)),
    help="The network for KID; by default resnet18.",
)
@reading_option
def evaluate(model: str, as_json: bool, **options: Any) -> None:
    """Score a model against real data."""
    from zoo.evaluation.scorer import describe

    report = zoo.evaluate(model, **options)
    click.echo(json.dumps(report, indent=2) if as_json else printable(describe(report)))


@cli.command()
@click.argument("model")
@click.option(
    "--format", type=click.Choice(list(RUNTIME_FILES)), default="tflite", show_default=True
)
@click.option(
    "--precision", type=click.Choice(list(PRECISIONS)), default="float32", show_default=True
)
@click.option("--size", metavar="PX|WxH", help="For a model that translates pictures.")
@data_option(required=False)
@split_option
@reading_option
@out_option("The folder for the file and its card.json.")
def export(model: str, format: str, out: Path, **options: Any) -> None:
    """Write the generator for an app or a server, checked against Keras.

    --format keras writes the whole model for sharing: as one file alone if --out ends in .keras.
    The conditions of --data take the place of the model's own samples, to calibrate int8 on.
    """
    from zoo.loading import describe_model

    describe_model(model)  # refuses an export folder
    os.environ["KERAS_BACKEND"] = "tensorflow"
    written = zoo.load(model, "keras").export(out, format, **options)["files"][format]
    mean, most = (written[f"{which}_error_in_grey_levels"] for which in ("mean", "largest"))
    path = out / written["path"] if out.is_dir() else out
    click.echo(
        printable(
            f"Wrote {path}. It differs from Keras by {mean:.2g} grey levels on "
            f"average, and {most:.2g} at most."
        )
    )


@cli.command()
@click.argument("folders", nargs=-1, metavar="[FOLDER]...")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
@click.option("--host", default="127.0.0.1", help="0.0.0.0 lets in your network, such as a phone.")
def demo(folders: tuple[str, ...], host: str, port: int) -> None:
    """Try models in a browser: the presets, or the export folders that you name.

    The first start installs LiteRT.js with npm.
    """
    from zoo.demo.server import DemoServer

    with DemoServer(folders, host, port) as server:
        click.echo(f"Open {server.url} in a browser. Ctrl+C stops this.")
        server.serve_forever()


def recipe(function: Command) -> Callable[[], None]:
    """Make a script's function a command with the options of `zoo train`.

    The function gets the options that were given, under the names that `zoo.train` takes.

    Example:
        @zoo.recipe
        def main(out="runs/mine", **options):
            zoo.train("projection", out=out, **options)
    """

    @click.command(help=function.__doc__, context_settings=CONTEXT)
    @training_options(required=False)
    def command(**options: Any) -> None:
        prefer_onednn(options["settings"])
        function(**{name: value for name, value in options.items() if value not in (None, ())})

    return functools.partial(_run, command)


def main() -> None:
    _run(cli, prog_name="zoo")


def _run(command: click.Command, **arguments: Any) -> None:
    gc.set_threshold(100_000)  # importing Keras and tracing make millions of objects that all stay
    atexit.register(gc.freeze)  # or Python spends a second on them as it leaves
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot take every name
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings(action="always", category=PromptWarning):
            warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
            command.main(standalone_mode=False, **arguments)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.UsageError as error:
        _fail(f"{error.format_message()}{_choices(error)}", 2)
    except click.Abort:
        sys.exit(130)
    except InputError as error:
        _fail(str(error), 2)
    except TrainingDiverged as error:
        _fail(str(error), 1)
    except OSError as error:
        if error.errno in DISK_FULL:
            _fail(
                "The disk is full. What was saved is whole: free some space and run this again.", 1
            )
        _fail(str(error), 2)


def _choices(error: click.UsageError) -> str:
    command = error.ctx.command if error.ctx else None
    if command and isinstance(error, click.NoSuchOption):
        options = (p.opts[0] for p in command.params if isinstance(p, click.Option))
        return f" The options are: {listing(options)}."
    if isinstance(command, click.Group):
        return f" The commands are: {listing(command.commands)}."
    return ""


def _fail(message: str, status: int) -> NoReturn:
    click.echo(printable(f"Error: {message}"), err=True)
    sys.exit(status)
