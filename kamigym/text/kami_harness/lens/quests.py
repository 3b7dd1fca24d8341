"""Reads of quests: the catalog, and an account's progress."""

from kamigym.ecs import ids
from kamigym.engine.figures import measured, quest_refusals
from kamigym.engine.refusals import REFUSALS, Refusal
from kamigym.text.kami_harness.caller import Caller
from kamigym.text.kami_harness.declaration import Json, OwnIndex
from kamigym.text.kami_harness.lens.answers import Limit, paged, unavailable
from kamigym.text.kami_harness.lens.scope import Lens
from kamigym.world.rules import ruleset as schema
from kamigym.world.rules.codes import NONE
from kamigym.world.state.full_rows import QuestState

_BASES = {"INC": "since-acceptance", "DEC": "since-acceptance", "CURR": "current", "BOOL": "boolean"}
_REVERT_KINDS = {Refusal.OK: "none", Refusal.OBJECTIVES: "objs_not_met"}


def _entry(lens: Lens, quest: schema.Quest) -> Json:
    facts = lens.words.quest_facts(quest) if lens.caller.pushes_facts else ""
    entry = {"index": quest.index, "name": quest.name, "description": facts}
    entry["repeatable"] = quest.repeat_s is not None
    entry |= {"repeatDuration": quest.repeat_s} if quest.repeat_s else {}
    return entry | ({"disabled": True} if quest.disabled else {})


def _objectives(lens: Lens, account: int, row: int, is_complete: bool) -> list[Json]:
    first, objectives = int(lens.rules.quests[row]["objectives"]["start"]), []
    for position, objective in enumerate(lens.catalog.ruleset.quests[row].objectives, first):
        basis = _BASES.get(objective.logic.partition("_")[0], "unknown")
        amount, holds = (0, 1) if is_complete else measured(*lens.blocks, position, account)
        shown = {"name": lens.words.condition(objective), "type": objective.type, "logic": objective.logic}
        figures: Json = {"index": objective.index}
        if basis != "boolean":
            figures["required"] = objective.value
            figures |= {} if is_complete or holds == NONE else {"current": amount}
        objectives.append(shown | figures | {"met": None if holds == NONE else bool(holds), "basis": basis})
    return objectives


def lens_quests(caller: Caller, account_index: OwnIndex = -1, offset: int = 0, limit: Limit = 50) -> Json:
    """The quests, with an account's progress (-1: yours). Its open quests come first, then those that it can
    accept now, then the rest."""
    if account_index < 0 and not caller.account["registered"]:
        lens = Lens(caller)
        quests = lens.catalog.ruleset.quests
        return lens.answer(paged("registry", quests, lambda quest: _entry(lens, quest), offset, limit))
    lens, account = Lens.on_account(caller, account_index)
    world, quests = lens.world, lens.catalog.ruleset.quests
    if account >= len(world.marks):
        raise unavailable(f"the progress of account {account_index}", "it is kept only for agents' accounts")
    states, refusals = world.quest_states[account].tolist(), quest_refusals(world, lens.rules, account)
    starts, ends = world.quests_accepted_at[account].tolist(), world.quests_completed_at[account].tolist()

    def instance(row: int) -> Json:
        return {
            "complete": states[row] == QuestState.COMPLETE,
            "startTime": starts[row],
            "endTime": ends[row],
        }

    def show(row: int) -> Json:
        unmet, unacceptable, _ = refusals[row]
        progress: Json = {"accepted": states[row] != QuestState.NOT_TAKEN, "complete": False}
        progress["requirementsMet"] = None if unmet == Refusal.UNMODELLED else not unmet
        if progress["accepted"]:
            progress |= instance(row)
            objectives = _objectives(lens, account, row, progress["complete"])
            met = {objective["met"] for objective in objectives}
            are_met = False if False in met else None if None in met else True
            progress |= {"objectivesMet": are_met, "objectives": objectives}
            if progress["complete"] and quests[row].repeat_s is not None:
                progress["repeatAvailable"] = not unacceptable
        return _entry(lens, quests[row]) | {"account": progress}

    rows = range(len(quests))
    order = sorted(rows, key=lambda row: (states[row] != QuestState.OPEN, bool(refusals[row][1])))
    accepted = [{"index": quests[n].index, "name": quests[n].name} | instance(n) for n in rows if states[n]]
    registry = paged("registry", order, show, offset, limit)
    return lens.answer(registry | {"account": lens.account_ref(account), "accepted": accepted})


def _standing(caller: Caller, quest_index: int) -> tuple[int, Refusal]:
    """The caller's state of a quest, and why it could not complete it now."""
    lens = Lens(caller)
    if (row := lens.catalog.quest_rows.get(quest_index)) is None:
        return QuestState.NOT_TAKEN, Refusal.NO_QUEST
    if not lens.is_registered:
        return QuestState.NOT_TAKEN, Refusal.NO_ACCOUNT
    refusal = REFUSALS[quest_refusals(lens.world, lens.rules, lens.me)[row][2]]
    if refusal is Refusal.UNMODELLED:
        raise unavailable(f"a verdict on quest {quest_index}", refusal.text)
    return int(lens.world.quest_states[lens.me, row]), refusal


def quest_state(caller: Caller, quest_index: int, account: str = "main") -> Json:
    """Whether a quest of yours is not_accepted, active_blocked, active_ready or completed."""
    state, refusal = _standing(caller, quest_index)
    is_open, is_owned = state == QuestState.OPEN, state != QuestState.NOT_TAKEN
    if is_open:
        name, kind = "active_blocked" if refusal else "active_ready", _REVERT_KINDS.get(refusal, "other")
    else:
        name, kind = ("completed", "none") if is_owned else ("not_accepted", "not_active")
    owner = caller.world.holder_id(caller.player.row) or 0
    return {
        "quest_index": quest_index,
        "entity_id": hex(ids.quest_instance(quest_index, owner)) if quest_index < 2**32 else None,
        "owned": is_owned,
        "completed": state == QuestState.COMPLETE,
        "completable_now": not refusal,
        "revert_kind": kind,
        "revert_reason": refusal.text if is_open and refusal else None,
        "state": name,
    }


def check_quest_completable(caller: Caller, quest_index: int, account: str = "main") -> Json:
    """Whether complete_quest would succeed now, or else the game's reason. lens_quests has the progress."""
    refusal = _standing(caller, quest_index)[1]
    return {"quest_index": quest_index, "completable": not refusal} | (
        {"reason": refusal.text} if refusal else {}
    )


def get_expected_objective(caller: Caller, quest_index: int) -> Json:
    """A quest's requirements, objectives and rewards, from the catalog. INC and DEC count from acceptance."""
    words = caller.reference.words
    if (quest := words.quests.get(quest_index)) is None:
        nothing: Json = {"title": None, "objectives": [], "rewards": "", "note": "there is no such quest"}
        return {"quest_index": quest_index} | nothing
    objectives = [
        {"description": words.condition(objective), "type": objective.type}
        | dict(zip(("delta_type", "operator"), objective.logic.partition("_")[::2], strict=True))
        | {"index": objective.index or None, "value": objective.value or None}
        for objective in quest.objectives
    ]
    return {
        **{"quest_index": quest_index, "title": quest.name, "objectives": objectives},
        **{"rewards": words.effects(quest.rewards), "requirements": words.conditions(quest.requirements)},
    }
