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
        if everyone and not chain.mirror._replica.everyone:
            chain.read_everyone()
        elif kamis or nodes:
            _read(chain.mirror, kamis, nodes)
            chain.books.update(all_settled=not chain.sender.in_doubt())
    except ChainError as error:
        raise unavailable("this read", printable(str(error)).rstrip(".")) from None
    env._observe()
    env._known_fees = known_fees  # a read does not tell that a transaction in doubt has landed


def _read(mirror: Any, kamis: Collection[int], nodes: Collection[int]) -> None:
    entities = [ids.kami(index) for index in kamis if 0 < index <= ids.MAX_KAMI_INDEX]
    places, block = {ids.indexed("node", node) for node in nodes if node < 2**32}, None
    while block != mirror.block:  # a long read moves the block, and others may have come meanwhile
        block = mirror.block
        indices = {*mirror.read("index.kami", entities), *mirror._harvests.harvesters(places)} - {0}
        mirror.watch(kamis=sorted(indices))
        mirror.refresh()
        pairs = mirror.world.kamis[["index", "owner"]].tolist()
        owners = sorted({owner for index, owner in pairs if index in indices and owner >= 0})
        mirror.watch(holders=[from_words(words) for words in mirror.world.accounts["entity"][owners]])
        mirror.refresh()
