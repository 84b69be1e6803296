"""What reaches the terminal: our notes and progress bars, and not the frameworks' chatter."""

import contextlib
import io
import os
import sys
import warnings
from collections.abc import Iterator


def printable(text: str) -> str:
    """Spell out control characters, so that a file or class name cannot drive the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def say(message: str) -> None:
    """Print a note to standard error, above any progress bar."""
    from tqdm import tqdm

    tqdm.write(printable(message), file=sys.stderr)


@contextlib.contextmanager
def silenced() -> Iterator[None]:
    """Drop all output. Native code writes to descriptor 2 whatever the log level says."""
    sys.stderr.flush()
    saved = os.dup(2)
    try:
        with (
            open(os.devnull, "wb") as nowhere,
            contextlib.redirect_stdout(io.StringIO()),
            warnings.catch_warnings(action="ignore"),
        ):
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        sys.stderr.flush()
        os.dup2(saved, 2)
        os.close(saved)
