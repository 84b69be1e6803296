"""The zoo's entries by name. Nothing here imports a framework until a class is asked for."""

import importlib
from collections.abc import Mapping
from typing import Any, NamedTuple

from zoo.errors import unknown
from zoo.settings import names


class Entry(NamedTuple):
    model: str
    kind: str  # of its condition
    other_kinds: tuple[str, ...] = ()  # that it takes where the data or the settings call for them


class Kind(NamedTuple):
    """What goes with a kind of condition."""

    condition: str
    reader: str
    scorer: str


ENTRIES = {
    "cgan": Entry("zoo.entries.cgan.ConcatGAN", "class", ("attributes",)),
    "acgan": Entry("zoo.entries.acgan.ACGAN", "class"),
    "projection": Entry("zoo.entries.projection.ProjectionGAN", "class", ("attributes",)),
    "biggan": Entry("zoo.entries.biggan.BigGAN", "class"),
    "text": Entry("zoo.entries.text.TextGAN", "text"),
    "infogan": Entry("zoo.entries.infogan.InfoGAN", "codes"),
    "pix2pix": Entry("zoo.entries.pix2pix.Pix2Pix", "image"),
    "spade": Entry("zoo.entries.spade.SPADE", "label_map"),
    "cvae": Entry("zoo.entries.cvae.ConditionalVAE", "class"),
}
KINDS = {
    "class": Kind(
        "zoo.conditions.classes.ClassCondition",
        "zoo.data.labelled.LabelledReader",
        "zoo.evaluation.class_scorer.ClassScorer",
    ),
    "attributes": Kind(
        "zoo.conditions.attributes.AttributeCondition",
        "zoo.data.attributed.AttributeReader",
        "zoo.evaluation.attribute_scorer.AttributeScorer",
    ),
    "text": Kind(
        "zoo.conditions.text.TextCondition",
        "zoo.data.captioned.CaptionReader",
        "zoo.evaluation.text_scorer.TextScorer",
    ),
    "embedding": Kind(
        "zoo.conditions.embedding.EmbeddingCondition",
        "zoo.data.captioned.CaptionReader",
        "zoo.evaluation.text_scorer.TextScorer",
    ),
    "codes": Kind(
        "zoo.conditions.codes.CodeCondition",
        "zoo.data.unlabelled.UnlabelledReader",
        "zoo.evaluation.code_scorer.CodeScorer",
    ),
    "image": Kind(
        "zoo.conditions.image.ImageCondition",
        "zoo.data.paired.ImagePairReader",
        "zoo.evaluation.pair_scorer.PairScorer",
    ),
    "label_map": Kind(
        "zoo.conditions.label_map.LabelMapCondition",
        "zoo.data.paired.LabelMapReader",
        "zoo.evaluation.pair_scorer.PairScorer",
    ),
}
LAYERS = (
    "ConditionalBatchNorm CropLike Gate LabelEmbedding LabelMaps LabelVector OneHotMap "
    "PadToMultiple SpectralConv2D SpectralDense SubPixel WordEmbedding"
).split()


def resolve(dotted_name: str) -> Any:
    module, _, name = dotted_name.rpartition(".")
    return getattr(importlib.import_module(module), name)


def check_entry(name: str) -> None:
    if name not in ENTRIES:
        raise unknown("entry", name, ENTRIES)


def entry_class(name: str) -> Any:
    check_entry(name)
    return resolve(ENTRIES[name].model)


def reader_class(kind: str) -> Any:
    return resolve(KINDS[kind].reader)


def kinds_for(name: str, settings: Mapping[str, Any]) -> list[str]:
    """An entry's kinds of condition, without those that a setting of another kind rules out."""
    kinds = [ENTRIES[name].kind, *ENTRIES[name].other_kinds]
    taken = {kind: settings.keys() & names(reader_class(kind).Settings) for kind in kinds}
    return [kind for kind in kinds if len(taken[kind]) == max(map(len, taken.values()))]


def scorer_class(kind: str) -> Any:
    return resolve(KINDS[kind].scorer)


def condition_from_card(part: dict[str, Any]) -> Any:
    return resolve(KINDS[part["kind"]].condition).from_card(part)


def entry_name(kind: type) -> str:
    """The entry that a class is, or derives from. Any other class goes by its own name."""
    names = {entry.model: name for name, entry in ENTRIES.items()}
    bases = (f"{base.__module__}.{base.__name__}" for base in kind.__mro__)
    return next((names[base] for base in bases if base in names), kind.__name__)


class _Deferred:
    """Stands in Keras' registry for one of our classes until a saved file needs it."""

    def __init__(self, dotted_name: str) -> None:
        self.dotted_name = dotted_name

    def from_config(self, config: dict[str, Any]) -> Any:
        return resolve(self.dotted_name).from_config(config)


def announce_to_keras(keras: Any) -> None:
    """Let `keras.models.load_model` open our files after a bare `import zoo`."""
    models = (entry.model for entry in ENTRIES.values())
    for dotted_name in (*models, *(f"zoo.layers.{name}" for name in LAYERS)):
        key = f"zoo>{dotted_name.rpartition('.')[2]}"
        keras.saving.get_custom_objects().setdefault(key, _Deferred(dotted_name))
