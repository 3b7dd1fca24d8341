"""Where a run's worlds are played: in this process, in several, or on Ray. Each writes its own folder."""

import contextlib
import multiprocessing
import os
import signal
import site
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import Any
from unittest import mock

from kamigym.bench.folder import RUN_FILE, Plot
from kamigym.bench.world import play_world
from kamigym.errors import ConfigError, KamiError, needs_extra

LOCAL = "local"


def _end_with_parent() -> None:
    def watch() -> None:
        parent.join()
        os._exit(1)

    parent: Any = multiprocessing.parent_process()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def in_processes(folder: Path, plots: list[Plot], chain: dict[str, Any], jobs: int) -> Iterator[None]:
    """Yields as each world ends."""
    if min(jobs, len(plots)) <= 1:
        for plot in plots:
            play_world(folder, plot, chain)
            yield
        return
    before = set(multiprocessing.active_children())
    with ProcessPoolExecutor(
        min(jobs, len(plots)), multiprocessing.get_context("spawn"), _end_with_parent
    ) as pool:
        try:
            for done in as_completed([pool.submit(play_world, folder, plot, chain) for plot in plots]):
                yield done.result()
        except BaseException as error:
            for worker in set(multiprocessing.active_children()) - before:
                worker.kill()  # its telemetry is whole at any moment
            if isinstance(error, BrokenProcessPool):
                raise KamiError("A worker process was killed. Run the same command again to go on.") from None
            raise


def _ray_task(folder: Path, plot: Plot, chain: dict[str, Any]) -> str:
    """Returns an error's message, which Ray would bury in a traceback."""
    if not (folder / RUN_FILE).is_file():
        return f"A Ray worker cannot see {folder}. Put --out on storage that every node has at that path."
    try:
        play_world(folder, plot, chain)
    except KamiError as error:
        return str(error)
    return ""


@contextlib.contextmanager
def ray_cluster(address: str, jobs: int) -> Iterator[Any]:
    """A local one keeps to loopback, and reports nothing.

    Even with its statistics off, Ray asks the clouds' metadata services where it runs, unless the home
    folder has a cluster file. So its own processes get a home with an empty one.
    """
    with tempfile.TemporaryDirectory() as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        homes = {name: os.environ[name] for name in ("HOME", "USERPROFILE") if name in os.environ}
        quiet = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
        quiet |= {"PYTHONUSERBASE": site.getuserbase(), "HOME": home} | dict.fromkeys(homes, home)
        local = {"num_cpus": jobs, "include_dashboard": False, "runtime_env": {"env_vars": homes}}
        with mock.patch.dict(os.environ, quiet if address == LOCAL else {}):
            for name in [
                name
                for name in os.environ
                if name.startswith("KAMIGYM_") and name.endswith(("_KEY", "_PASSWORD"))
            ]:
                del os.environ[name]
            with needs_extra("ray"):
                import ray
            try:
                ray.init(
                    address, log_to_driver=False, logging_level="ERROR", **(local if address == LOCAL else {})
                )
            except (ConnectionError, ValueError) as error:
                raise ConfigError(
                    f"Cannot join the Ray cluster at {address}: {error} Check the address."
                ) from None
        try:
            yield ray
        finally:
            ray.shutdown()


def on_ray(folder: Path, plots: list[Plot], chain: dict[str, Any], jobs: int, address: str) -> Iterator[None]:
    with ray_cluster(address, jobs) as ray:
        pending = [ray.remote(_ray_task).remote(folder, plot, chain) for plot in plots]
        while pending:
            done, pending = ray.wait(pending)
            if message := ray.get(done[0]):
                raise ConfigError(message)
            yield
