"""Each export format, run by its own runtime."""

import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from zoo.conditions import Inputs
from zoo.editing import Editor
from zoo.errors import InputError
from zoo.export.card import CARD_FILE, SIGNATURE, checked_file, listed_runtime, read_card
from zoo.registry import condition_from_card
from zoo.terminal import silenced

Runner = Callable[[Inputs], np.ndarray]


def tflite_runner(path: Path, most_threads: int = 4) -> Runner:
    threads = min(most_threads, os.process_cpu_count() or 1)
    with silenced():
        from ai_edge_litert.interpreter import Interpreter

        interpreter = Interpreter(model_content=path.read_bytes(), num_threads=threads)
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
    return lambda inputs: np.asarray(loaded.signatures[SIGNATURE](**inputs)["image"])


def keras_runner(path: Path) -> Runner:
    from zoo.loading import load

    runner: Runner = load(path).run_generator
    return runner


RUNNERS = {
    "tflite": tflite_runner,
    "onnx": onnx_runner,
    "savedmodel": savedmodel_runner,
    "keras": keras_runner,
}


class ExportedModel(Editor):
    """An export folder, driven by its card."""

    def __init__(self, folder: Path, runtime: str | None = None) -> None:
        self.card = card = read_card(folder)
        self.runtime = listed_runtime(card, runtime, folder)
        try:
            self.condition = condition_from_card(card["condition"])
            self.noise_dim = card["inputs"]["noise"]["shape"][1]
            self.image_shape = tuple(card["outputs"]["image"]["shape"][1:])
        except (KeyError, IndexError, TypeError, ValueError, OSError) as error:
            raise InputError(f"{folder / CARD_FILE} is damaged ({error!r}).") from error
        path = checked_file(folder, card, self.runtime)
        self._run = RUNNERS[self.runtime](path)
        if not self._fits_card():
            raise InputError(
                f"{folder / CARD_FILE} does not match {path.name}: it describes other inputs or "
                "another image. Export the model again."
            )

    def _fits_card(self) -> bool:
        if not self.condition.card_inputs().items() <= self.card["inputs"].items():
            return False
        try:
            noise = np.zeros((1, self.noise_dim), np.float32)
            made = self._run(self.condition.test_inputs(1) | {"noise": noise})
        except Exception:  # the runtimes share no error type
            return False
        return made.shape[1:] == self.image_shape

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
