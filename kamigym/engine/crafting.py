"""Crafting."""

from kamigym.engine.accounts import spend_stamina, stamina_now
from kamigym.engine.call import Call
from kamigym.engine.conditions import check_conditions
from kamigym.engine.inventory import balance, credit, debit
from kamigym.engine.marks import count
from kamigym.engine.refusals import Refusal
from kamigym.jit.compile import inlined, kernel
from kamigym.jit.wide import mul_div
from kamigym.world.rules.codes import NONE
from kamigym.world.rules.compiled import Recipe, Rules
from kamigym.world.rules.counters import CounterEvent
from kamigym.world.state.world import World

_MOST_BATCHES = 2**24  # reached only by a recipe that costs no stamina


@kernel
def affordable_batches(world: World, rules: Rules, account: int, recipe: Recipe) -> int:
    """How many the inputs held are enough for."""
    batches = 2**62
    for row in range(recipe.inputs.start, recipe.inputs.stop):
        if rules.lots[row].amount:
            batches = min(batches, balance(world, account, rules.lots[row].item) // rules.lots[row].amount)
    return batches


@kernel
def has_inputs(world: World, rules: Rules, account: int, recipe: Recipe) -> bool:
    for row in range(recipe.inputs.start, recipe.inputs.stop):
        if max(world.inventory[account, rules.lots[row].item], 0) < rules.lots[row].amount:
            return False
    return True


@inlined
def check_recipe(world: World, rules: Rules, account: int, recipe: Recipe) -> int:
    if not recipe.modelled:
        return Refusal.UNMODELLED
    return check_conditions(world, rules, recipe.conditions, account, NONE, Refusal.RECIPE_CONDITIONS)


@kernel
def check_known(world: World, rules: Rules, call: Call) -> int:
    return Refusal.NO_RECIPE if call.index == NONE else Refusal.OK


@kernel
def check_craft(world: World, rules: Rules, call: Call) -> int:
    account, recipe, batches = call.account, rules.recipes[call.index], call.amounts[0]
    refusal = check_recipe(world, rules, account, recipe)
    if refusal:
        return refusal
    if stamina_now(world, rules, world.accounts[account]) < mul_div(recipe.stamina, batches, 1):
        return Refusal.NO_STAMINA
    if affordable_batches(world, rules, account, recipe) < batches:
        return Refusal.NOT_ENOUGH
    return Refusal.OK if batches <= _MOST_BATCHES else Refusal.UNMODELLED


@kernel
def craft(world: World, rules: Rules, call: Call) -> None:
    account, recipe, batches = call.account, rules.recipes[call.index], call.amounts[0]
    spend_stamina(world, rules, world.accounts[account], recipe.stamina * batches)
    for position in range(recipe.inputs.start, recipe.inputs.stop):
        debit(world, account, rules.lots[position].item, rules.lots[position].amount * batches)
    for position in range(recipe.outputs.start, recipe.outputs.stop):
        lot = rules.lots[position]
        credit(world, rules, account, lot.item, lot.amount * batches)
        count(world, rules, account, CounterEvent.MADE, lot.item, lot.amount * batches)
    world.accounts[account].xp += recipe.xp * batches
    count(world, rules, account, CounterEvent.CRAFTED, call.index, batches)
