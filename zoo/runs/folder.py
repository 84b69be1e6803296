"""The run folder. It holds no absolute path, and each file in it is replaced in one move."""

import contextlib
import dataclasses
import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from zoo.errors import InputError, check_format_version, listing
from zoo.files import SCRATCH_PREFIX, check_writable, read_json, replacing, write_json
from zoo.runs.request import Plan

FORMAT_VERSION = 1


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.plan_file = path / "run.json"
        self.last, self.best = path / "last.keras", path / "best.keras"
        self.log_file, self.curves = path / "log.jsonl", path / "losses.png"
        self.grid, self.grids = path / "grid.png", path / "grids"
        self.report, self.nearest = path / "report.json", path / "nearest.png"
        self.classifier = path / "classifier.npz"

    def stored_plan(self) -> Plan | None:
        if not self.plan_file.exists():
            return None
        content = read_json(self.plan_file)
        if "format_version" not in content:
            raise InputError(f"{self.plan_file} is not the zoo's. Choose another folder.")
        check_format_version(self.plan_file, content.pop("format_version"), FORMAT_VERSION)
        try:
            return Plan(**content)
        except TypeError as error:
            raise InputError(f"{self.plan_file} is damaged ({error}).") from error

    def check_usable(self) -> None:
        check_writable(self.path)
        taken = [path.name for path in vars(self).values() if path != self.path and path.exists()]
        if taken and not self.plan_file.exists():
            raise InputError(
                f"{self.path} is no run folder, and training would overwrite its {listing(taken)}. "
                "Choose another folder."
            )

    def check_plan(self, plan: Plan) -> None:
        stored = self.stored_plan()
        if stored and (differences := stored.differences(plan)):
            raise InputError(
                f"{self.path} holds another run: {'; '.join(differences)}. Repeat its settings to "
                "go on, or choose another --out."
            )

    @contextlib.contextmanager
    def claimed(self, plan: Plan) -> Iterator[None]:
        """Hold the folder for this plan. The system frees the lock however the process ends."""
        import filelock

        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(self.path / ".lock").acquire(blocking=False)
        except filelock.Timeout:
            raise InputError(
                f"Another process is training in {self.path}. Stop it, or choose another --out."
            ) from None
        with lock:
            self.check_plan(plan)
            for folder in (self.path, self.grids):
                for leftover in folder.glob(f"{SCRATCH_PREFIX}*"):
                    shutil.rmtree(leftover, ignore_errors=True)
            if not self.plan_file.exists():
                content = {"format_version": FORMAT_VERSION, **dataclasses.asdict(plan)}
                write_json(self.plan_file, content)
            yield

    def checkpoint(self) -> Path:
        """The best model or, before the first score, the last."""
        self.stored_plan()
        for path in (self.best, self.last):
            if path.exists():
                return path
        raise InputError(f"The run in {self.path} has no checkpoint yet.")

    def rewind_log(self, step: int) -> list[dict[str, Any]]:
        """Drop the lines that were written after the checkpoint, and return the others."""
        rows = []
        lines = self.log_file.read_bytes().splitlines() if step and self.log_file.exists() else []
        for line in lines:
            with contextlib.suppress(ValueError):  # a line that a crash cut off
                rows.append(json.loads(line))
        rows = [row for row in rows if row["step"] <= step]
        with replacing(self.log_file) as draft:
            draft.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
        return rows

    def append_log(self, row: dict[str, Any]) -> None:
        with self.log_file.open("a", encoding="utf-8") as file:
            file.write(json.dumps(row) + "\n")
