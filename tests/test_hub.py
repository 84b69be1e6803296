"""`hf://`, against a mock of the hub on this machine."""

import hashlib
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from conftest import NAMES, ROOT, SMALL, python

import zoo


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        _, owner, name, _, revision, path = self.path.split("/", 5)
        folder, content, commit = self.server.root / name, b"", hashlib.sha1(name.encode())
        is_hidden = name == "private" and self.headers["Authorization"] != "Bearer secret"
        if is_hidden or owner != "me" or not folder.exists():
            status, code = 401, "RepoNotFound"
        elif revision not in ("main", commit.hexdigest()):
            status, code = 404, "RevisionNotFound"
        elif not (folder / path).is_file():
            status, code = 404, "EntryNotFound"
        else:
            status, code, content = 200, "", (folder / path).read_bytes()
        self.send_response(status)
        self.send_header("X-Error-Code", code)
        self.send_header("X-Repo-Commit", commit.hexdigest())
        self.send_header("ETag", hashlib.sha1(content).hexdigest())
        self.send_header("Content-Length", len(content))
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(
            self.do_HEAD() if "/resolve/" in self.path else self.send_error(404) or b""
        )

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.root = tmp_path_factory.mktemp("hub")
        for name in ("digits", "private", "half"):
            shutil.copytree(ROOT / "exports" / "cgan-mnist", server.root / name)
        (server.root / "half" / "model.tflite").unlink()
        (server.root / "empty").mkdir()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def run(hub, tmp_path):
    """The client reads its settings once, so each command is a process."""
    settings = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "NO_PROXY": "127.0.0.1"}
    settings |= {"HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path / "hub"), "HF_TOKEN": ""}
    return lambda *words, **more: python(
        "-m", "zoo", *words, env=settings | more, check=False, cwd=tmp_path
    )


def test_an_export_folder_also_private_or_offline(run, tmp_path):
    wanted = zoo.load("cgan-mnist", "tflite").generate([7], seed=0)
    cases = ("digits", {}), ("digits", {"HF_HUB_OFFLINE": "1"}), ("private", {"HF_TOKEN": "secret"})
    for name, more in cases:
        result = run("generate", f"hf://me/{name}", 7, "--out", "a.npz", **more)
        assert (result.returncode, result.stderr) == (0, "")
        np.testing.assert_array_equal(np.load(tmp_path / "a.npz")["images"], wanted)


def test_a_shared_keras_file_can_be_fine_tuned(hub, run, bars_file, tmp_path):
    gan = zoo.ProjectionGAN(class_names=NAMES, image_shape=(16, 16, 1), width=4)
    gan.export(hub.root / "bars" / "model.keras", "keras")
    assert [path.name for path in (hub.root / "bars").iterdir()] == ["model.keras"]
    words = ["--from", "hf://me/bars", "--data", bars_file, "--steps", 1, *SMALL, "--out", "run"]
    assert run("train", "projection", *words).returncode == 0
    assert "--from hf://me/bars" in zoo.load(tmp_path / "run").record.command


@pytest.mark.parametrize(
    ("words", "more", "message"),
    [
        ("hf://me/nothing", {}, "does not exist, or is private"),
        ("hf://me/private", {}, "hf auth login"),
        ("hf://me/empty", {}, "has no model.keras"),
        ("hf://me/half", {}, "has no model.tflite, though its card lists it"),
        ("hf://me/digits@v9", {}, "no revision v9"),
        ("hf://me/digits --runtime onnx", {}, "no file for the runtime onnx. It has: tflite"),
        ("hf://digits", {}, "Write hf://owner/name"),
        ("hf://me/digits", {"HF_HUB_OFFLINE": "1"}, "out of reach"),
    ],
)
def test_what_cannot_be_had_gets_one_message(run, words, more, message):
    result = run("generate", *words.split(), "--out", "a.png", **more)
    assert result.returncode == 2
    assert message in result.stderr and len(result.stderr.splitlines()) == 1
