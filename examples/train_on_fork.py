"""Train MaskablePPO on a fork, where each action is a transaction. Needs anvil and the extra `train`.

With no --rpc-url it forks the default scenario. A fork is too slow to learn to play in: this rehearses.
"""

import gymnasium as gym
import typer
from sb3_contrib import MaskablePPO


def main(steps: int = 2048, rpc_url: str | None = None, account: str | None = None) -> None:
    with gym.make(
        "kamigym:KamiBench-Fork-v0", rpc_url=rpc_url, account=account, obs_mode="flat", rivals="idle"
    ) as env:  # leaving the block ends anvil
        model = MaskablePPO("MlpPolicy", env, n_steps=min(steps, 256), batch_size=32, seed=0).learn(steps)

        observation, info = env.reset()  # back to the fork point
        for _ in range(10):
            action, _ = model.predict(observation, action_masks=info["action_mask"])
            transaction = env.get_wrapper_attr("decode")(action)
            observation, _reward, _terminated, _truncated, info = env.step(action)
            print(info["status"], transaction, info["tx_hash"])


if __name__ == "__main__":
    typer.run(main)
