"""On a live chain, bring what a read needs into the mirror, which holds only the account's surroundings."""

# ruff: noqa: SLF001
from collections.abc import Collection
from typing import Any

from kamigym.ecs import ids
from kamigym.envs.player import Player
from kamigym.errors import ChainError, printable
from kamigym.text.kami_harness.lens.answers import unavailable
from kamigym.world.state.core_rows import from_words


def fetch(player: Player, kamis: Collection[int], nodes: Collection[int], everyone: bool) -> None:
    """Catch up, and read these kamis and those on these nodes, with their owners. Nothing is sent."""
    env: Any = player.env
    env._started_batch()
    chain, known_fees = env._chain, env._known_fees
    try:
        chain.catch_up()
        if everyone:
            chain.read_everyone()
        elif (kamis or nodes) and _watch(chain.mirror, kamis, nodes):
            chain.catch_up()
    except ChainError as error:
        raise unavailable("this read", printable(str(error)).rstrip(".")) from None
    finally:
        env._observe()
        env._known_fees = known_fees  # a read does not tell that a transaction in doubt has landed


def _watch(mirror: Any, kamis: Collection[int], nodes: Collection[int]) -> bool:
    """True if there was anything to read."""
    entities = [ids.kami(index) for index in kamis if 0 < index <= ids.MAX_KAMI_INDEX]
    places = {ids.indexed("node", node) for node in nodes if node < 2**32}
    indices = {*mirror.read("index.kami", entities), *mirror._harvests.harvesters(places)} - {0}
    mirror.watch(kamis=sorted(indices))
    mirror.refresh(look_around=False)
    pairs = mirror.world.kamis[["index", "owner"]].tolist()
    owners = sorted({owner for index, owner in pairs if index in indices and owner >= 0})
    mirror.watch(holders=[from_words(words) for words in mirror.world.accounts["entity"][owners]])
    return bool(indices)
