"""An app that has only LiteRT, NumPy and export folders. It prints what it finds, as JSON."""

import base64
import json
import struct
import sys
import unicodedata
import zlib
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter


def png_pixels(url):
    content, place, packed = base64.b64decode(url.partition(",")[2]), 8, b""
    while place < len(content):
        size, kind = struct.unpack_from(">I4s", content, place)
        packed += content[place + 8 : place + 8 + size] * (kind == b"IDAT")
        place += size + 12
    width, height, _, colour = struct.unpack_from(">IIBB", content, 16)
    step = 3 if colour == 2 else 1
    rows = [[0] * (width + 1) * step]
    for kind, *line in np.frombuffer(zlib.decompress(packed), "u1").reshape(height, -1).tolist():
        row = [0] * step
        for value, corner, up in zip(line, rows[-1], rows[-1][step:], strict=False):
            left = row[-step]
            nearest = min(
                (abs(left + up - corner - x), i, x) for i, x in enumerate((left, up, corner))
            )
            row.append((value + (0, left, up, (left + up) // 2, nearest[2])[kind]) % 256)
        rows.append(row)
    return np.array(rows)[1:, step:]


def tokens(prompt, condition):
    text = unicodedata.normalize("NFKC", prompt).lower().replace("'", "").replace("\u2019", "")
    words = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in text).split()
    known = [condition["vocabulary"].index(w) + 1 for w in words if w in condition["vocabulary"]]
    return (known + [0] * condition["max_tokens"])[: condition["max_tokens"]]


def findings(folder):
    card = json.loads((folder / "card.json").read_bytes())
    file, vector, inputs = card["files"]["tflite"], card["test_vector"], {}
    given = dict(vector["inputs"])
    if "prompt" in vector:
        given["tokens"] = tokens(vector["prompt"], card["condition"])
    for name, spec in card["inputs"].items():
        values = png_pixels(given[name]) if isinstance(given[name], str) else given[name]
        if "from_uint8" in spec:
            values = eval(spec["from_uint8"], {"pixels": values})
        inputs[name] = np.array(values, spec["dtype"]).reshape(spec["shape"])
    interpreter, output = Interpreter(str(folder / file["path"])), card["outputs"]["image"]
    run = interpreter.get_signature_runner(file["signature"])

    def error(**changed):
        image = run(**inputs | changed)["image"]
        assert (list(image.shape), image.dtype) == (output["shape"], output["dtype"])
        pixels = eval(output["to_uint8"], {"image": image, "round": np.round})
        return float(np.abs(pixels.ravel()[:: vector["step"]] - vector["pixels"]).mean())

    slots = [detail["index"] for detail in interpreter.get_input_details()]
    assert slots == [run.get_input_details()[name]["index"] for name in file["input_order"]]
    seeded = np.random.RandomState(0).randn(*inputs["noise"].shape).astype("float32")
    (condition,) = inputs.keys() - {"noise"}
    return {
        "tolerance": file["test_tolerance"],
        "error": max(error(), error(noise=seeded)),
        "error_with_no_condition": error(**{condition: 0 * inputs[condition]}),
    }


if __name__ == "__main__":
    print(json.dumps([findings(Path(folder)) for folder in sys.argv[1:]]))
    assert not {"zoo", "keras", "tensorflow", "PIL"} & sys.modules.keys()
