"""The default learner's network and loss, for a library to differentiate. `xp` is torch or jax.numpy."""

from typing import Any

import numpy as np

from kamigym.neural.decisions import LISTED
from kamigym.neural.passes import BLOCK, GATE_BIASES, KAMI_COLUMNS, LANES, MEMORY, SLOTS


def as_dense(
    network: Any, inputs: np.ndarray, menus: np.ndarray, decisions: np.ndarray
) -> dict[str, np.ndarray]:
    """With a column for every choice, in place of a menu."""
    legal = np.zeros((len(menus), len(network.choices)), bool)
    for row, menu in enumerate(menus):
        legal[row, menu[LISTED : LISTED + menu[0]]] = True
    batch = {name: decisions[name].copy() for name in ("follows", "log_chance", "advantage", "target")}
    batch |= {name: network.choices[name].copy() for name in ("prior", "share")}
    chosen = menus[np.arange(len(menus)), LISTED + decisions["position"]]
    batch |= {"chosen": np.arange(legal.shape[1]) == chosen[:, None], "decides": menus[:, 0] > 0}
    return batch | {
        "inputs": inputs.copy(),
        "legal": legal,
        "logit": network.choices["logit"].astype(np.int64),
    }


def _with_memory(xp: Any, weights: dict, first: Any, batch: dict) -> Any:
    writes = (first @ weights["write"]).reshape(-1, BLOCK, 2 * MEMORY)
    gates = batch["decides"].reshape(-1, BLOCK, 1) / (
        1 + xp.exp(-writes[..., :MEMORY] - xp.asarray(GATE_BIASES))
    )
    stored, follows = (
        batch["inputs"][:, -MEMORY:].reshape(-1, BLOCK, MEMORY),
        batch["follows"].reshape(-1, BLOCK, 1),
    )
    memories = []
    for step in range(BLOCK):
        old = xp.where(follows[:, step], memories[-1], stored[:, step]) if step else stored[:, 0]
        memories.append(old + gates[:, step] * (writes[:, step, MEMORY:] - old))
    return xp.concatenate([first, xp.stack(memories, 1).reshape(-1, MEMORY)], 1)


def assess(xp: Any, nn: Any, weights: dict, batch: dict) -> tuple[Any, Any]:
    """The log of each choice's chance, and the value. `nn` is torch.nn.functional or jax.nn."""
    inputs, others = batch["inputs"], len(weights["first"]) - 2 * LANES
    kamis = nn.relu(inputs[:, :KAMI_COLUMNS].reshape(-1, SLOTS, LANES) @ weights["kami"])
    joined = xp.concatenate([kamis.mean(1), xp.amax(kamis, 1), inputs[:, KAMI_COLUMNS:][:, :others]], 1)
    state = nn.relu(joined @ weights["first"])
    if weights["write"].shape[1]:
        state = _with_memory(xp, weights, state, batch)
    whole = nn.relu(state @ weights["second"]) @ weights["whole_out"]
    by_kami = nn.relu(kamis @ weights["kami_own"] + whole[:, None, :LANES]) @ weights["kami_out"]
    logits = xp.concatenate([by_kami.reshape(-1, KAMI_COLUMNS), whole[:, LANES:]], 1)[:, batch["logit"]]
    logs = nn.log_softmax(xp.where(batch["legal"], logits + batch["prior"], -1e4), -1)
    return logs, nn.relu(state @ weights["critic"]) @ weights["value"][:, 0]


def loss(
    xp: Any,
    nn: Any,
    weights: dict,
    batch: dict,
    clip: float = 0.2,
    bonus: float = 0.02,
    value_weight: float = 0.5,
) -> Any:
    logs, values = assess(xp, nn, weights, batch)
    ratios, advantages = xp.exp((logs * batch["chosen"]).sum(1) - batch["log_chance"]), batch["advantage"]
    gains = xp.minimum(ratios.clip(0, 3) * advantages, ratios.clip(1 - clip, 1 + clip) * advantages)
    shares = batch["legal"] * batch["share"]
    openness = (shares * logs).sum(1) / shares.sum(1).clip(1e-9)
    errors = value_weight * (values - batch["target"]) ** 2 / 2
    return (errors - batch["decides"] * (gains + bonus * openness)).sum()
