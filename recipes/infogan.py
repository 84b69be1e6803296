"""Trains InfoGAN, and exports it for a phone.

python recipes/infogan.py
python recipes/infogan.py --data photos --minutes 10 --out runs/photos
"""

from pathlib import Path
from typing import Any

import zoo


@zoo.recipe
def main(preset: str = "infogan-mnist", out: Path | None = None, **options: Any) -> None:
    """Train the infogan entry. Options that you leave out come from the preset."""
    out = out or Path("runs", preset)
    model = zoo.train("infogan", preset=preset, out=out, **options)
    model.export(out / "export", format="tflite")
    print(f"For an app: {out / 'export'}")


if __name__ == "__main__":
    main()
