"""The reads: kami-lens's, which come in an envelope, and the harness's own. See docs/lens.md."""

from kamigym.text.kami_harness.declaration import Function
from kamigym.text.kami_harness.lens import (
    accounts,
    feed,
    items,
    kamis,
    kills,
    market,
    places,
    quests,
    scavenging,
    service,
    shops,
    trades,
)

READS: list[Function] = [
    *(kamis.lens_kami, kamis.lens_party, kamis.lens_skills),
    *(accounts.lens_account, accounts.lens_inventory, accounts.lens_portal),
    *(places.lens_node, places.lens_room),
    *(items.lens_item, items.lens_items, items.pool_swap_quote),
    *(shops.lens_merchant, shops.lens_auctions, market.lens_market),
    *(trades.lens_trades, trades.get_item_orderbook),
    *(quests.lens_quests, quests.quest_state, quests.check_quest_completable, quests.get_expected_objective),
    *(scavenging.get_scavenge_points, scavenging.get_scavenge_droptable),
    *(kills.lens_battles, kills.lens_killers, kills.lens_leaderboard),
    *(feed.lens_feed, feed.lens_transfers),
    *(service.lens_phase, service.lens_config, service.lens_chat, service.lens_status),
]
UNLISTED: list[Function] = [kamis.lens_roster]
"""kami-agent asks a socket for `lens_roster`, and fails if a server lists it."""
