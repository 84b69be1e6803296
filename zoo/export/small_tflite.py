"""Smaller TFLite files: float16 weights, or int8 layers. The inputs keep their types."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from ai_edge_litert import schema_py_generated as schema

from zoo.conditions.base import Inputs, rows_of
from zoo.export.gpu_delegate import OP_NAMES, op_name
from zoo.export.quantisation import Layer, quantise_most
from zoo.export.runners import tflite_runner

HEAVY_OPS = {"CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV", "FULLY_CONNECTED"}


def write_float16(converter: Any, path: Path) -> None:
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.target_spec.supported_types = [tf.float16]
    path.write_bytes(converter.convert())


def write_int8(converter: Any, path: Path, calibration: Inputs) -> None:
    """Each tensor's range is that which it takes on these inputs, which are bound by name."""

    def rows() -> Iterator[Inputs]:
        return rows_of(calibration)

    def attempt(in_floats: list[str]) -> np.ndarray:
        options = tf.lite.experimental.QuantizationDebugOptions(
            denylisted_ops=sorted(set(OP_NAMES.values()) - HEAVY_OPS), denylisted_nodes=in_floats
        )
        debugger = tf.lite.experimental.QuantizationDebugger(
            converter=converter, debug_dataset=rows, debug_options=options
        )
        path.write_bytes(debugger.get_nondebug_quantized_model())
        return tflite_runner(path)(calibration)

    path.write_bytes(exact := converter.convert())
    converter.optimizations, converter.representative_dataset = [tf.lite.Optimize.DEFAULT], rows
    quantise_most(_layers(exact), attempt, tflite_runner(path)(calibration))


def _layers(content: bytes) -> Iterator[Layer]:
    model = schema.ModelT.InitFromPackedBuf(content, 0)
    graph = model.subgraphs[0]
    for operator in graph.operators:
        if (kind := op_name(model, operator)) in HEAVY_OPS:
            name = graph.tensors[operator.outputs[0]].name.decode()
            weights = math.prod(graph.tensors[operator.inputs[1]].shape)
            yield Layer(name, weights, kind == "FULLY_CONNECTED")
