"""How long the viewer's pages take in headless Chromium, with 100 lives of 2,000 sessions and with 1 of 20.

Each life is played in the simulator by an agent that wakes every five minutes, keeps a log in its workspace,
and starts or stops its kamis now and then. Each page is opened from the disk, in a new tab.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from browser import chromium
from common import new_parser
from playwright.sync_api import Browser

AGENT = """
class Restless:
    def run_session(self, session):
        count = int(session.workspace.read("count")) + 1 if "count" in session.workspace else 1
        session.workspace.write("count", str(count))
        if count % 50 == 1:
            session.call("harvest_start" if count % 100 == 1 else "harvest_stop", kamis=[1, 2, 3])
        session.set_next_wake(minutes=5)
"""
TRIES = 5


def build(folder: Path, lives: int, sessions: int) -> float:
    """Returns the seconds that `kamigym view` took."""
    folder.mkdir()
    (folder / "restless.py").write_text(AGENT)
    arm = '[[arms]]\nname = "restless"\nagent = "restless:Restless"'
    (folder / "m.toml").write_text(f"days = {sessions * 301 / 86_400}\nseeds = {[*range(lives)]}\n{arm}")
    for words in (["run", "m.toml", "--out", "run"], ["view", "run", "--out", "site"]):
        started = time.perf_counter()
        subprocess.run([sys.executable, "-m", "kamigym", *words], cwd=folder, check=True, stdout=sys.stderr)
    return time.perf_counter() - started


def seconds_to_show(browser: Browser, site: Path, address: str) -> float:
    """From the start of the navigation until the view is drawn, by the page's own clock."""
    with browser.new_page() as page:
        page.add_init_script(
            "window.drawn = new Promise((resolve) => new MutationObserver(() => "
            "document.querySelector('main[aria-busy=false]') && "
            "requestAnimationFrame(() => setTimeout(() => resolve(performance.now())))"
            ").observe(document, { subtree: true, attributeFilter: ['aria-busy'] }))"
        )
        page.goto(f"{site.as_uri()}/index.html#/{address}")
        seconds = float(page.evaluate("drawn")) / 1000
        assert not page.get_by_role("alert").count(), page.inner_text("main")
        return seconds


def main() -> None:
    sizes = (1, 20), (2, 40) if new_parser(__doc__).parse_args().quick else (100, 2000)
    with tempfile.TemporaryDirectory() as temporary:
        folders = [Path(temporary, name) for name in ("small", "large")]
        for folder, (lives, sessions) in zip(folders, sizes, strict=True):
            spent_s = build(folder, lives, sessions)
            size_bytes = sum(path.stat().st_size for path in folder.glob("site/**/*.js"))
            print(
                f"{lives} lives of {sessions:,} sessions: built in {spent_s:.0f} s, {size_bytes / 1e6:.1f} MB"
            )
        addresses = {
            "leaderboard": "",
            "entry": "entry/run/arm-1",
            "life": "life/run/arm-1/seed-0",
            "session": "session/run/arm-1/seed-0/{last}",
            "search": "session/run/arm-1/seed-0?q=harvest_start",
        }
        print(f"{'median seconds':16}{'small':>8}{'large':>8}{'ratio':>8}")
        with chromium() as browser:
            for name, address in addresses.items():
                small, large = (
                    statistics.median(
                        seconds_to_show(browser, folder / "site", address.format(last=sessions))
                        for _ in range(TRIES)
                    )
                    for folder, (_, sessions) in zip(folders, sizes, strict=True)
                )
                print(f"{name:16}{small:8.3f}{large:8.3f}{large / small:8.1f}")


if __name__ == "__main__":
    main()
