"""Quests, and the goals to which all players contribute."""

from kamigym import transactions as tx
from kamigym.engine.call import Call, add_amount, add_item
from kamigym.engine.conditions import measure
from kamigym.engine.goals import lacking
from kamigym.engine.inventory import balance
from kamigym.engine.marks import mark_of
from kamigym.jit.compile import kernel
from kamigym.spaces.board import occupied
from kamigym.spaces.declarations import Action, Features, features, index, item_index, of_row
from kamigym.spaces.features import Feature, Section, flag
from kamigym.world.rules.codes import NONE, Quantity
from kamigym.world.rules.compiled import UNREACHABLE, Rules
from kamigym.world.rules.tasks import Task
from kamigym.world.state.full_rows import QuestState
from kamigym.world.state.offchain import BOARD_SLOTS, Board
from kamigym.world.state.world import World

OBJECTIVE_SLOTS = 4
"""For each quest."""
FINISHED_SLOTS = 256


@kernel
def _objective_left(world: World, rules: Rules, account: int, quest: int, row: int) -> int:
    """How far an objective is from its range. One that counts from acceptance has not begun before it."""
    objective = rules.conditions[row]
    counts = objective.quantity == Quantity.RISE or objective.quantity == Quantity.FALL
    if objective.quantity == Quantity.UNMODELLED:
        return 1
    if counts and world.quest_states[account, quest] != QuestState.OPEN:
        return objective.low
    value = measure(world, rules, objective, account, NONE)
    return max(objective.low - value, value - objective.high, 0)


@kernel
def _give(world: World, rules: Rules, quest: int, objective: int, call: Call) -> bool:
    """Burn what an open quest's objective still lacks, or as much of it as is held."""
    account, row = call.account, rules.quests[quest].objectives.start + objective
    if row >= rules.quests[quest].objectives.stop or rules.tasks[row].task != Task.BURN_ITEM:
        return False
    item = rules.tasks[row].item
    add_item(call, item)
    add_amount(call, min(_objective_left(world, rules, account, quest, row), balance(world, account, item)))
    return world.quest_states[account, quest] == QuestState.OPEN and call.amounts[0] > 0


@kernel
def _contribute(world: World, rules: Rules, goal: int, _: int, call: Call) -> bool:
    call.index = goal
    add_amount(call, balance(world, call.account, rules.goals[goal].item))
    return call.amounts[0] > 0


@kernel
def _open(world: World, rules: Rules, board: Board, account: int) -> int:
    slots = 0
    for slot in range(occupied(board.quests)):
        slots |= (world.quest_states[account, board.quests[slot]] == QuestState.OPEN) << slot
    return slots


@kernel
def _not_open(world: World, rules: Rules, board: Board, account: int) -> int:
    return ~_open(world, rules, board, account)


ACTIONS = (
    Action(tx.AcceptQuest, ["quests"], of_row, "quest", _not_open),
    Action(tx.CompleteQuest, ["quests"], of_row, "quest", _open),
    Action(tx.DropQuest, ["quests"], of_row, "quest", _open),
    Action(tx.BurnItems, ["quests", range(OBJECTIVE_SLOTS)], _give, shortlist=_open, alias="give"),
    Action(tx.Contribute, ["goals"], _contribute, "goal amount"),
    Action(tx.ClaimGoal, ["goals"], of_row, "goal"),
)


@features(
    quests=Section(
        BOARD_SLOTS["quests"],
        index("quest", "the quest; 0 for an empty slot"),
        flag("open", "it has been accepted; if not, it can be"),
        flag("main", "it is on the story line"),
        flag("repeatable", "it can be done again"),
        Feature("progress", 1, "fraction", "the mean of its objectives' progress"),
    ),
    objectives=Section(
        BOARD_SLOTS["quests"] * OBJECTIVE_SLOTS,
        Feature("task", 32, "code", "what is to be done; see the list of tasks"),
        index("subject", "the room, node or item that it concerns, or an affinity's code; 0 for any"),
        Feature("left", 2**20, "units", "how much is still to do; 0 if it is met, or for an empty slot"),
        Feature("progress", 1, "fraction", "how much is done"),
        Feature("moves", 32, "moves", "how far its room is, through doors that are open to all"),
        Feature("exit", 8, "slot", "1 plus the exit that leads that way, or 0"),
    ),
    finished=Section(FINISHED_SLOTS, flag("complete", "the quest is complete; a slot for each, by index")),
)
def encode_quests(world: World, rules: Rules, board: Board, account: int, out: Features) -> None:
    for row in range(min(len(rules.quests), FINISHED_SLOTS)):
        out.finished[row].complete = world.quest_states[account, row] == QuestState.COMPLETE
    for slot in range(occupied(board.quests)):
        row, shown, here = board.quests[slot], out.quests[slot], world.accounts[account].room
        quest = rules.quests[row]
        shown.quest, shown.main, shown.repeatable = quest.index, quest.is_main, quest.repeat_s != NONE
        shown.open = world.quest_states[account, row] == QuestState.OPEN
        objectives, done = quest.objectives.stop - quest.objectives.start, 0.0
        for number in range(objectives):
            position = quest.objectives.start + number
            left, task = _objective_left(world, rules, account, row, position), rules.tasks[position]
            progress = 1 - min(left / max(rules.conditions[position].low, 1), 1)
            done += progress
            if number < OBJECTIVE_SLOTS:
                aim = out.objectives[slot * OBJECTIVE_SLOTS + number]
                aim.task, aim.subject, aim.left, aim.progress = task.task, task.subject, left, progress
                if task.room:
                    aim.moves = min(rules.moves[here, task.room], UNREACHABLE)
                    aim.exit = 1 + rules.first_door[here, task.room]
        shown.progress = done / objectives if objectives else 1


@features(
    goals=Section(
        BOARD_SLOTS["goals"],
        index("item", "what the goal asks for; 0 for an empty slot"),
        index("room", "where it is given, or 0 for anywhere", 256),
        Feature("progress", 1, "fraction", "how much all players have given"),
        Feature("given", 256, "items", "how much the account has given"),
    )
)
def encode_goals(world: World, rules: Rules, board: Board, account: int, out: Features) -> None:
    for slot in range(occupied(board.goals)):
        goal, shown = rules.goals[board.goals[slot]], out.goals[slot]
        shown.item, shown.room = item_index(rules, goal.item), goal.room
        shown.progress = 1 - lacking(world, goal) / max(goal.target, 1)
        shown.given = mark_of(world, account, goal.contribution_mark)
