"""Serves the page, LiteRT.js, and each model's two files. No other file has an address."""

import contextlib
import ipaddress
import json
from collections.abc import Sequence
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path, PurePosixPath
from typing import Any

from zoo import presets
from zoo.demo import litert
from zoo.errors import InputError
from zoo.export.card import CARD_FILE, RUNTIME_FILES
from zoo.export.runners import ExportedModel
from zoo.loading import locate, public_name

PAGE = Path(__file__).parent / "page"
TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".json": "application/json",
    ".wasm": "application/wasm",
}


def _checked_folder(model: str) -> Path:
    kind, folder = locate(model, "tflite")
    if kind == "keras":
        raise InputError(f"{model} is a Keras model. Give the folder that `zoo export` writes.")
    ExportedModel(folder, "tflite")
    return folder


class DemoServer(ThreadingHTTPServer):
    """`models` are export folders, presets or `hf://` addresses; by default, all presets."""

    def __init__(self, models: Sequence[str] = (), host: str = "127.0.0.1", port: int = 0) -> None:
        models = models or presets.list_presets()
        self.files = {f"/{path.name}": path for path in PAGE.iterdir()} | {"/": PAGE / "index.html"}
        for i, folder in enumerate(map(_checked_folder, models)):
            names = CARD_FILE, RUNTIME_FILES["tflite"]
            self.files |= {f"/models/{i}/{name}": folder / name for name in names}
        short = list(map(public_name, models))
        self.names = [x if short.count(x) == 1 else f"{x} {i + 1}" for i, x in enumerate(short)]
        self.host = host
        library = litert.installed()
        for path in (*library.glob("*/dist/index.js"), *library.glob("core/wasm/*")):
            self.files[f"/litert/{path.relative_to(library).as_posix()}"] = path
        try:
            super().__init__((host, port), _Handler)
        except OSError as error:
            raise InputError(
                f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port."
            ) from error

    @property
    def url(self) -> str:
        host = "127.0.0.1" if self.host == "0.0.0.0" else self.host
        return f"http://{host}:{self.server_port}/"

    def answers_to(self, name: str) -> bool:
        """Another site could point a name of its own at this machine, and read the models."""
        with contextlib.suppress(ValueError):
            return bool(ipaddress.ip_address(name))
        return name.lower() in ("localhost", self.host.lower())


class _Handler(BaseHTTPRequestHandler):
    server: DemoServer

    def do_GET(self) -> None:
        address = self.path.partition("?")[0]
        if not self.server.answers_to(self.headers.get("Host", "").partition(":")[0]):
            self.send_error(HTTPStatus.FORBIDDEN, "Open this by its IP address, or as localhost")
        elif address == "/models.json":
            self._send(json.dumps(self.server.names).encode(), PurePosixPath(address).suffix)
        elif (path := self.server.files.get(address)) and path.is_file():
            self._send(path.read_bytes(), path.suffix)
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def _send(self, content: bytes, suffix: str) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", TYPES.get(suffix, "application/octet-stream"))
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Cache-Control", "no-cache")
        self.send_header("Content-Security-Policy", "connect-src 'self'")
        self.end_headers()
        with contextlib.suppress(ConnectionError):  # the page was closed
            self.wfile.write(content)

    def log_message(self, format: str, *args: Any) -> None:
        """The terminal keeps the address in view."""
