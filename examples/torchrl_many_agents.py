"""TorchRL's PPO on the many-agent env, with one network for all agents. Needs the package `torchrl`.

A step lasts until the first agent wakes, so most agents sleep through most steps. A sleeper is still paid,
but decides nothing: its rewards go to its last decision, and only decisions are learned from.
"""

import torch
import typer
from tensordict import TensorDictBase
from tensordict.nn import TensorDictModule
from torchrl.envs import PettingZooWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss

import kamigym

HALF_LIFE_S, GAE_LAMBDA, REWARD_SCALE, EPOCHS = 36 * 3600, 0.9, 0.2, 4


@torch.no_grad()
def decisions_in(rollout: TensorDictBase, critic: ValueOperator) -> TensorDictBase:
    """One row for each choice of an agent that was awake, with its advantage."""
    now, then = critic(rollout["agent"].copy()), critic(rollout["next", "agent"].copy())  # [step, agent]
    values, next_values = now["state_value"][..., 0], then["state_value"][..., 0]
    # By game time, so that a reward is worth the same however often the others wake.
    discounts = 0.5 ** (then["info", "elapsed"] / HALF_LIFE_S) * ~then["terminated"][..., 0]
    # The share of the sampled future in a target, beside the critic's estimate. A sleep is not cut short.
    shares = torch.where(then["info", "awake"].bool(), GAE_LAMBDA, 1) * ~then["done"][..., 0]
    targets, later = torch.zeros_like(values), next_values[-1]
    for step in reversed(range(len(rollout))):
        future = torch.lerp(next_values[step], later, shares[step])
        later = targets[step] = REWARD_SCALE * then["reward"][step, :, 0] + discounts[step] * future
    now["value_target"], now["advantage"] = targets[..., None], (targets - values)[..., None]
    return now[now["info", "awake"].bool() & now["mask"]]  # TorchRL's "mask" is false once an agent has left


def main(agents: int = 4, updates: int = 40, steps: int = 512, days: float = 1, seed: int = 0) -> None:
    torch.manual_seed(seed)
    torch.set_num_threads(1)  # more only slow a network this small
    world = kamigym.parallel_env(num_agents=agents, obs_mode="flat", numeric_info=True, horizon_days=days)
    env = PettingZooWrapper(world, use_mask=True, categorical_actions=True, done_on_any=False, seed=seed)

    features, actions = len(world.feature_names), len(world.action_names)
    actor = ProbabilisticActor(
        TensorDictModule(MLP(features, actions, num_cells=[64, 64]), ["observation"], ["logits"]),
        in_keys={"logits": "logits", "mask": "action_mask"},
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    critic = ValueOperator(MLP(features, 1, num_cells=[64, 64]), ["observation"])
    ppo = ClipPPOLoss(actor, critic, entropy_coeff=0.003, normalize_advantage=True)
    optimizer = torch.optim.Adam(ppo.parameters(), 1e-3)

    @torch.no_grad()
    def act(state: TensorDictBase) -> TensorDictBase:
        return state.set("agent", actor(state["agent"]))  # a sleeper's mask has one action, which is ignored

    state = env.reset()
    for update in range(1, updates + 1):
        rollout = env.rollout(steps, act, auto_reset=False, break_when_any_done=False, tensordict=state)
        state = env.maybe_reset(env.step_mdp(rollout[-1]))
        decisions = decisions_in(rollout, critic)
        for _ in range(EPOCHS):
            losses = ppo(decisions.copy())
            optimizer.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
            torch.nn.utils.clip_grad_norm_(ppo.parameters(), 0.5)
            optimizer.step()
        paid = rollout["next", "agent"]
        daily = 86_400 * paid["reward"].sum() / paid["info", "elapsed"].sum()
        print(f"update {update:3}: {len(decisions):5} decisions, reward for an agent's day {daily:7.2f}")


if __name__ == "__main__":
    typer.run(main)
