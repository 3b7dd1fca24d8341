"""The machine's own Chromium, without a window. The viewer's tests use it too."""

import contextlib
import shutil
from collections.abc import Iterator

from playwright.sync_api import Browser, sync_playwright

_NAMES = "chromium", "chromium-browser", "google-chrome", "chrome"
_ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


def find_chromium() -> str | None:
    return next(filter(None, map(shutil.which, _NAMES)), None)


@contextlib.contextmanager
def chromium() -> Iterator[Browser]:
    if not (path := find_chromium()):
        raise SystemExit("This needs a browser. Install Chromium or Chrome, and put it on PATH.")
    with (
        sync_playwright() as driver,
        driver.chromium.launch(executable_path=path, args=[_ONLY_LOOPBACK]) as started,
    ):
        yield started
