import gc
import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.chain.fixtures"]

# The workers fill the cores already, and the spare threads of torch and NumPy spin while they wait.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# With Numba, web3 and torch loaded, each full collection visits a million objects.
gc.set_threshold(50_000)
SLOW_FIXTURES = {"start_net", "reference"}

# Seeded, and with no deadline because a first call compiles.
settings.register_profile(
    "kamigym",
    derandomize=True,
    deadline=None,
    max_examples=30,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("kamigym")

# A shell starts a background job with Ctrl-C ignored, and some tests press it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES & {*item.fixturenames} and not item.get_closest_marker("quick"):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def reference():
    """The folder of full recordings, which is not part of the repository."""
    folder = Path(os.environ.get("KAMIGYM_REFERENCE", Path(__file__).parents[2] / "shared" / "reference"))
    if not (folder / "genesis.jsonl.gz").is_file():
        pytest.skip("needs the full recordings: set KAMIGYM_REFERENCE")
    return folder
