"""Trains the conditional VAE, and exports its decoder for a phone.

python recipes/cvae.py
python recipes/cvae.py --data photos --minutes 10 --out runs/photos
"""

from pathlib import Path
from typing import Any

import zoo


@zoo.recipe
def main(preset: str = "cvae-mnist", out: Path | None = None, **options: Any) -> None:
    """Train the cvae entry. Options that you leave out come from the preset."""
    out = out or Path("runs", preset)
    model = zoo.train("cvae", preset=preset, out=out, **options)
    model.export(out / "export", format="tflite")
    print(f"For an app: {out / 'export'}")


if __name__ == "__main__":
    main()
