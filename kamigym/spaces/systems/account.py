"""Where the account stands: its room, its wallets, its progress and its kamis' work."""

from kamigym.engine.commits import blocks_left
from kamigym.engine.conditions import PHASE_S
from kamigym.engine.gacha import free_kamis
from kamigym.engine.marks import mark_of
from kamigym.engine.stats import HOUR_S
from kamigym.engine.vendor import check_newcomer, vendor_price_wei
from kamigym.meter.ledger import in_liquidity
from kamigym.spaces.declarations import Action, Features, features, index, item_index
from kamigym.spaces.features import Feature, Section, flag
from kamigym.units import SHARD_WEI
from kamigym.world.rules.codes import State
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.full_rows import CommitKind, QuestState
from kamigym.world.state.offchain import EXIT_SLOTS, PARTY_SLOTS, Board
from kamigym.world.state.world import World


@features(
    standing=Section(
        1,
        index("room", "the account's room", 256),
        Feature("phase_left", 12, "h", "time until the day's next phase"),
        Feature("operator_eth", 4096, "shards", "the operator's ETH, in units of 10^13 wei"),
        Feature("owner_eth", 4096, "shards", "the owner's ETH, likewise"),
        Feature("liquidity", 256, "shards", "the shards that the account's pool shares stand for"),
        Feature("quests", 256, "quests", "how many are complete"),
        Feature("agency", 512, "points", "reputation with faction 1"),
        Feature("elders", 512, "points", "reputation with faction 2"),
        Feature("nursery", 512, "points", "reputation with faction 3"),
        flag("newcomer", "the vendor would still sell to the account"),
        Feature("vendor_price", 2048, "shards", "what the vendor asks, in units of 10^13 wei"),
        Feature("gacha_kamis", 8, "kamis", "those in the gacha's pool that nobody has a claim to"),
        Feature("commits", 16, "commits", "the account's commits that await a reveal"),
        Feature("reveal_blocks", 256, "blocks", "until the oldest of them lapses; 0 with none"),
    ),
    exits=Section(EXIT_SLOTS, index("room", "where the exit leads; 0 for an empty slot", 256)),
    duties=Section(
        PARTY_SLOTS,
        index("node", "where the party's kami in this slot harvests; 0 if it does not", 256),
        Feature("hours", 64, "h", "time since that harvest started"),
        index("wears", "the item that it wears, or 0"),
    ),
)
def encode_standing(world: World, rules: Rules, board: Board, account: int, out: Features) -> None:
    ledger, view, shown = world.ledgers[account], world.views[account], out.standing[0]
    shown.room, shown.phase_left = world.accounts[account].room, (PHASE_S - world.now % PHASE_S) / HOUR_S
    shown.operator_eth, shown.owner_eth = ledger.operator_wei / SHARD_WEI, ledger.owner_wei / SHARD_WEI
    shown.liquidity = in_liquidity(world, rules, account)[1]
    complete = 0
    for row in range(len(rules.quests)):
        complete += world.quest_states[account, row] == QuestState.COMPLETE
    shown.quests = complete
    shown.agency = mark_of(world, account, rules.reputation_marks[0])
    shown.elders = mark_of(world, account, rules.reputation_marks[1])
    shown.nursery = mark_of(world, account, rules.reputation_marks[2])
    shown.newcomer = not check_newcomer(world, rules, account)
    shown.vendor_price, shown.gacha_kamis = vendor_price_wei(world, rules) / SHARD_WEI, free_kamis(world)
    for commit in world.commits:
        left = blocks_left(world, commit)
        if commit.kind != CommitKind.FREE and commit.holder == account and left > 0:
            shown.reveal_blocks = min(shown.reveal_blocks, left) if shown.commits else left
            shown.commits += 1
    doors = rules.rooms[world.accounts[account].room].doors
    for slot in range(min(doors.stop - doors.start, EXIT_SLOTS)):
        out.exits[slot].room = rules.doors[doors.start + slot].room
    for slot in range(view.party_size):
        kami, duty = world.kamis[view.party[slot].kami], out.duties[slot]
        duty.wears = item_index(rules, world.kami_extras[kami.row].worn)
        if kami.state == State.HARVESTING:
            duty.node, duty.hours = kami.node, (world.now - kami.harvest_started_at) / HOUR_S


ACTIONS: tuple[Action, ...] = ()
