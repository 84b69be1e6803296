"""`tfds:NAME`: a TensorFlow Datasets set with an image and a class label, or with two images."""

import functools
import itertools
import os
from abc import abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from zoo.data.roles import Roles
from zoo.data.source import Item, LabelledSource, NoClasses, Pair, PairSource, Source, file_stamp
from zoo.errors import InputError, listing, unknown
from zoo.limits import Shape
from zoo.terminal import say, silenced

# TensorFlow Datasets records no terms for the presets' sets.
CREDITS = {
    "mnist": {
        "credit": "Yann LeCun, Corinna Cortes and Christopher Burges, from NIST's data",
        "terms": "CC BY-SA 3.0",
    },
    "fashion_mnist": {
        "credit": "Zalando Research (Xiao, Rasul and Vollgraf, 2017)",
        "terms": "MIT",
    },
}


class _TfdsSet(Source):
    def __init__(self, name: str, split: str | None) -> None:
        self.name, self.split = name, split or "train"
        self.home = Path(os.environ.get("TFDS_DATA_DIR", "~/tensorflow_datasets")).expanduser()
        self.identity = f"tfds:{name} {self.split} {self.home}"

    def _prepared_files(self) -> list[Path]:
        folder = self.home / self.name.partition(":")[0]
        return sorted(folder.rglob("dataset_info.json"))

    @functools.cached_property
    def _builder(self) -> Any:
        with silenced():
            import tensorflow_datasets as tfds

            try:
                builder = tfds.builder(self.name)
            except (tfds.core.registered.DatasetNotFoundError, ValueError, TypeError) as error:
                close = [name for name in tfds.list_builders(False) if self.name[:4] in name]
                hint = f" Similar names: {listing(close, 8)}." if close else ""
                raise InputError(f"TensorFlow Datasets has no set {self.name!r}.{hint}") from error
        self._keys = self._find_keys(tfds, builder.info)
        if not builder.is_prepared():
            say(f"Downloading {self.name} into {self.home}. Offline, this fails after 3 minutes.")
            try:
                with silenced():
                    builder.download_and_prepare()
            except Exception as error:  # each set brings its own download code
                raise InputError(
                    f"Cannot download tfds:{self.name} ({str(error).strip()[:300]}). Check the "
                    "network, or give an .npz file or a folder as the data."
                ) from error
        try:
            builder.info.splits[self.split]
        except (KeyError, ValueError, AssertionError) as error:
            raise unknown("split", self.split, builder.info.splits) from error
        return builder

    @abstractmethod
    def _find_keys(self, tfds: Any, info: Any) -> tuple[str, str]:
        """The features that are the image and its condition."""

    @property
    def _features(self) -> list[Any]:
        features = self._builder.info.features
        return [features[key] for key in self._keys]

    def stamp(self) -> Iterator[object]:
        if not self._prepared_files():
            self.count()  # downloads it
        yield from map(file_stamp, self._prepared_files())

    def about(self) -> dict[str, str]:
        info = self._builder.info
        terms = info.redistribution_info.license or f"see {info.homepage}"
        credit = CREDITS.get(info.name, {"credit": info.citation, "terms": terms})
        return {"name": f"tfds:{self.name}", "split": self.split, **credit}

    def count(self) -> int:
        return int(self._builder.info.splits[self.split].num_examples)

    def _batches(self, batch_size: int) -> Iterator[Any]:
        with silenced():
            batches = self._builder.as_dataset(self.split, batch_size=batch_size)
            iterator = batches.as_numpy_iterator()
        for batch in iterator:
            if (dtype := batch[self._keys[0]].dtype) != "uint8":
                raise InputError(f"tfds:{self.name} has {dtype} images; uint8 is needed.")
            yield batch

    def _examples(self, batch_size: int) -> Iterator[tuple[Any, Any]]:
        for batch in self._batches(batch_size):
            yield from zip(*(batch[key] for key in self._keys), strict=True)


class TfdsSource(_TfdsSet, LabelledSource):
    def _find_keys(self, tfds: Any, info: Any) -> tuple[str, str]:
        image = self._key_of(info, tfds.features.Image, "image")
        return image, self._key_of(info, tfds.features.ClassLabel, "label")

    def _key_of(self, info: Any, kind: Any, usual: str) -> str:
        keys = [key for key, feature in info.features.items() if isinstance(feature, kind)]
        if not keys:
            raise NoClasses(
                f"tfds:{self.name} needs an image and a class label, but it has: "
                f"{listing(info.features.keys())}."
            )
        return usual if usual in keys else str(keys[0])

    def class_names(self) -> list[str]:
        return list(self._features[1].names)

    def shapes(self) -> set[Shape]:
        height, width, channels = self._features[0].shape
        channels = 1 if channels == 1 else 3
        if height and width:
            return {(height, width, channels)}
        return {(1000, 1000, channels), (999, 999, channels)}  # mixed sizes

    def items(self) -> Iterator[Item]:
        for pixels, label in self._examples(256 if len(self.shapes()) == 1 else 1):
            if label < 0:
                raise InputError(f"The {self.split} split of tfds:{self.name} has no labels.")
            yield Item("", int(label), pixels)


class TfdsImages(TfdsSource):
    """The labels may be missing."""

    def _find_keys(self, tfds: Any, info: Any) -> tuple[str, str]:
        kinds = {type(feature): key for key, feature in reversed(list(info.features.items()))}
        if tfds.features.Image in kinds and tfds.features.ClassLabel not in kinds:
            return (kinds[tfds.features.Image],) * 2
        return super()._find_keys(tfds, info)

    def class_names(self) -> list[str]:
        return [*getattr(self._features[1], "names", []), ""]

    def items(self) -> Iterator[Item]:
        for pixels, label in self._examples(256 if len(self.shapes()) == 1 else 1):
            yield Item("", -1 if label.ndim else int(label), pixels)


class TfdsPairs(_TfdsSet, PairSource):
    def __init__(self, name: str, split: str | None, roles: Roles) -> None:
        super().__init__(name, split)
        self.roles = roles

    def _find_keys(self, tfds: Any, info: Any) -> tuple[str, str]:
        keys = [
            k for k, feature in info.features.items() if isinstance(feature, tfds.features.Image)
        ]
        if len(keys) < 2:
            raise InputError(
                f"tfds:{self.name} needs two images in each example, but it has: "
                f"{listing(info.features.keys())}."
            )
        return self.roles.choose(keys, f"tfds:{self.name}")

    def shapes(self) -> Iterator[tuple[Shape, Shape]]:
        for pair in itertools.islice(self._examples(1), 100):
            target, source = ((len(x), x.shape[1], 1 if x.shape[2] == 1 else 3) for x in pair)
            yield target, source

    def items(self) -> Iterator[Pair]:
        for target, source in self._examples(1):
            if source.dtype != "uint8":
                raise InputError(f"tfds:{self.name} has {source.dtype} inputs; uint8 is needed.")
            yield Pair("", target, source)
