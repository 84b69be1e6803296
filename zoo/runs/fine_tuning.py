"""Starting a new model from a trained one, whose classes and image size may differ."""

from typing import Any

import keras
import numpy as np

from zoo.errors import InputError
from zoo.terminal import say
from zoo.training.model import ZooModel


def inherit(model: ZooModel, parent: ZooModel) -> None:
    """Copy every weight that fits, from the parent's averaged generator and its other networks.

    A class or word that the parent has keeps what was learned; a new one starts as their mean.
    """
    old_names, new_names = _class_names(parent), _class_names(model)
    places = {name: label for label, name in enumerate(old_names)}
    numbers = list(map(str, parent.condition.arguments().get("class_numbers", [])))
    if numbers and set(new_names) <= set(numbers):  # label maps that came without a legend
        places = {number: label for label, number in enumerate(numbers)}
    if old_names != new_names:
        known = sum(name in places for name in new_names)
        say(f"The model to start from knows {known:,} of the {len(new_names):,} classes or words.")
    rows = [places.get(name, len(old_names)) for name in new_names]
    class_axes = {} if old_names == new_names else _class_axes(parent)
    old, new = _weights(parent, parent.ema_generator), _weights(model, model.generator)
    copied = 0
    for key in new.keys() & old.keys():
        value = old[key].numpy()
        if (axis := class_axes.get(key)) is not None:
            others, classes = np.split(value, [value.shape[axis] - len(old_names)], axis)
            classes = np.concatenate([classes, classes.mean(axis, keepdims=True)], axis)
            value = np.concatenate([others, classes.take(rows, axis)], axis)
        if value.shape == tuple(new[key].shape):
            new[key].assign(value)
            copied += 1
    if copied < len(old) / 2:
        raise InputError(
            f"Only {copied} of the {len(old)} weights of the model to start from fit here. Keep "
            f"its settings, such as width={vars(parent.settings).get('width')}."
        )
    if copied < len(new):
        say(f"{len(new) - copied} of {len(new)} weights have another shape here, and start afresh.")
    model.ema_generator.set_weights(model.generator.get_weights())


def _class_names(model: ZooModel) -> list[str]:
    return list(model.condition.arguments().get(model.condition.slots_argument, []))


def _weights(model: ZooModel, generator: keras.Model) -> dict[tuple[str, str, int], Any]:
    """By layer name; by position in a user's network, whose names Keras numbers as it goes."""
    networks = {"generator": generator, **model.partners()}
    return {
        (role, str(position) if role in model.own_roles else layer.name, index): weight
        for role, network in networks.items()
        for position, layer in enumerate(layer for layer in network.layers if layer.weights)
        for index, weight in enumerate(layer.weights)
    }


def _class_axes(parent: ZooModel) -> dict[tuple[str, str, int], int]:
    """The axes that end in a slot for each class: those that change with the class count."""
    names = _class_names(parent)
    names = names[1:] if len(names) > 1 else [*names, f"{names[0]}x"]
    of_the_condition = {*parent.condition.arguments(), "samples"}
    config = {k: v for k, v in parent.get_config().items() if k not in of_the_condition}
    probe = type(parent).from_config(config | {parent.condition.slots_argument: names})
    own, other = _weights(parent, parent.generator), _weights(probe, probe.generator)
    return {
        key: axis
        for key in own.keys() & other.keys()
        for axis, sizes in enumerate(zip(own[key].shape, other[key].shape, strict=True))
        if sizes[0] != sizes[1]
    }
