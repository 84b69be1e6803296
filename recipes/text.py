"""Trains the matching-aware text GAN, and exports it for a phone.

python recipes/text.py --data flowers102_captions
python recipes/text.py --data captioned --minutes 10 --out runs/captioned
"""

from pathlib import Path
from typing import Any

import zoo


@zoo.recipe
def main(preset: str = "text-flowers", out: Path | None = None, **options: Any) -> None:
    """Train the text entry. Options that you leave out, apart from --data, are the preset's."""
    out = out or Path("runs", preset)
    model = zoo.train("text", preset=preset, out=out, **options)
    model.export(out / "export", format="tflite")
    print(f"For an app: {out / 'export'}")


if __name__ == "__main__":
    main()
