"""The demo in headless Chromium, for the benchmark and the tests."""

import contextlib
import shutil
import socketserver
import threading
from collections.abc import Iterator

from playwright.sync_api import Browser, Page, sync_playwright

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@contextlib.contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@contextlib.contextmanager
def serving(server: socketserver.BaseServer) -> Iterator[None]:
    with server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


def settle(page: Page) -> None:
    page.wait_for_selector("main[aria-busy=false]")


def choose(page: Page, model: str) -> None:
    settle(page)
    page.select_option("#model", label=model)
    settle(page)
