"""kamigym as pip installs it, outside the checkout. Nothing is fetched: it gets this Python's packages."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from kamigym.chain.local.anvil import find_anvil
from kamigym.installation import install_command
from tests.docs.pages import ROOT, commands

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")]

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
OFFLINE = ["--no-index", "--no-build-isolation"]
NEEDS = {
    "learn": ["train"],
    "train": ["train", "--learner", "sb3"],
    "llm": ["mcp"],
    "data": ["history", "--minari", "kamigym/idle-v0"],
    "ray": ["run", "sustainability", "--out", "run", "--quick", "--ray"],
}


def output(*words, **options):
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def needed_by(requirements, extras=("",)):
    """These distributions, and all that they need."""
    for wanted in map(Requirement, requirements):
        if not wanted.marker or any(wanted.marker.evaluate({"extra": extra}) for extra in extras):
            yield (distribution := metadata.distribution(wanted.name))
            yield from needed_by(distribution.requires or (), ("", *wanted.extras))


def packaged(folder):
    paths = (path for path in (folder / "kamigym").rglob("*") if "__pycache__" not in path.parts)
    return {path.relative_to(folder): path.read_bytes() for path in paths if path.is_file()}


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """What git would keep of the package, with the edits that are not yet committed."""
    clone = tmp_path_factory.mktemp("clone")
    shutil.copytree(ROOT / "kamigym", clone / "kamigym", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, clone)
    git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.org", "-c", "commit.gpgsign=false"]
    outside = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    for words in (["init"], ["add", "."], ["commit", "-m", "All"]):
        output(*git, *words, cwd=clone, env=outside)
    return clone


@pytest.fixture(scope="module")
def installed(clone, tmp_path_factory):
    """Runs `kamigym` in a venv that has its wheel and the required packages, and no extra."""
    folder = tmp_path_factory.mktemp("installed")
    output(*PIP, "wheel", *OFFLINE, "--no-deps", clone, cwd=folder)
    venv.create(folder / "venv", symlinks=True)
    python, packages = (
        folder / "venv/bin/python",
        sysconfig.get_path("purelib", "venv", {"base": folder / "venv"}),
    )
    for distribution in {each.name: each for each in needed_by(PROJECT["dependencies"])}.values():
        for name in {path.parts[0] for path in distribution.files} - {"..", *os.listdir(packages)}:  # noqa: PTH208
            if name != "__pycache__":
                Path(packages, name).symlink_to(distribution.locate_file(name))
    variables = {
        name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "KAMIGYM"))
    }
    output(*PIP, "--python", python, "install", "--no-index", *folder.glob("*.whl"), env=variables)

    def run(*words):
        done = subprocess.run(
            [python.with_name("kamigym"), *words, "--json"],
            cwd=folder,
            env=variables | {"KAMIGYM_ANVIL": str(find_anvil())},
            capture_output=True,
            text=True,
        )
        assert done.stdout, done.stderr
        return done.returncode, json.loads(done.stdout.splitlines()[-1])

    run.folder, run.python, run.packages = folder, python, Path(packages)
    return run


def test_a_wheel_with_no_extra_plays_the_same_on_the_simulator_and_the_fork(installed):
    assert packaged(installed.packages) == packaged(ROOT)
    flags = ["eval", "--agent", "pretrained", "--episodes", "1", "--horizon-days", "0.05"]
    code, result = installed(*flags)
    assert (code, result["mean_gas_wei"] > 0) == (0, True)
    assert installed(*flags, "--backend", "fork") == (0, result)


@pytest.mark.parametrize("extra", sorted(PROJECT["optional-dependencies"].keys() - {"dev", "docs"}))
def test_a_missing_extra_gives_the_command_that_installs_its_packages(extra, installed):
    code, result = installed(*NEEDS[extra])
    advice = shlex.split(result["error"].splitlines()[-1])
    assert (code, advice[:4]) == (2, [str(installed.python), "-m", "pip", "install"])
    assert set(map(Requirement, advice[4:])) == set(map(Requirement, PROJECT["optional-dependencies"][extra]))
    assert not (installed.folder / "runs").exists()


def test_a_git_url_installs_the_same_files(clone, tmp_path):
    flags = [*OFFLINE, "--no-deps", "--no-compile", "--target", tmp_path]
    output(*PIP, "install", *flags, f"git+{clone.as_uri()}")
    assert packaged(tmp_path) == packaged(ROOT)


def test_the_command_suits_uv_and_a_clone_that_was_never_installed(tmp_path, monkeypatch):
    (folder := tmp_path / "kamigym-1.dist-info").mkdir()
    (folder / "METADATA").write_text("Name: kamigym\nRequires-Dist: ray>=2; extra == 'ray'\n")
    (folder / "INSTALLER").write_text("uv\n")
    monkeypatch.setattr(sys, "path", [str(tmp_path)])
    assert shlex.split(install_command("ray")) == [
        "uv",
        "pip",
        "install",
        "--python",
        sys.executable,
        "ray>=2",
    ]
    monkeypatch.setattr(sys, "path", [])
    assert shlex.split(install_command("ray"))[-2:] == ["--editable", f"{ROOT}[ray]"]


@pytest.mark.parametrize("snippet", commands("pip"), ids=lambda each: " ".join(each.words))
def test_pip_takes_the_manuals_command_in_a_dry_run(snippet, clone):
    flags = ["--dry-run", "--force-reinstall", "--no-deps", "--quiet", "--report", "-"]
    (project,) = json.loads(output(*PIP, *snippet.words[1:], *OFFLINE, *flags, cwd=clone))["install"]
    assert project["metadata"]["name"] == "kamigym"
    assert set(project.get("requested_extras", ())) <= set(project["metadata"]["provides_extra"])


@pytest.mark.parametrize("snippet", commands("npm"), ids=lambda each: " ".join(each.words))
def test_the_manuals_npm_command_installs_an_anvil_that_is_found(snippet, tmp_path, monkeypatch):
    flags = ["--offline", "--ignore-scripts", "--no-audit", "--no-update-notifier", "--prefix", str(tmp_path)]
    done = subprocess.run([*snippet.words, *flags], cwd=tmp_path, capture_output=True, text=True)
    if "ENOTCACHED" in done.stderr:
        pytest.skip("npm's cache lacks anvil: bootstrap.py test fills it when it makes node_modules")
    assert done.returncode == 0, done.stderr
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("KAMIGYM_ANVIL", raising=False)
    pinned = json.loads((ROOT / "package.json").read_text("utf-8"))["devDependencies"]["@foundry-rs/anvil"]
    assert (find_anvil().is_relative_to(tmp_path), pinned in output(find_anvil(), "--version")) == (
        True,
        True,
    )
