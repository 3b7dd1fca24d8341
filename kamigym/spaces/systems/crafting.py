"""Making items from recipes."""

from kamigym import transactions as tx
from kamigym.engine.call import Call, add_amount
from kamigym.engine.crafting import affordable_batches, check_recipe
from kamigym.jit.compile import kernel
from kamigym.spaces.board import RECIPE_SLOTS
from kamigym.spaces.declarations import Action, Features, features, index, item_index
from kamigym.spaces.features import Feature, Section, flag
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.offchain import Board
from kamigym.world.state.world import World


@kernel
def _craft(world: World, rules: Rules, recipe: int, _: int, call: Call) -> bool:
    call.index = recipe
    add_amount(call, 1)
    return recipe < len(rules.recipes)


@kernel
def _supplied(world: World, rules: Rules, board: Board, account: int) -> int:
    return board.supplied


ACTIONS = (Action(tx.Craft, [range(RECIPE_SLOTS)], _craft, "recipe amount", _supplied),)


@features(
    recipes=Section(
        RECIPE_SLOTS,
        index("recipe", "the recipe; 0 for an empty slot", 2**14),
        index("output", "the first item that it makes"),
        flag("allowed", "the account has its tool, or is in its room"),
        Feature("batches", 16, "batches", "how many the inputs held are enough for"),
        Feature("stamina", 128, "points", "what a batch costs"),
    )
)
def encode_recipes(world: World, rules: Rules, board: Board, account: int, out: Features) -> None:
    for slot in range(min(len(rules.recipes), RECIPE_SLOTS)):
        recipe, shown = rules.recipes[slot], out.recipes[slot]
        shown.recipe, shown.stamina = recipe.index, recipe.stamina
        if recipe.outputs.start < recipe.outputs.stop:
            shown.output = item_index(rules, rules.lots[recipe.outputs.start].item)
        shown.allowed = not check_recipe(world, rules, account, recipe)
        if (board.supplied >> slot) & 1:
            shown.batches = affordable_batches(world, rules, account, recipe)
