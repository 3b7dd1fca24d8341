"""Ray, with a shared disk and without."""

import contextlib
import shutil
import sys
from pathlib import Path

import pytest

from kamigym.bench import workers
from tests.bench.runs import files, run
from tests.support import command

AGENT = """
from pathlib import Path

from its_helper import SLEEP


def policy(observation, mask):
    with open({log!r}, "a") as log:
        print(Path(__file__).parent, file=log)
    return SLEEP
"""


@pytest.mark.trial
def test_ray_gives_what_local_processes_give(tmp_path, monkeypatch):
    home, log = tmp_path / "home", tmp_path / "log"
    shutil.copytree(Path(__file__).parents[1] / "samples/checkpoint-2", tmp_path / "weights")
    home.mkdir()
    (home / "its_own.py").write_text(AGENT.format(log=str(log)))
    (home / "its_helper.py").write_text("SLEEP = 9")
    text = 'days = 0.5\nseeds = [1, 2]\n[[arms]]\nname = "a"\nagent = "its_own:policy"\n'
    text += '[[arms]]\nname = "b"\nagent = "../weights"\n[[arms]]\nname = "c"\nmemory = false'
    monkeypatch.chdir(home)
    monkeypatch.setattr(sys, "path", [*sys.path])

    def play(out, *flags):
        assert run(home, text, *flags, out=f"{out}/run").code == 0
        words = "--agent", "its_own:policy", "--suite", "drift-short-v1", "--lives", 1, "--jobs", 1
        assert command("benchmark", "--out", f"{out}/benchmark", *words, *flags).code == 0
        folders = set(log.read_text().splitlines())
        log.unlink()
        return files(home / out), folders

    def elsewhere(task, marker, home, files, agents, on_a_worker=workers._ray_task):
        """As on a machine that has none of our files."""
        agents = [each._replace(original=each.original.with_name("missing")) for each in agents]
        yield from on_a_worker(task, marker.parent / "missing/marker", home / "missing", files, agents)

    here, _ = play("here")
    with workers.ray_cluster(workers.LOCAL, 1) as ray:  # one for all, since it takes long to start
        monkeypatch.setattr(workers, "ray_cluster", lambda *_: contextlib.nullcontext(ray))
        with monkeypatch.context() as apart:
            apart.setattr(workers, "_ray_task", elsewhere)
            there, folders = play("there", "--ray")
        assert run(home, text, "--ray", out="shared").code == 0
    assert there == here and files(home / "shared") == files(home / "here/run")
    assert not any(Path(folder).exists() for folder in folders)
