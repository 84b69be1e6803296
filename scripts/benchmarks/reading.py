"""Reading data: small and large, and past the limits."""

import struct
import zlib
from pathlib import Path

from benchmarks.made_up import make_photos
from benchmarks.measuring import Cost, command_cost, show
from zoo import limits


def data(work: Path, data: str) -> None:
    def train_on(folder: Path, *options: object) -> Cost:
        words = ["train", "projection", "--data", folder, "--out", work / f"{folder.name} run"]
        return command_cost(*words, "--steps", 20, *options)

    first = 0.0
    for count in (5_000, 50_000):
        folder = make_photos(work / str(count), count, (160, 120), "RGB", classes=10)
        words = ["preview", "projection", "--data", folder, "--out", work / "p.png"]
        cost = command_cost(*words)
        show(f"read {count:,} files", cost, first, "the time for 5,000")
        show(f"read {count:,} files, cached", command_cost(*words), cost.seconds, "the first time")
        show(f"train 20 steps on {count:,} files", train_on(folder))
        first = cost.seconds
    grey = make_photos(work / "grey", 1000, (300, 200), "L", classes=4)
    show(
        "train 20 steps, 300x200 grey",
        train_on(grey, "--size", "300x200", "--set", "batch_size=64"),
    )
    many = make_photos(work / "many", 5000, (32, 32), "RGB", classes=1000)
    show("train 20 steps, 1,000 classes", train_on(many))


def refusals(work: Path, data: str) -> None:
    def chunk(content: bytes) -> bytes:
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    (work / "pixels" / "a").mkdir(parents=True)
    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", 50_000, 50_000, 8, 2, 0, 0, 0))
    (work / "pixels" / "a" / "x.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT"))
    for i in range(limits.MAX_CLASSES + 1):
        (work / "classes" / str(i)).mkdir(parents=True)
    for i in range(limits.MAX_FILES + 1):
        if i % 10_000 == 0:
            (folder := work / "files" / str(i)).mkdir(parents=True)
        (folder / f"{i}.jpg").touch()
    for name in ("pixels", "classes", "files"):
        words = ["train", "projection", "--data", work / name, "--out", work / "run"]
        show(f"refuse too many {name}", command_cost(*words, status=2))
