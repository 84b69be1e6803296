"""Smaller ONNX files, made from a float32 one in its place. The inputs keep their types."""

import logging
import math
from pathlib import Path

import numpy as np
import onnx
from onnxruntime import quantization

from zoo.conditions.base import Inputs, rows_of
from zoo.export.quantisation import Layer, quantise_most
from zoo.export.runners import onnx_runner

DENSE_OPS, HEAVY_OPS = {"MatMul", "Gemm"}, {"MatMul", "Gemm", "Conv", "ConvTranspose"}


def to_float16(path: Path) -> None:
    """As in TFLite, only the kernels are stored so. A runtime casts them once, as it loads."""
    model = onnx.load(path)
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT and sum(n > 1 for n in tensor.dims) > 1:
            name, values = tensor.name, onnx.numpy_helper.to_array(tensor).astype(np.float16)
            tensor.CopyFrom(onnx.numpy_helper.from_array(values, f"{name}/float16"))
            cast = onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, cast)
    onnx.save(model, path)


class _Rows(quantization.CalibrationDataReader):
    def __init__(self, inputs: Inputs) -> None:
        self.rows = rows_of(inputs)

    def get_next(self) -> Inputs | None:
        return next(self.rows, None)


def to_int8(path: Path, calibration: Inputs) -> None:
    exact = path.replace(path.with_suffix(".exact.onnx"))
    graph = onnx.load(exact).graph
    sizes = {tensor.name: math.prod(tensor.dims) for tensor in graph.initializer}
    layers = [
        Layer(node.name, sizes[node.input[1]], node.op_type in DENSE_OPS)
        for node in graph.node
        if node.op_type in HEAVY_OPS and node.input[1] in sizes
    ]

    def attempt(in_floats: list[str]) -> np.ndarray:
        logging.disable(logging.WARNING)  # it gives advice through the root logger
        try:
            quantization.quantize_static(
                exact,
                path,
                _Rows(calibration),
                op_types_to_quantize=sorted(HEAVY_OPS),
                nodes_to_quantize=[x.name for x in layers if x.name not in in_floats],
                per_channel=True,
                # With signed weights, sums overflow on x86 processors that lack VNNI.
                activation_type=quantization.QuantType.QUInt8,
                weight_type=quantization.QuantType.QUInt8,
            )
        finally:
            logging.disable(logging.NOTSET)
        return onnx_runner(path)(calibration)

    quantise_most(layers, attempt, onnx_runner(exact)(calibration))
