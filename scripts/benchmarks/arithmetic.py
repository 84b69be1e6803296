"""How much arithmetic a network does, and how fast this CPU can do it."""

import re
from collections.abc import Callable
from typing import Any

MATMUL_SIDE = 2048
MATMUL_FLOPS = 2 * MATMUL_SIDE**3


def matmul() -> Callable[[], object]:
    """A large float32 product."""
    import tensorflow as tf

    x = tf.random.normal((MATMUL_SIDE, MATMUL_SIDE))
    return lambda: tf.matmul(x, x)


def flops(function: Callable[[Any], Any], arrays: Any) -> int:
    """Those of its convolutions and matrix products, without any whose result is unused."""
    import tensorflow as tf
    from tensorflow.python.framework.ops import get_stats_for_node_def

    tensors = tf.nest.map_structure(tf.constant, arrays)
    graph = tf.function(function, autograph=False).get_concrete_function(tensors).graph
    pending, used = [*graph.control_outputs, *(x.op for x in graph.outputs)], set()
    while pending:
        if (op := pending.pop()) not in used:
            used.add(op)
            pending += [*(x.op for x in op.inputs), *op.control_inputs]
    products = (op for op in used if re.search("Conv2[Dd]|MatMul", op.type))
    return sum(get_stats_for_node_def(graph, op.node_def, "flops").value or 0 for op in products)
