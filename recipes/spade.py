"""Trains SPADE, and exports it for a phone.

python recipes/spade.py --data cmp_facade_base
python recipes/spade.py --data pairs --minutes 10 --out runs/pairs
"""

from pathlib import Path
from typing import Any

import zoo


@zoo.recipe
def main(preset: str = "spade-facades", out: Path | None = None, **options: Any) -> None:
    """Train the spade entry. Options that you leave out, apart from --data, are the preset's."""
    out = out or Path("runs", preset)
    model = zoo.train("spade", preset=preset, out=out, **options)
    model.export(out / "export", format="tflite")
    print(f"For an app: {out / 'export'}")


if __name__ == "__main__":
    main()
