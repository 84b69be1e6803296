"""What in a TFLite file a phone's GPU delegate would refuse.

The rules are read from LiteRT's `delegates/gpu/common/model_builder.cc`. LiteRT's own analyzer is
no help here: it passes every file.
"""

import math
from collections.abc import Iterator
from typing import Any

from ai_edge_litert import schema_py_generated as schema

ANY_VERSION = 99

# Each op with the highest version of it that the delegate takes.
OPS = {
    **dict.fromkeys(
        "BATCH_MATMUL CAST DEPTH_TO_SPACE HARD_SWISH MEAN PACK REDUCE_MAX REDUCE_MIN SPLIT SPLIT_V "
        "SUM TILE UNPACK".split(),
        ANY_VERSION,
    ),
    **dict.fromkeys("GATHER ONE_HOT PRELU RESHAPE SELECT SELECT_V2".split(), 1),
    **dict.fromkeys(
        "ABS ADD AVERAGE_POOL_2D CONCATENATION COS DIV ELU EXP FLOOR GELU LEAKY_RELU LOG LOGISTIC "
        "QUANTIZE "
        "MAXIMUM MAX_POOL_2D MINIMUM MIRROR_PAD NEG PAD PADV2 POW RELU RELU6 RELU_0_TO_1 "
        "RELU_N1_TO_1 RSQRT SIGN SIN SLICE SOFTMAX SPACE_TO_DEPTH SQRT SQUARE SQUARED_DIFFERENCE "
        "SUB TANH".split(),
        2,
    ),
    **dict.fromkeys(
        "DEQUANTIZE MUL RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR TRANSPOSE_CONV".split(), 3
    ),
    **dict.fromkeys("STRIDED_SLICE TRANSPOSE".split(), 4),
    **dict.fromkeys("CONV_2D DEPTHWISE_CONV_2D".split(), 6),
    "FULLY_CONNECTED": 9,
}
# The delegate runs an int8 file in floats, and takes int32 only in a few ops.
NUMBERS = {schema.TensorType.FLOAT32, schema.TensorType.FLOAT16, schema.TensorType.INT8}
TAKE_INTEGERS = {"CAST", "GATHER", "ONE_HOT"}
OP_NAMES = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}


def op_name(model: Any, operator: Any) -> str:
    code = model.operatorCodes[operator.opcodeIndex]
    return OP_NAMES[max(code.builtinCode, code.deprecatedBuiltinCode)]


def refusals(content: bytes) -> list[str]:
    return sorted(set(_refusals(schema.ModelT.InitFromPackedBuf(content, 0))))


def _refusals(model: Any) -> Iterator[str]:
    def is_constant(tensor: Any) -> bool:
        return model.buffers[tensor.buffer].data is not None

    for graph in model.subgraphs:
        for operator in graph.operators:
            code = model.operatorCodes[operator.opcodeIndex]
            name = op_name(model, operator)
            tensors = [graph.tensors[i] for i in (*operator.inputs, *operator.outputs) if i >= 0]
            computed = [tensor for tensor in tensors if not is_constant(tensor)]
            if name not in OPS:
                yield name
            elif code.version > OPS[name]:
                yield f"{name} version {code.version}"
            elif name == "GATHER" and is_constant(tensors[0]):
                yield "GATHER from a constant table"
            elif name == "ONE_HOT" and math.prod(tensors[0].shape[1:]) > 1:
                yield "ONE_HOT of more than one label"
            elif name not in TAKE_INTEGERS and any(
                tensor.type not in NUMBERS for tensor in computed
            ):
                yield f"{name} on values that are not floats"
            if any(tensor.shape is not None and len(tensor.shape) > 4 for tensor in tensors):
                yield f"{name} on more than 4 dimensions"
            if any(t.shapeSignature is not None and -1 in t.shapeSignature for t in tensors):
                yield f"{name} on a dynamic shape"
