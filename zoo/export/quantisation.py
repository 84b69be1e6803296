"""Smaller TFLite files: float16 weights, or int8 throughout. The inputs keep their types."""

from collections.abc import Iterator
from typing import Any

import tensorflow as tf
from ai_edge_litert import schema_py_generated as schema

from zoo.conditions.base import Inputs, count_of


def as_float16(converter: Any) -> bytes:
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.target_spec.supported_types = [tf.float16]
    return bytes(converter.convert())


def as_int8(converter: Any, calibration: Inputs) -> bytes:
    """Each tensor's range is that which it takes on these inputs, which are bound by name."""

    def rows() -> Iterator[Inputs]:
        for i in range(count_of(calibration)):
            yield {name: values[i : i + 1] for name, values in calibration.items()}

    # A one-hot stays in floats: int8 would turn its zeros into halves, or mix up its classes.
    tensors = schema.ModelT.InitFromPackedBuf(converter.convert(), 0).subgraphs[0].tensors
    exact = [name for tensor in tensors if "one_hot" in (name := tensor.name.decode())]
    converter.optimizations, converter.representative_dataset = [tf.lite.Optimize.DEFAULT], rows
    if not exact:
        return bytes(converter.convert())
    options = tf.lite.experimental.QuantizationDebugOptions(denylisted_nodes=exact)
    debugger = tf.lite.experimental.QuantizationDebugger(
        converter=converter, debug_dataset=rows, debug_options=options
    )
    return bytes(debugger.get_nondebug_quantized_model())
