"""Trains BigGAN, and exports it for a phone.

python recipes/biggan.py
python recipes/biggan.py --data photos --minutes 10 --out runs/photos
"""

from pathlib import Path
from typing import Any

import zoo


@zoo.recipe
def main(preset: str = "biggan-cifar10", out: Path | None = None, **options: Any) -> None:
    """Train the biggan entry. Options that you leave out are the preset's."""
    out = out or Path("runs", preset)
    options.setdefault("data", "tfds:cifar10")  # the preset's images, in another order
    model = zoo.train("biggan", preset=preset, out=out, **options)
    model.export(out / "export", format="tflite")
    print(f"For an app: {out / 'export'}")


if __name__ == "__main__":
    main()
