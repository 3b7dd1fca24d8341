"""Play a running chain, in real time and by signed transactions. By default it starts a devnet (anvil).

--real-money plays Yominet instead, with KAMIGYM_RPC_URL and KAMIGYM_OPERATOR_KEY. Read docs/live.md first.
"""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import gymnasium as gym
import typer

import kamigym
from kamigym.wrappers import Sessions

LIMITS = kamigym.Limits(wei_per_day=10**15)  # 0.001 ETH


@contextlib.contextmanager
def devnet() -> Iterator[dict[str, Any]]:
    """Gives the live env's keywords for a new local chain, and puts its public key in place of yours."""
    command = [sys.executable, "-m", "kamigym", "devnet", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as node, tempfile.TemporaryDirectory() as folder:
        try:
            chain = json.loads(next(line for line in node.stdout or () if line.startswith(b"{")))
            if "error" in chain:
                sys.exit(2)  # the command has said why
            os.environ["KAMIGYM_OPERATOR_KEY"] = chain["accounts"][0]["operator_key"]
            os.environ.pop("KAMIGYM_OWNER_KEY", None)
            yield {"rpc_url": chain["rpc_url"], "world": chain["world"], "journal": Path(folder, "journal")}
        finally:
            node.terminate()


def play(agent: str, minutes: float, **chain: Any) -> None:
    policy = kamigym.load_agent(agent)
    with Sessions(gym.make("KamiBench-Live-v0", limits=LIMITS, **chain), hours=minutes / 60) as env:
        observation, info = env.reset()  # attaches: a live world never starts over
        terminated = truncated = False
        while not (terminated or truncated or info["status"] == "rejected"):  # a rejection takes no time
            action = policy(observation, info["action_mask"])
            print(env.get_wrapper_attr("decode")(action))
            observation, _reward, terminated, truncated, info = env.step(action)
            print("  ", info["status"], info["reason"], info["tx_hash"])
        gas_wei = env.get_wrapper_attr("statement")().gas_wei
    print(f"Kamis that are harvesting go on with it. Gas paid, in wei: {gas_wei}")


def main(
    agent: str = "scripted",
    minutes: float = 1,
    real_money: Annotated[bool, typer.Option("--real-money")] = False,
) -> None:
    if real_money:
        play(agent, minutes, network="yominet")
    else:
        with devnet() as chain:
            play(agent, minutes, **chain)


if __name__ == "__main__":
    typer.run(main)
