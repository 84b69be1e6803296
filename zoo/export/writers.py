"""Writes a generator in each format. All but Keras' own need the TensorFlow backend."""

from pathlib import Path
from typing import Any

from zoo.export.card import SIGNATURE
from zoo.framework import keras
from zoo.training.averaging import float32_copy
from zoo.training.networks import call_network


def standalone_generator(model: Any, inputs: dict[str, Any]) -> keras.Model:
    """The averaged generator alone, on one device. Dicts in and out keep the names in the files."""
    copy = float32_copy(model.ema_generator)
    named = {
        name: keras.Input(tuple(spec["shape"][1:]), dtype=spec["dtype"], name=name)
        for name, spec in inputs.items()
    }
    generator = keras.Model(named, {"image": call_network(copy, named)})
    copy.set_weights(model.ema_generator.get_weights())
    return generator


def _signature(generator: keras.Model, batch_size: int | None) -> list[dict[str, Any]]:
    import tensorflow as tf

    named = generator.input.items()
    return [{k: tf.TensorSpec((batch_size, *x.shape[1:]), x.dtype, name=k) for k, x in named}]


def write_savedmodel(generator: keras.Model, path: Path, batch_size: int | None = None) -> None:
    archive = keras.export.ExportArchive()
    archive.track(generator)
    archive.add_endpoint(SIGNATURE, generator.call, _signature(generator, batch_size))
    archive.write_out(str(path), verbose=False)


def write_tflite(
    generator: keras.Model, path: Path, precision: str = "float32", calibration: Any = None
) -> None:
    import tensorflow as tf

    from zoo.export.small_tflite import write_float16, write_int8

    # At batch size 1: a free one adds shape ops, which GPU delegates and LiteRT.js refuse.
    write_savedmodel(generator, path.parent / "static", batch_size=1)
    converter = tf.lite.TFLiteConverter.from_saved_model(str(path.parent / "static"))
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS]
    if precision == "int8":
        write_int8(converter, path, calibration)
    elif precision == "float16":
        write_float16(converter, path)
    else:
        path.write_bytes(converter.convert())


def write_onnx(
    generator: keras.Model, path: Path, precision: str = "float32", calibration: Any = None
) -> None:
    from zoo.export.small_onnx import to_float16, to_int8

    generator.export(str(path), "onnx", verbose=False, input_signature=_signature(generator, None))
    if precision == "int8":
        to_int8(path, calibration)
    elif precision == "float16":
        to_float16(path)


def write_keras(model: Any, condition: Any, path: Path) -> None:
    """The whole model, to generate and fine-tune with, but not the optimizers' state."""
    copy = type(model).from_config(model.get_config())
    copy.set_weights(model.get_weights())
    copy.condition = condition
    copy.save(path)


WRITERS: dict[str, Any] = {
    "tflite": write_tflite,
    "onnx": write_onnx,
    "savedmodel": write_savedmodel,
}
