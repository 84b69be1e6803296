"""Installs LiteRT.js from npm, into the user's cache."""

import shutil
import subprocess
from pathlib import Path

from zoo.errors import InputError
from zoo.files import cache_folder, scratch_folder
from zoo.terminal import say

VERSION = "2.5.3"
PACKAGES = [f"@litertjs/{name}@{VERSION}" for name in ("core", "wasm-utils")]


def installed() -> Path:
    """The folder that holds `core` and `wasm-utils`."""
    folder = cache_folder("litertjs") / VERSION
    if folder.exists():
        return folder
    if not (npm := shutil.which("npm")):
        raise InputError("The demo installs LiteRT.js with npm. Install Node.js, which brings it.")
    say(f"Installing LiteRT.js {VERSION} with npm, to keep in {folder}.")
    with scratch_folder(folder.parent) as scratch:
        quiet = ["--ignore-scripts", "--no-save", "--no-audit", "--no-fund", "--loglevel=error"]
        command = [npm, "install", "--prefix", str(scratch), *quiet, *PACKAGES]
        result = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
        if result.returncode:
            reason = " ".join(result.stderr.split())[:300]
            raise InputError(f"npm could not install LiteRT.js: {reason}")
        if not folder.exists():  # another demo may have been quicker
            (scratch / "node_modules" / "@litertjs").replace(folder)
    return folder
