"""How long each call of the tool set kami-harness takes in the simulator, beside a plain step."""

import itertools
import statistics
import time
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
from common import is_quick

from kamigym.envs.player import Player, player_of
from kamigym.text.game import Kamigotchi
from kamigym.text.kami_harness import lens
from kamigym.text.tool_sets import HARNESS_TOOLS
from kamigym.world.rules.codes import State

SCENARIOS, WARM_UP_S, COOLDOWN_S = ("default", "yominet"), 86_400, 240
Calls = dict[str, tuple[str, dict[str, Any]]]


def reads(player: Player) -> Calls:
    """Every read, about the busiest node, the largest account and the kami with the most kills."""
    world, kamis = player.world, player.world.kamis
    node = int(np.bincount(kamis["node"][kamis["state"] == State.HARVESTING], minlength=2).argmax())
    largest = int(world.accounts["index"][np.bincount(kamis["owner"][kamis["owner"] >= 0]).argmax()])
    killer = int(np.bincount(world.kills["killer"], minlength=2)[1:].argmax()) + 1
    values = {
        **{"kami_index": killer, "node_index": node, "room_index": node, "npc_index": 1},
        **{"account_index": largest, "account_key": str(largest), "item_index": 1002, "quest_index": 4},
        **{"item_in": 1, "item_out": 103, "amount_in": 10_000},
        **{"field_name": "KAMI_STANDARD_COOLDOWN", "board_type": "LIQUIDATE"},
    }
    calls: Calls = {}
    for read in (*lens.READS, *lens.UNLISTED):
        calls[read.__name__] = (
            read.__name__,
            {name: values[name] for name in values.keys() & read.__annotations__},
        )
    attack = {"node_index": node, "with_vitals": True, "attacker_kami_index": killer}
    del calls["lens_chat"]  # it only refuses
    return calls | {"lens_quests": ("lens_quests", {}), "lens_node, with an attacker": ("lens_node", attack)}


def actions(player: Player) -> Calls:
    """In an order in which they can be repeated."""
    kami = int(player.world.kamis["index"][player.world.kamis["owner"] == player.row][0])
    room = int(player.world.accounts[player.row]["room"])
    calls = {
        "harvest_start": {"kami_ids": [kami], "node_index": room},
        "harvest_collect": {"kami_ids": [kami]},
        "harvest_stop": {"kami_ids": [kami]},
        "burn_items": {"item_indices": [1], "amounts": [1]},
        "travel_to_room": {"target_room": 13, "dry_run": True},
        "get_gas_balance": {},
    }
    return {name: (name, arguments) for name, arguments in calls.items()}


def timed(run: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    started = time.process_time()
    result = run(*arguments)
    return 1000 * (time.process_time() - started), result


def measure(scenario: str, repeats: int, warm_up_s: int) -> dict[str, tuple[float, int]]:
    """The median milliseconds of CPU time of each call, and the bytes of its answer."""
    env = gym.make("KamiBench-Sim-v1", scenario=scenario, verbs="full", obs_mode="flat")
    env.reset(seed=0)
    player = player_of(env, watches_others=True)
    game = Kamigotchi(player, tool_set=HARNESS_TOOLS)
    player.sleep_until(player.now + warm_up_s)
    listed = {tool.name for tool in game.tools}
    sends = {label: call for label, call in actions(player).items() if call[0] in listed}
    times: dict[str, list[float]] = {"env.step, a wait of 60 s": []}
    sizes = {}
    for _, (label, call) in itertools.product(range(repeats + 1), (reads(player) | sends).items()):
        for _ in range(COOLDOWN_S // 60 * (label in sends or label == "lens_roster")):
            times["env.step, a wait of 60 s"].append(timed(env.step, 0)[0])
        milliseconds, answer = timed(game.call, *call)
        if not answer.ok:
            raise RuntimeError(f"{label} failed: {answer.text}")
        times.setdefault(label, []).append(milliseconds)
        sizes[label] = len(answer.text)
    return {label: (statistics.median(each[1:]), sizes.get(label, 0)) for label, each in times.items()}


if __name__ == "__main__":
    quick = is_quick(__doc__)
    results = [measure(scenario, *((1, 60) if quick else (25, WARM_UP_S))) for scenario in SCENARIOS]
    print("| call |", *(f"{scenario}: ms | steps | bytes |" for scenario in SCENARIOS))
    for label in results[0]:
        steps_ms = (next(iter(result.values()))[0] for result in results)
        cells = (
            f"{result[label][0]:.2f} | {result[label][0] / step_ms:.0f} | {result[label][1]:,} |"
            for result, step_ms in zip(results, steps_ms, strict=True)
        )
        print(f"| {label} |", *cells)
