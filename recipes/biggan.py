"""Trains BigGAN, and exports it for a phone.

python recipes/biggan.py --data tfds:cifar10
python recipes/biggan.py --data photos --minutes 10 --out runs/photos
"""

from pathlib import Path
from typing import Any

import zoo


@zoo.recipe
def main(preset: str = "biggan-cifar10", out: Path | None = None, **options: Any) -> None:
    """Train the biggan entry. Options left out, apart from --data, are the preset's."""
    out = out or Path("runs", preset)
    model = zoo.train("biggan", preset=preset, out=out, **options)
    model.export(out / "export", format="tflite")
    print(f"For an app: {out / 'export'}")


if __name__ == "__main__":
    main()
