#!/usr/bin/env python3
"""Install kamigym into `.venv`, then use it. Needs only Python 3.11 or newer.

python3 bootstrap.py train [flags of `kamigym train`]
python3 bootstrap.py test [flags of pytest]    (also needs npm)
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
WARM_UP = """
import gymnasium, kamigym
for verbs in "core", "full":
    env = gymnasium.make("KamiBench-Sim-v0", verbs=verbs).unwrapped
    env.reset(seed=0), env.decode(0)
shared = kamigym.parallel_env(num_agents=2)
shared.reset(seed=0), shared.step(dict.fromkeys(shared.agents, 0))
"""
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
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


def install(extras: str, *pip_flags: str) -> None:
    """Skipped if these extras were installed from the same pyproject.toml."""
    stamp, project = VENV / f"installed-{extras}", (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == project:
        return
    print(f"Installing kamigym[{extras}] into {VENV}. This takes a few minutes, once.", file=sys.stderr)
    if not list(BIN.glob("pip*")):
        venv.create(VENV, with_pip=True)
    pip = [str(BIN / "python"), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    pip += pip_flags
    if "train" in extras and not succeeds(BIN / "python", "-c", "import torch"):
        succeeds(*pip, TESTED_TORCH)  # if there is no such build, pip picks one below
    run(*pip, "--editable", f"{ROOT}[{extras}]", stdout=sys.stderr)
    stamp.write_bytes(project)


def install_dev_tools() -> None:
    """anvil and solc. Skipped if they were installed from the same package.json."""
    stamp, tools = ROOT / "node_modules" / ".installed", (ROOT / "package.json").read_bytes()
    if stamp.exists() and stamp.read_bytes() == tools:
        return
    npm = shutil.which("npm")
    if npm is None:
        sys.exit("The tests need anvil and solc, which come from npm. Install Node.js, and run this again.")
    print("Installing anvil and solc into node_modules.", file=sys.stderr)
    quietly = ["--no-package-lock", "--no-audit", "--no-fund", "--ignore-scripts"]
    run(npm, "install", "--include=dev", "--include=optional", *quietly, cwd=ROOT, stdout=sys.stderr)
    stamp.write_bytes(tools)


def main(task: str = "", *flags: str) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("kamigym needs Python 3.11 or newer. Run this with one.")
    if task == "train":
        install("train")
        run(BIN / "kamigym", "train", *flags)
    elif task == "test":
        install_dev_tools()
        # Bytecode is made for what the tests import, and kept for the many processes that they start.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        install("dev", "--no-compile")
        os.environ.setdefault("NUMBA_CACHE_DIR", str(ROOT / ".numba_cache"))  # installed copies share it
        with subprocess.Popen([BIN / "python", "-c", WARM_UP], cwd=ROOT):  # on a core that would be idle
            install("train,llm,data,ray,dev", "--no-compile")
            for check in (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]):
                run(BIN / check[0], *check[1:], cwd=ROOT)
        run(BIN / "pytest", "--numprocesses=logical", "--maxprocesses=4", "--dist=loadfile", *flags, cwd=ROOT)
    else:
        print(__doc__)
        sys.exit(0 if task in ("-h", "--help") else 2)


if __name__ == "__main__":
    main(*sys.argv[1:])
