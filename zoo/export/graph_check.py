"""A SavedModel is a program that can read and write files. We run only one that just computes."""

from pathlib import Path

from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from tensorflow.python.framework import op_def_registry

from zoo.errors import InputError, listing

HARMLESS = {
    *"AssignVariableOp DisableCopyOnRead ReadVariableOp ResourceGather RestoreV2".split(),
    *"Assert If StatefulPartitionedCall VarHandleOp VarIsInitializedOp While".split(),
}
SAVING = {"SaveV2", "MergeV2Checkpoints"}  # every SavedModel has these, in a function of their own


def check_only_computes(path: Path) -> None:
    found = set()
    for graph in SavedModel.FromString((path / "saved_model.pb").read_bytes()).meta_graphs:
        functions = graph.graph_def.library.function
        nodes = [*graph.graph_def.node, *(node for f in functions for node in f.node_def)]
        for name in {node.op for node in nodes} - HARMLESS - SAVING:
            op = op_def_registry.get(name)
            if (
                op is None
                or op.is_stateful
                or "PyFunc" in name
                or name in ("ReadFile", "MatchingFiles")
            ):
                found.add(name)
        savers = {f.signature.name for f in functions if SAVING & {n.op for n in f.node_def}}
        called = set(graph.object_graph_def.concrete_functions)
        for attribute in (a for f in functions for n in f.node_def for a in n.attr.values()):
            called |= {function.name for function in (attribute.func, *attribute.list.func)}
        if savers & called or not graph.HasField("object_graph_def"):
            found.add("SaveV2")
    if found:
        raise InputError(
            f"{path} does more than compute, so it is not run: {listing(sorted(found))}."
        )
