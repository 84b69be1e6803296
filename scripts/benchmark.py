"""Times the zoo's jobs, each beside a baseline from the same run. Use an idle machine.

    python scripts/benchmark.py              # all parts
    python scripts/benchmark.py generate     # or any of those above

It needs the `test` extra, and for `web` Chromium and npm.
The `digits` part uses MNIST, or what --data names.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import click
from benchmarks.generating import export, generate, jax, start, translate, web
from benchmarks.reading import data, refusals
from benchmarks.training import digits, entries, recipes

USING = start, generate, jax, translate, export, web
PARTS = {part.__name__: part for part in (*USING, entries, recipes, digits, data, refusals)}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--data", "source", default="tfds:mnist", show_default=True)
def main(parts: tuple[str, ...], source: str) -> None:
    if len(parts) != 1:  # a process for each, since TensorFlow takes its options only once
        for part in parts or PARTS:
            subprocess.run([sys.executable, __file__, part, "--data", source], check=True)
    else:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as work:
            os.environ["ZOO_CACHE"] = str(Path(work, "cache"))
            PARTS[parts[0]](Path(work), source)


if __name__ == "__main__":
    main()
