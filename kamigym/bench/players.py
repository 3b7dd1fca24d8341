"""From an arm of a manifest to the agent that plays its sessions."""

from typing import Any

from kamigym.agents.apprentice import PolicyPlayer
from kamigym.agents.checkpoint import Checkpoint
from kamigym.agents.llm import LlmAgent, PlaybookOptimiser
from kamigym.agents.loading import load_agent, load_unshared
from kamigym.agents.simple import Random
from kamigym.bench.folder import Run
from kamigym.bench.kami_agent.life import KamiAgentLife
from kamigym.bench.manifest import KAMIGOTCHI, LLM, Arm
from kamigym.errors import ConfigError
from kamigym.harness.life import Life
from kamigym.harness.session import Agent


def make_agent(run: Run, arm: Arm, life: Life, seed: int) -> Agent:
    """A new one for each session, so that a resumed run has lost nothing."""
    if isinstance(life, KamiAgentLife):
        return life
    if run.manifest.player_of(arm) == LLM and (slow := arm.optimiser):
        return LlmAgent(PlaybookOptimiser(life, round(3600 * slow.every_hours), slow.playbook_lines))
    player = load_player(run, arm, seed)
    return player if hasattr(player, "run_session") else PolicyPlayer(player, getattr(life.game, "env", None))


def load_player(run: Run, arm: Arm, seed: int = 0, *, warn: bool = False) -> Any:
    """An agent or a policy. It can `warn` if it is not new."""
    name = run.manifest.player_of(arm)
    if name == LLM:
        return LlmAgent()
    run.host.make_modules_importable()
    if run.manifest.game != KAMIGOTCHI and (":" not in name or not hasattr(load_agent(name), "run_session")):
        raise ConfigError(
            f"{name} plays only Kamigotchi. Give the arm {arm.name!r} a model, or an agent or "
            'stand_in "module:attribute" that has run_session.'
        )
    name = "session-learner" if name == "learner" else name  # a policy would forget between sessions
    player = Random(seed) if name == "random" else load_unshared(name, run.sources.home, warn=warn)
    if isinstance(player, Checkpoint) and (
        not (layout := player.description.spaces.layout)
        or (layout.verb_set, layout.spaces) != (run.manifest.verbs, run.manifest.spaces)
        or player.description.ruleset != run.description.pins.ruleset
    ):
        raise ConfigError(
            f"The agent of arm {arm.name!r} was trained on other verbs, spaces or rules. Change one of them."
        )
    if name == "planner" and run.manifest.shared_world:
        raise ConfigError("The planner needs a twin, which a shared world lacks. Set shared_world = false.")
    return player
