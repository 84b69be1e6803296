"""Smaller TFLite files: float16 weights, or int8 layers. The inputs keep their types."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from ai_edge_litert import schema_py_generated as schema

from zoo.conditions.base import Inputs, count_of
from zoo.export.comparison import MOST_MEAN_ERROR
from zoo.export.gpu_delegate import OP_NAMES, op_name
from zoo.export.runners import tflite_runner

# These hold the weights and do the work. Rounding between all the other ops as well doubles the
# error, gains little time, and ruins a one-hot.
HEAVY_OPS = {"CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV", "FULLY_CONNECTED"}
SMALL_DENSE, SMALL_LAYERS = 50_000, (0, 6_000, 25_000)  # weights


def write_float16(converter: Any, path: Path) -> None:
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.target_spec.supported_types = [tf.float16]
    path.write_bytes(converter.convert())


def write_int8(converter: Any, path: Path, calibration: Inputs) -> None:
    """Each tensor's range is that which it takes on these inputs, which are bound by name.

    More layers are left in floats, until the error on them is half of what an export may have.
    """

    def rows() -> Iterator[Inputs]:
        for i in range(count_of(calibration)):
            yield {name: values[i : i + 1] for name, values in calibration.items()}

    path.write_bytes(exact := converter.convert())
    wanted = tflite_runner(path)(calibration)
    converter.optimizations, converter.representative_dataset = [tf.lite.Optimize.DEFAULT], rows
    for names in _left_in_floats(exact):
        options = tf.lite.experimental.QuantizationDebugOptions(
            denylisted_ops=sorted(set(OP_NAMES.values()) - HEAVY_OPS), denylisted_nodes=names
        )
        debugger = tf.lite.experimental.QuantizationDebugger(
            converter=converter, debug_dataset=rows, debug_options=options
        )
        path.write_bytes(debugger.get_nondebug_quantized_model())
        if 127.5 * np.abs(tflite_runner(path)(calibration) - wanted).mean() <= MOST_MEAN_ERROR / 2:
            return


def _left_in_floats(content: bytes) -> Iterator[list[str]]:
    """Growing lists of the layers whose rounding costs most and saves least.

    Those are the last two, whose ranges are wide wherever the picture saturates, and small ones.
    """
    model = schema.ModelT.InitFromPackedBuf(content, 0)
    graph, sizes, first = model.subgraphs[0], {}, []
    for operator in graph.operators:
        if (kind := op_name(model, operator)) in HEAVY_OPS:
            name = graph.tensors[operator.outputs[0]].name.decode()
            sizes[name] = math.prod(graph.tensors[operator.inputs[1]].shape)
            if kind == "FULLY_CONNECTED" and sizes[name] < SMALL_DENSE:
                first.append(name)
    first += [name for name in list(sizes)[-2:] if sizes[name] < SMALL_LAYERS[-1]]
    largest = max(sizes, key=sizes.__getitem__, default=None)  # always int8
    lists = (
        tuple(name for name in sizes if name != largest and (name in first or sizes[name] < small))
        for small in SMALL_LAYERS
    )
    return map(list, dict.fromkeys(lists))
