"""Where a run's worlds are played: in this process, in several, or on Ray. Each writes its own folder."""

import contextlib
import multiprocessing
import os
import re
import secrets
import signal
import site
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import Any

from kamigym.bench.folder import RUN_FILE, Trial
from kamigym.bench.trial_runner import play_trial
from kamigym.errors import ConfigError, KamiError, needs_extra

LOCAL = "local"
_QUIET: dict[str, Any] = {"log_to_driver": False, "logging_level": "ERROR"}
_ON_LOOPBACK = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),
}


def _end_with_parent() -> None:
    def watch() -> None:
        parent.join()
        os._exit(1)

    parent: Any = multiprocessing.parent_process()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def in_processes(folder: Path, trials: list[Trial], chain: dict[str, Any], jobs: int) -> Iterator[None]:
    """Yields as each world ends."""
    if min(jobs, len(trials)) <= 1:
        for trial in trials:
            play_trial(folder, trial, chain)
            yield
        return
    before = set(multiprocessing.active_children())
    with ProcessPoolExecutor(
        min(jobs, len(trials)), multiprocessing.get_context("spawn"), _end_with_parent
    ) as pool:
        try:
            for done in as_completed([pool.submit(play_trial, folder, trial, chain) for trial in trials]):
                yield done.result()
        except BaseException as error:
            for worker in set(multiprocessing.active_children()) - before:
                worker.kill()  # its telemetry is whole at any moment
            if isinstance(error, BrokenProcessPool):
                raise KamiError("A worker process was killed. Run the same command again to go on.") from None
            raise


def _ray_task(folder: Path, trial: Trial, chain: dict[str, Any]) -> str:
    """Returns an error's message, which Ray would bury in a traceback."""
    if not (folder / RUN_FILE).is_file():
        return f"A Ray worker cannot see {folder}. Put --out on storage that every node has at that path."
    try:
        play_trial(folder, trial, chain)
    except KamiError as error:
        return str(error)
    return ""


@contextlib.contextmanager
def _variables(changes: dict[str, str]) -> Iterator[None]:
    before = dict(os.environ)
    os.environ.update(changes)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def _start_ray(ray: Any, home: Path, jobs: int) -> None:
    """Ray's own processes get another home folder, and its workers the real one.

    Even with its statistics off, it asks the clouds' metadata services where it runs, unless its home has
    a cluster file.
    """
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    homes = {name: os.environ[name] for name in ("HOME", "USERPROFILE") if name in os.environ}
    with _variables({"PYTHONUSERBASE": site.getuserbase()} | dict.fromkeys(["HOME", *homes], str(home))):
        ray.init(LOCAL, num_cpus=jobs, include_dashboard=False, runtime_env={"env_vars": homes}, **_QUIET)


@contextlib.contextmanager
def ray_cluster(address: str, jobs: int) -> Iterator[Any]:
    """A local one keeps to loopback, and reports nothing."""
    with tempfile.TemporaryDirectory() as home, _variables(_ON_LOOPBACK if address == LOCAL else {}):
        for name in [name for name in os.environ if re.fullmatch("KAMIGYM_.*_(KEY|PASSWORD)", name)]:
            del os.environ[name]
        with needs_extra("ray"):
            import ray
        try:
            _start_ray(ray, Path(home), jobs) if address == LOCAL else ray.init(address, **_QUIET)
        except (ConnectionError, ValueError, ray.exceptions.RayError) as error:
            raise ConfigError(f"Cannot use the Ray cluster {address!r}: {error} Check its address.") from None
        try:
            yield ray
        finally:
            ray.shutdown()


def on_ray(
    folder: Path, trials: list[Trial], chain: dict[str, Any], jobs: int, address: str
) -> Iterator[None]:
    with ray_cluster(address, jobs) as ray:
        pending = [ray.remote(_ray_task).remote(folder, trial, chain) for trial in trials]
        while pending:
            done, pending = ray.wait(pending)
            if message := ray.get(done[0]):
                raise ConfigError(message)
            yield
