import pytest

from kamigym.world.cells import to_cells
from kamigym.world.cells.ruleset import describe_ruleset
from kamigym.world.rules.ruleset import bundled_ruleset


@pytest.fixture(scope="session")
def rules_genesis():
    """The bundled ruleset as a world with no players."""
    return [
        (*key, content) for key, (content, _) in to_cells.encode(describe_ruleset(bundled_ruleset())).items()
    ]
