"""Registration, stamina and moving."""

from kamigym.engine.call import Call
from kamigym.engine.conditions import check_conditions
from kamigym.engine.marks import count
from kamigym.engine.refusals import Refusal
from kamigym.engine.stats import boosted
from kamigym.jit.compile import inlined, kernel
from kamigym.jit.wide import div
from kamigym.world.rules.codes import NONE
from kamigym.world.rules.compiled import Rules
from kamigym.world.rules.counters import CounterEvent
from kamigym.world.state.core_rows import ID_WORDS, MAX_NAME_BYTES, Account
from kamigym.world.state.world import World

FIRST_ROOM = 1


@kernel
def max_stamina(account: Account) -> int:
    return boosted(account.stamina_base + account.stamina_shift, account.stamina_boost)


@kernel
def stamina_now(world: World, rules: Rules, account: Account) -> int:
    recovered = div(world.now - account.stamina_synced_at, rules.stamina_period_s)
    return min(max(account.stamina + recovered, 0), max_stamina(account))


@kernel
def sync_stamina(world: World, rules: Rules, account: Account) -> None:
    """The part of a period that has passed is lost."""
    account.stamina = stamina_now(world, rules, account)
    account.stamina_synced_at = world.now


@kernel
def spend_stamina(world: World, rules: Rules, account: Account, points: int) -> None:
    sync_stamina(world, rules, account)
    account.stamina -= points


@inlined
def check_door(world: World, rules: Rules, account: int, door: int) -> int:
    refusal = check_conditions(world, rules, rules.doors[door].gates, account, NONE, Refusal.GATE_CLOSED)
    if not refusal and stamina_now(world, rules, world.accounts[account]) < rules.move_stamina:
        return Refusal.NO_STAMINA
    return refusal


@kernel
def check_move(world: World, rules: Rules, call: Call) -> int:
    account, room = call.account, call.index
    if room >= len(rules.rooms) or not rules.rooms[room].exists:
        return Refusal.NO_ROOM
    doors = rules.rooms[world.accounts[account].room].doors
    for door in range(doors.start, doors.stop):
        if rules.doors[door].room == room:
            return check_door(world, rules, account, door)
    return Refusal.UNREACHABLE


@kernel
def move(world: World, rules: Rules, row: int, room: int) -> None:
    account = world.accounts[row]
    spend_stamina(world, rules, account, rules.move_stamina)
    account.room = room
    account.xp += rules.move_xp
    count(world, rules, row, CounterEvent.MOVED, 0, 1)


@kernel
def run_move(world: World, rules: Rules, call: Call) -> None:
    move(world, rules, call.account, call.index)


@kernel
def has_one_wallet(account: Account) -> bool:
    """Whether its owner is its operator too."""
    differences = 0
    for word in range(ID_WORDS):
        differences |= account.operator[word] ^ account.entity[word]
    return not differences


@kernel
def check_two_wallets(world: World, rules: Rules, call: Call) -> int:
    return Refusal.ONE_WALLET if has_one_wallet(world.accounts[call.account]) else Refusal.OK


@kernel
def find_operated(world: World, call: Call) -> int:
    """The account whose operator has the call's address."""
    for row in range(len(world.accounts)):
        differences = 0
        for word in range(ID_WORDS):
            differences |= world.accounts[row].operator[word] ^ call.address[word]
        if world.accounts[row].registered and not differences:
            return row
    return NONE


@kernel
def check_register(world: World, rules: Rules, call: Call) -> int:
    if world.accounts[call.account].registered:
        return Refusal.OWNER_TAKEN
    if find_operated(world, call) != NONE:
        return Refusal.OPERATOR_TAKEN
    name_taken = False
    for other in world.accounts:
        same_text = other.name.words[0] == call.name.words[0] and other.name.words[1] == call.name.words[1]
        name_taken |= other.registered and same_text and other.name.size_bytes == call.name.size_bytes
    if call.name.size_bytes == 0:
        return Refusal.NAME_EMPTY
    if call.name.size_bytes > MAX_NAME_BYTES:
        return Refusal.NAME_TOO_LONG
    return Refusal.NAME_TAKEN if name_taken else Refusal.OK


@kernel
def open_account(world: World, rules: Rules, account: Account) -> None:
    world.accounts_registered += 1
    account.registered = True
    account.index = world.accounts_registered
    account.room = FIRST_ROOM
    account.stamina = account.stamina_base = rules.stamina_start
    account.registered_at = account.stamina_synced_at = world.now


@kernel
def register(world: World, rules: Rules, call: Call) -> None:
    account = world.accounts[call.account]
    open_account(world, rules, account)
    for word in range(ID_WORDS):
        account.operator[word] = call.address[word]
    account.name = call.name
