import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.chain.fixtures"]

# Seeded, and with no deadline because a first call compiles.
settings.register_profile(
    "kamigym",
    derandomize=True,
    deadline=None,
    max_examples=50,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("kamigym")

# A shell starts a background job with Ctrl-C ignored, and some tests press it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def reference():
    """The folder of full recordings, which is not part of the repository."""
    folder = Path(os.environ.get("KAMIGYM_REFERENCE", Path(__file__).parents[2] / "shared" / "reference"))
    if not (folder / "genesis.jsonl.gz").is_file():
        pytest.skip("needs the full recordings: set KAMIGYM_REFERENCE")
    return folder
