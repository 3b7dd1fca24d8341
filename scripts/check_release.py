"""Check what CI has no time for. It installs from the package index, and tests what is committed.

docs/contributing.md describes the steps. The first three run the manual's own tests against an installed
kamigym, in a folder that has everything of the clone but the package.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from bootstrap import TESTED_TORCH, succeeds  # noqa: E402

STEPS = "compiles", "wheel", "git", "newest", "lowest"
LONGEST_COMPILING_S = 120
TUTORIALS = [f"tutorial-{name}.md" for name in ("train", "learning", "llm", "chain")]
PAGES = "tests/docs/test_pages.py::test_a_page_can_be_followed_from_top_to_bottom"


def run(*words: object, **options: object) -> None:
    subprocess.run([str(word) for word in words], check=True, **options)


class Installation:
    """A venv with kamigym's wheel, and with each extra's packages that exist for its Python."""

    def __init__(self, python: str, folder: Path) -> None:
        run(python, "-m", "venv", folder / "venv")
        self.folder, self.python, self.tests = folder, folder / "venv/bin/python", folder / "clone"
        run("git", "clone", "--quiet", ROOT, self.tests)
        self.pip("wheel", "--no-deps", "--wheel-dir", folder, self.tests)
        shutil.rmtree(self.tests / "kamigym")
        (folder / "node_modules").symlink_to(ROOT / "node_modules")  # above both the package and the tests
        (self.wheel,) = folder.glob("*.whl")
        extras = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"][
            "optional-dependencies"
        ]
        testing = [line for line in extras["dev"] if not line.startswith(("import-linter", "mypy", "ruff"))]
        succeeds(self.python, "-m", "pip", "install", "--no-compile", TESTED_TORCH)
        self.pip("install", "--no-compile", "--prefer-binary", f"{self.wheel}[train,llm]")
        self.pip("install", "--no-deps", "--ignore-requires-python", "pettingzoo")  # as the error advises
        for line in (*extras["data"], *extras["ray"], *testing):
            try:
                self.pip("install", "--no-compile", "--only-binary=:all:", line, stderr=subprocess.DEVNULL)
            except subprocess.CalledProcessError:
                print(f"{line} has no release for this Python.")

    def pip(self, *words: object, **options: object) -> None:
        run(self.python, "-m", "pip", "--quiet", "--disable-pip-version-check", *words, **options)

    def pytest(self, *words: str) -> float:
        """Returns its seconds."""
        variables = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        variables["NUMBA_CACHE_DIR"], started = str(self.folder / "cache"), time.monotonic()
        run(self.python, "-m", "pytest", "--quiet", *words, cwd=self.tests, env=variables)
        return time.monotonic() - started


def compiling_s(installed: Installation) -> float:
    """Each tutorial has a process of its own, since one process would share work that a user's cannot."""
    installed.pytest(PAGES, "--collect-only", "--quiet")  # so that both rounds find bytecode
    cold_s, warm_s = (sum(installed.pytest(f"{PAGES}[{page}]") for page in TUTORIALS) for _ in range(2))
    pieces = len([*installed.folder.glob("cache/**/*.nbc")])
    print(f"The tutorials compile {pieces} pieces, in {cold_s - warm_s:.0f} s.")
    return cold_s - warm_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--newest", metavar="PYTHON", help="the newest Python that Numba supports")
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=STEPS)
    given = parser.parse_args()
    if "newest" in given.steps and not given.newest:
        parser.error("The step newest needs --newest.")
    if not (ROOT / "node_modules").exists():
        parser.error("anvil is missing. Run `python3 bootstrap.py test --quick` first.")
    with tempfile.TemporaryDirectory() as folder:
        if {"compiles", "wheel", "git"} & {*given.steps}:
            installed = Installation(sys.executable, Path(folder, "this"))
        is_slow = "compiles" in given.steps and compiling_s(installed) > LONGEST_COMPILING_S
        if "wheel" in given.steps:
            installed.pytest(PAGES, "--numprocesses=2")
        if "git" in given.steps:
            installed.pip("install", "--force-reinstall", "--no-deps", f"git+{ROOT.as_uri()}")
            installed.pytest(PAGES, "--numprocesses=2")
        if "newest" in given.steps:
            newest = Installation(given.newest, Path(folder, "newest"))
            run("git", "checkout", "--quiet", "kamigym", cwd=newest.tests)
            newest.pytest("-m", "not slow and not trial")
    if "lowest" in given.steps:
        run(sys.executable, ROOT / "bootstrap.py", "test", "--lowest")
    if is_slow:
        sys.exit(f"Compiling took over {LONGEST_COMPILING_S} s. The other steps passed.")
    print("Passed:", ", ".join(given.steps))


if __name__ == "__main__":
    main()
