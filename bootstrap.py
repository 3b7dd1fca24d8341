#!/usr/bin/env python3
"""Install kamigym into `.venv`, then use it. Needs only Python 3.11 or newer.

python3 bootstrap.py train [flags of `kamigym train`]
python3 bootstrap.py test [--quick | --lowest] [flags of pytest]    (also needs npm)
python3 bootstrap.py docs    (serves the manual on this machine)

--quick leaves out the slow tests. --lowest runs the quick ones in `.venv-lowest`, on the oldest
release of each dependency that pyproject.toml allows. Those need Python 3.11.
"""

import os
import re
import shutil
import subprocess
import sys
import venv
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
LOWEST_VENV = ROOT / ".venv-lowest"
SCRIPTS = "Scripts" if os.name == "nt" else "bin"
BIN = VENV / SCRIPTS
EXTRAS = "train,llm,data,ray"
CHECKS = ["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"], ["mkdocs", "build"]
PYTEST = "-m", "pytest", "--numprocesses=logical", "--maxprocesses=4", "--dist=worksteal"
QUICK = "-m", "not slow and not trial"
TESTED_TORCH = "torch==2.13.0"


def run(*command: object, **options: object) -> None:
    process = subprocess.Popen([str(part) for part in command], **options)
    while process.returncode is None:
        try:
            process.wait()
        except KeyboardInterrupt:  # the child has it too, and may want to save its work
            continue
    if process.returncode:
        sys.exit(process.returncode)


def succeeds(*command: object) -> bool:
    return subprocess.run([str(part) for part in command], capture_output=True).returncode == 0


def install(extras: str, *pip_flags: str, folder: Path = VENV, besides: Sequence[str] = ()) -> None:
    """Skipped if these extras were installed from the same pyproject.toml."""
    stamp, project = folder / f"installed-{extras}", (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == project:
        return
    print(f"Installing kamigym[{extras}] into {folder}. This takes a few minutes, once.", file=sys.stderr)
    if not list((folder / SCRIPTS).glob("pip*")):
        venv.create(folder, with_pip=True)
    python = folder / SCRIPTS / "python"
    pip = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *pip_flags]
    if {"train", "dev"} & {*extras.split(",")} and not succeeds(python, "-c", "import torch"):
        succeeds(*pip, TESTED_TORCH)  # if there is no such build, pip picks one below
    run(*pip, *besides, "--editable", f"{ROOT}[{extras}]", stdout=sys.stderr)
    stamp.write_bytes(project)


def lowest_requirements() -> list[str]:
    """Each of a user's dependencies at its lower bound, and what the tests need besides."""
    import tomllib  # older Pythons lack it, and must get as far as the advice in `main`

    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    users = project["dependencies"] + [line for extra in EXTRAS.split(",") for line in extras[extra]]
    testing = [line for line in extras["dev"] if not re.match("import-linter|mypy|ruff", line)]
    return [line.replace(">=", "==", 1) for line in users] + testing


def install_dev_tools() -> None:
    """anvil, solc and TypeScript. Skipped if they were installed from the same package.json."""
    stamp, tools = ROOT / "node_modules" / ".installed", (ROOT / "package.json").read_bytes()
    if stamp.exists() and stamp.read_bytes() == tools:
        return
    npm = shutil.which("npm")
    if npm is None:
        sys.exit("The tests need anvil and solc, which come from npm. Install Node.js, and run this again.")
    print("Installing anvil, solc and TypeScript into node_modules.", file=sys.stderr)
    quietly = ["--no-package-lock", "--no-audit", "--no-fund", "--ignore-scripts"]
    run(npm, "install", "--include=dev", "--include=optional", *quietly, cwd=ROOT, stdout=sys.stderr)
    stamp.write_bytes(tools)


def test(*flags: str) -> None:
    install_dev_tools()
    # Bytecode is made for what the tests import, and kept for the many processes that they start.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    others = [flag for flag in flags if flag not in ("--quick", "--lowest")]
    if "--lowest" in flags:
        install(EXTRAS, "--no-compile", folder=LOWEST_VENV, besides=lowest_requirements())
        python = LOWEST_VENV / SCRIPTS / "python"
        os.environ["NUMBA_CACHE_DIR"] = str(LOWEST_VENV / "numba_cache")
        run(python, "-m", "tests.warm_up", cwd=ROOT)
    else:
        install("learn", "--no-compile")  # the least that can compile the simulator
        python = BIN / "python"
        os.environ.setdefault("NUMBA_CACHE_DIR", str(ROOT / ".numba_cache"))  # installed copies share it
        with subprocess.Popen([python, "-m", "tests.warm_up"], cwd=ROOT):  # on a core that would be idle
            for extras in ("dev", f"{EXTRAS},docs,dev"):
                install(extras, "--no-compile")
            for program, *words in CHECKS:
                run(BIN / program, *words, cwd=ROOT)
            run("node", "node_modules/typescript/bin/tsc", cwd=ROOT)  # the viewer's types
    run(python, *PYTEST, *(QUICK if len(others) < len(flags) else ()), *others, cwd=ROOT)


def needs_torch(flags: Sequence[str]) -> bool:
    """Whether these flags of `kamigym train` select its learner sb3."""
    words = [word for flag in flags for word in flag.split("=", 1)]
    pairs = dict(zip(words, words[1:]))  # noqa: B905, RUF007 (older Pythons must get as far as `main`)
    first = pairs.get("--resume") or pairs.get("--start-from") or ""
    description = Path(first, "checkpoint.json")
    return (
        "--imitate" in words
        or pairs.get("--learner") == "sb3"
        or pairs.get("--backend") == "fork"
        or first == "pretrained"
        or (description.is_file() and b'"format": 2' in description.read_bytes())
    )


def main(task: str = "", *flags: str) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("kamigym needs Python 3.11 or newer. Run this with one.")
    if task == "train":
        install("train" if needs_torch(flags) else "learn")
        run(BIN / "kamigym", "train", *flags)
    elif task == "docs":
        install("docs")
        run(BIN / "mkdocs", "serve", *flags, cwd=ROOT)
    elif task == "test":
        test(*flags)
    else:
        print(__doc__)
        sys.exit(0 if task in ("-h", "--help") else 2)


if __name__ == "__main__":
    main(*sys.argv[1:])
