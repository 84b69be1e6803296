"""Pairs in a folder: side by side in one file, or as two files with one stem."""

import contextlib
import functools
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import numpy as np
from PIL import Image

from zoo.conditions.classes import fold
from zoo.data import legend_file
from zoo.data.folder import about_folder, has_splits, split_folder, unwrapped
from zoo.data.roles import Roles
from zoo.data.source import Pair, PairSource, file_stamp
from zoo.errors import InputError
from zoo.imaging import decoding, drawings
from zoo.imaging.folders import as_text, is_candidate, list_entries, walk
from zoo.limits import Shape

SLICED = re.compile(r"(.*?)\s*\[\s*(-?\d{1,9})?\s*:\s*(-?\d{1,9})?\s*\]\s*")
HALVES = ("left", "right")
Group = tuple[Path, list[str]]  # a folder, and files below it


class NoPairs(InputError):
    """A folder of single pictures."""


class PairFolder(PairSource):
    is_curated = False

    def __init__(self, root: Path, split: str | None, roles: Roles, aspect: float) -> None:
        """`aspect` is the width over the height of the pictures that are expected."""
        self.aspect = aspect
        self.identity, self.roles = f"{root.resolve()} {split}", roles
        self._about = about_folder(root, split)
        part = slice(None)
        if sliced := SLICED.fullmatch(split or ""):
            split, part = sliced[1] or None, slice(*(n and int(n) for n in sliced.groups()[1:]))
        self.root = inner = unwrapped(root)
        if has_splits(inner):
            self.root, split = unwrapped(split_folder(inner, split)), None
        groups = self._groups(split)
        if len(groups) > 1:
            target, source = roles.choose(list(groups), self.root)
            if not roles.are_given:
                self.notes += (
                    f"The inputs are {source}, and the targets {target}. For the other way, add "
                    f"--set input={target}.",
                )
            self.pairs = self._match(groups[target], groups[source])[part]
            places = [groups[source][0], self.root, inner, root]
        else:
            names = [name for _, files in groups.values() for name in files][part]
            self.pairs = [Pair(as_text(name), self.root / name, self.root / name) for name in names]
            places = [self.root, inner, root]
        self.is_side_by_side = len(groups) <= 1
        self.legend_file = next(filter(None, map(legend_file.find, places)), None)
        if not self.pairs:
            raise InputError(" ".join([f"{root} holds no pairs of images.", *self.notes]))

    def _groups(self, split: str | None) -> dict[str, Group]:
        """The files by subfolder or, where they are together, by their ending."""
        entries = list_entries(self.root)
        folders = sorted(entry.name for entry in entries if entry.is_dir())
        if named := [name for name in folders if split and fold(name).startswith(fold(split))]:
            folders, split = named, None  # such as trainA and trainB
        places = {as_text(name): split_folder(self.root / name, split) for name in folders}
        groups = {name: (place, list(walk(place))) for name, place in places.items()}
        groups = {name: group for name, group in groups.items() if group[1]}
        halves = set(HALVES) - set(map(fold, groups)) if self.roles.are_given else ()
        if len(groups) > 1 and fold(self.roles.input or self.roles.target) not in halves:
            loose = (Path(entry) for entry in entries if is_candidate(entry))
            self.note_left_out(
                "images outside the folders",
                sorted(p.name for p in loose if decoding.file_shape(p)),
            )
            return groups
        split_folder(self.root, split)
        names = list(walk(self.root))
        by_ending: dict[str, Group] = {}
        for name in names:
            ending = PurePosixPath(name).suffix.lower().lstrip(".").replace("jpeg", "jpg")
            by_ending.setdefault(ending, (self.root, []))[1].append(name)
        if len(set(map(_stem, names))) > 0.75 * len(names):
            return {"": (self.root, names)}
        return {k: group for k, group in by_ending.items() if len(group[1]) >= len(names) / 10}

    def _match(self, targets: Group, sources: Group) -> list[Pair]:
        sides = [
            [(_stem(name), place / name) for name in names] for place, names in (targets, sources)
        ]
        uses = [Counter(stem for stem, _ in side) for side in sides]
        unclear, orphans = [], []
        for stem, path in (*sides[0], *sides[1]):
            if max(use[stem] for use in uses) > 1:
                unclear.append(self._name(path))
            elif not all(use[stem] for use in uses):
                orphans.append(self._name(path))
        self.note_left_out("files with no partner of the same stem", orphans)
        self.note_left_out("files whose stem is there twice in one folder", unclear)
        partners = dict(sides[1])
        return [
            Pair(as_text(path.relative_to(targets[0]).as_posix()), path, partners[stem])
            for stem, path in sides[0]
            if all(use[stem] == 1 for use in uses)
        ]

    def _name(self, path: Path) -> str:
        return as_text(path.relative_to(self.root).as_posix())

    @functools.cached_property
    def source_half(self) -> str:
        """The left, unless that holds photos and the right drawings, as the facades set does."""
        has_half = bool(set(map(fold, self.roles)) & set(HALVES))
        if self.roles.are_given:
            return self.roles.choose(HALVES, self.root)[1]
        shapes, images = set(), []
        for pair in self.pairs[:: max(1, len(self.pairs) // 16)]:
            if isinstance(pair.target, Path) and (shape := decoding.file_shape(pair.target)):
                with contextlib.suppress(*decoding.UNREADABLE):
                    image = decoding.on_white(decoding.read_picture(pair.target, 256), 3)
                    size = min(image.width, 512), min(image.height, 256)
                    images.append(image.resize(size, Image.Resampling.NEAREST))
                    shapes.add(shape[1] / shape[0])
        if not images:
            return "left"
        # None is enlarged: with its pixels repeated, a photo would look as flat as a drawing.
        width, height = np.min([image.size for image in images], axis=0).tolist()
        middle = max(2, width // 2)
        size = 2 * middle, height
        pixels = np.stack([np.asarray(x.resize(size, Image.Resampling.NEAREST)) for x in images])
        steps = np.abs(np.diff(pixels.astype(np.int16), axis=2)).mean((0, 1, 3))
        is_twice_as_wide = all(abs(shape / self.aspect - 2) < 0.1 for shape in shapes)
        if not is_twice_as_wide and steps[middle - 2 : middle + 1].max() <= 2.5 * np.median(steps):
            raise NoPairs(
                f"The images in {self.root} do not look like two pictures side by side. Give a "
                "folder that holds one folder of inputs and one of targets. If they are side by "
                "side, add --set input=left or --set input=right."
            )
        if has_half:
            return self.roles.choose(HALVES, self.root)[1]
        return HALVES[drawings.looks_reversed(*np.split(pixels, 2, axis=2))]

    def legend(self) -> list[legend_file.Line]:
        return legend_file.read(self.legend_file) if self.legend_file else []

    def stamp(self) -> Iterator[object]:
        yield self.legend_file and file_stamp(self.legend_file)
        for name, *paths, _ in self.pairs:
            yield name, [(str(path), file_stamp(Path(str(path)))) for path in paths]

    def about(self) -> dict[str, str]:
        return self._about

    def count(self) -> int:
        return len(self.pairs)

    def shapes(self) -> Iterator[tuple[Shape, Shape]]:
        for pair in self.pairs:
            target, source = (decoding.file_shape(Path(str(path))) for path in pair[1:3])
            if target and self.is_side_by_side:
                target = source = (target[0], target[1] // 2, target[2])
            if target and source:
                yield target, source

    def items(self) -> Iterator[Pair]:
        half = self.source_half if self.is_side_by_side else None
        return (pair._replace(source_half=half) for pair in self.pairs)

    def decoding_notes(self) -> list[str]:
        if not self.is_side_by_side or self.roles.are_given:
            return []
        other = HALVES[self.source_half == "left"]
        return [
            f"The input is the {self.source_half} half. For the other, add --set input={other}."
        ]


def _stem(name: str) -> str:
    return fold(as_text(str(PurePosixPath(name).with_suffix(""))))
