"""Let bundled policies compete in one world, through PettingZoo's parallel API."""

import typer

import kamigym

PLAYERS = ("scripted", "scripted", "random", "idle")


def main(days: float = 7, seed: int = 0) -> None:
    env = kamigym.parallel_env(num_agents=len(PLAYERS), horizon_days=days)
    players = dict(zip(env.possible_agents, PLAYERS, strict=True))
    policies = {name: kamigym.load_agent(player) for name, player in players.items()}

    observations, infos = env.reset(seed=seed)
    while env.agents:
        awake = [name for name in env.agents if infos[name]["awake"]]  # the others are still waiting
        actions = {name: policies[name](observations[name], infos[name]["action_mask"]) for name in awake}
        observations, _rewards, _terminated, _truncated, infos = env.step(actions)

    for name, player in players.items():
        print(f"{name} {player:10} profit in ETH: {env.statement(name).profit_wei / 1e18:+.6f}")


if __name__ == "__main__":
    typer.run(main)
