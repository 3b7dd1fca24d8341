"""Where tasks are played: in this process, in several, or on Ray. Each writes its own files in a folder."""

import contextlib
import functools
import multiprocessing
import os
import secrets
import site
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, as_completed, wait
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from kamigym.bench.parcels import AgentFile, Parcel, agent_files, files_at, pack, unpack
from kamigym.children import end_with_parent, without_keys
from kamigym.errors import ConfigError, KamiError, needs_extra

Changes = tuple[Parcel, list[str]]
"""The files that were written, and those that were deleted."""
_Result = TypeVar("_Result")
_SEND_EVERY_S = 10
LOCAL = "local"
_QUIET: dict[str, Any] = {"log_to_driver": False, "logging_level": "ERROR"}
_ON_LOOPBACK = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),
}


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
    with (
        tempfile.TemporaryDirectory() as home,
        _variables(_ON_LOOPBACK if address == LOCAL else {}),
        without_keys(),
    ):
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


class WorkItem(NamedTuple):
    play: Callable[..., None]
    """It takes the folder, the place of the agents' files, and then `arguments`."""
    arguments: tuple[Any, ...]
    places: list[str]
    """The files and folders that it reads or writes."""


def _play_apart(task: WorkItem, folder: Path, home: Path, files: Parcel) -> Iterator[Changes]:
    """In a folder of its own, with copies of the files."""
    unpack(files, folder)
    with ThreadPoolExecutor(1) as thread:
        playing, is_over = thread.submit(task.play, folder, home, *task.arguments), False
        while not is_over:
            is_over, sent = bool(wait([playing], _SEND_EVERY_S).done), files
            with contextlib.suppress(FileNotFoundError):  # one has just been deleted
                files = pack(folder, files_at(folder, task.places))
            yield dict(files.items() - sent.items()), [*sent.keys() - files.keys()]
        playing.result()


def _ray_task(
    task: WorkItem, marker: Path, home: Path, files: Parcel, agents: list[AgentFile]
) -> Iterator[Changes | str]:
    """`marker` is a file in the run's folder. An error comes as its message, which Ray would bury."""
    with tempfile.TemporaryDirectory() as own:
        if not all(each.original.is_file() and each.original.read_bytes() == each.content for each in agents):
            home = Path(own, "home")
            unpack({each.place: each.content for each in agents}, home)
        sys.path.insert(0, str(home))
        try:
            if marker.exists():
                task.play(marker.parent, home, *task.arguments)
            else:
                yield from _play_apart(task, Path(own, "out"), home, files)
        except KamiError as error:
            yield str(error)
        finally:
            sys.path.remove(str(home))


def in_processes(calls: Sequence[Callable[[], _Result]], jobs: int) -> Iterator[tuple[int, _Result]]:
    """Yields the position and the result of each as it ends."""
    if min(jobs, len(calls)) <= 1:
        yield from enumerate(call() for call in calls)
        return
    before, context = set(multiprocessing.active_children()), multiprocessing.get_context("spawn")
    with without_keys(), ProcessPoolExecutor(min(jobs, len(calls)), context, end_with_parent) as pool:
        try:
            pending = {pool.submit(call): number for number, call in enumerate(calls)}
            for done in as_completed(pending):
                yield pending[done], done.result()
        except BaseException as error:
            for worker in set(multiprocessing.active_children()) - before:
                worker.kill()  # its files are whole at any moment
            if isinstance(error, BrokenProcessPool):
                raise KamiError("A worker process was killed. Run the same command again to go on.") from None
            raise


@dataclass(frozen=True)
class Work:
    folder: Path
    home: Path
    agents: list[str]
    jobs: int

    def in_processes(self, tasks: list[WorkItem]) -> Iterator[WorkItem]:
        """Yields each as it ends."""
        calls = [functools.partial(task.play, self.folder, self.home, *task.arguments) for task in tasks]
        return (tasks[number] for number, _ in in_processes(calls, self.jobs))

    def on_ray(self, tasks: list[WorkItem], address: str) -> Iterator[WorkItem]:
        """The same. A worker that cannot see our disk is sent what it needs, and sends back its files."""
        with (
            ray_cluster(address, self.jobs) as ray,
            tempfile.NamedTemporaryFile(dir=self.folder, prefix=".0.") as marker,
        ):
            remote, agents = ray.remote(_ray_task), ray.put(agent_files(self.home, self.agents))
            pending = {}
            for task in tasks:
                files = pack(self.folder, files_at(self.folder, task.places))
                pending[remote.remote(task, Path(marker.name), self.home, files, agents)] = task
            while pending:
                (news,), _ = ray.wait([*pending])
                if (message := next(news, None)) is None:
                    yield pending.pop(news)
                else:
                    self._take(ray.get(message))

    def _take(self, message: Changes | str) -> None:
        if isinstance(message, str):
            raise ConfigError(message)
        written, deleted = message
        for name in deleted:
            (self.folder / name).unlink(missing_ok=True)
        unpack(written, self.folder)
