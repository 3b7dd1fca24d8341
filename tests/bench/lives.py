"""A life in the example's fishery, which needs no simulator."""

import contextlib

from examples.other_world import Fishery
from kamigym.agents.llm import LlmAgent
from kamigym.harness.config import AgentConfig, LanguageModel
from kamigym.harness.life import Life
from kamigym.harness.session import play_session


def model_at(server, provider="openai-compatible", name="m", **more):
    fields = {"base_url": server.url(provider), "prices": {"input": 1, "output": 5}, "retries": 0} | more
    return LanguageModel(provider=provider, name=name, **fields)


class Script:
    def __init__(self, play):
        self.run_session = play


def one_session(model=None, agent=lambda life: LlmAgent(), folder=None, game=None, **config):
    """Its events. `agent` makes one for the life."""
    events, models = [], {"model": model, "optimiser": model} if model else {}
    life = Life(game or Fishery(0), AgentConfig(models=models, **config), events.append, folder)
    with contextlib.closing(life):
        play_session(life, agent(life))
    return events


def of_kind(events, kind, field):
    return [event[field] for event in events if event["event"] == kind]
