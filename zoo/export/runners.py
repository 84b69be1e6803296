"""Each export format, run by its own runtime."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from zoo.conditions import Inputs
from zoo.errors import InputError, listing
from zoo.export.card import CARD_FILE, RUNTIME_FILES, checksum, read_card
from zoo.registry import condition_from_card
from zoo.sampling import Sampler
from zoo.terminal import silenced

Runner = Callable[[Inputs], np.ndarray]


def tflite_runner(path: Path) -> Runner:
    with silenced():
        from ai_edge_litert.interpreter import Interpreter

        interpreter = Interpreter(model_content=path.read_bytes(), num_threads=1)
        interpreter.allocate_tensors()
    signature = interpreter.get_signature_runner()
    slots = {name: detail["index"] for name, detail in signature.get_input_details().items()}
    output = signature.get_output_details()["image"]
    del signature  # the interpreter refuses to run while anything refers to its buffers
    lock = threading.Lock()

    def run(inputs: Inputs) -> np.ndarray:
        images = np.empty((len(inputs["noise"]), *output["shape"][1:]), np.float32)
        with lock:
            for i in range(len(images)):  # the file's batch size is 1
                for name, slot in slots.items():
                    interpreter.set_tensor(slot, inputs[name][i : i + 1])
                interpreter.invoke()
                images[i] = interpreter.get_tensor(output["index"])[0]
        return images

    return run


def onnx_runner(path: Path) -> Runner:
    with silenced():
        import onnxruntime

        session = onnxruntime.InferenceSession(
            path.read_bytes(), providers=["CPUExecutionProvider"]
        )
    return lambda inputs: np.asarray(session.run(["image"], inputs)[0])


def savedmodel_runner(path: Path) -> Runner:
    with silenced():
        import tensorflow as tf

        from zoo.export.graph_check import check_only_computes

        check_only_computes(path)
        loaded = tf.saved_model.load(str(path))
    return lambda inputs: np.asarray(loaded.signatures["serving_default"](**inputs)["image"])


RUNNERS = {"tflite": tflite_runner, "onnx": onnx_runner, "savedmodel": savedmodel_runner}


class ExportedModel(Sampler):
    """An export folder, driven by its card."""

    def __init__(self, folder: Path, runtime: str | None = None) -> None:
        self.card = card = read_card(folder)
        try:
            present = [name for name in RUNTIME_FILES if name in card["files"]]
            self.runtime = runtime or present[0]
            self.condition = condition_from_card(card["condition"])
            self.noise_dim = card["inputs"]["noise"]["shape"][1]
            self.image_shape = tuple(card["outputs"]["image"]["shape"][1:])
            checksums = {name: card["files"][name]["sha256"] for name in present}
        except (KeyError, IndexError, TypeError, ValueError, OSError) as error:
            raise InputError(f"{folder / CARD_FILE} is damaged ({error!r}).") from error
        if self.runtime not in present:
            raise InputError(
                f"{folder} has no file for the runtime {runtime}. It has: {listing(present)}."
            )
        path = folder / RUNTIME_FILES[self.runtime]
        try:
            intact = checksum(path) == checksums[self.runtime]
        except FileNotFoundError:
            intact = False
        if not intact:
            raise InputError(f"{path} is missing, cut off or not the file that its card describes.")
        self._run = RUNNERS[self.runtime](path)

    @property
    def training_data(self) -> dict[str, Any]:
        return dict(self.card.get("data", {}))

    def check_sides(self, sides: tuple[int, int]) -> None:
        if sides != self.image_shape[:2]:
            wanted, own = (f"{width}x{height}" for height, width in (sides, self.image_shape[:2]))
            raise InputError(
                f"This {self.runtime} file takes pictures of {own}, not {wanted}. Use the runtime "
                f"keras, which takes any size, or export with --size {wanted}."
            )

    def run_generator(self, inputs: Inputs) -> np.ndarray:
        self.check_sides(self.condition.made_shape(inputs, self.image_shape)[:2])
        return self._run(inputs)
