import pytest

from tests.contracts import crowd
from tests.contracts.support import Devnet


@pytest.fixture(scope="module")
def _node():
    with Devnet(crowd.NOW) as node:
        yield node.load(crowd.world(kamis=20))


@pytest.fixture
def devnet(_node):
    """Two players with ten resting kamis each, and clean storage."""
    _node.now, snapshot = crowd.NOW, _node.rpc("evm_snapshot")
    yield _node
    assert _node.rpc("evm_revert", snapshot)
