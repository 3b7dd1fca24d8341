"""The options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from kamigym.envs import keywords as chain_keywords
from kamigym.errors import ConfigError, flag_of, unknown
from kamigym.evaluation import farewell

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object as the last line of stdout.")]
AGENTS = "A bundled agent such as scripted or learner, a training folder or module:attribute."
Agent = Annotated[str, typer.Option(help=AGENTS)]
AnyRuleset = Annotated[
    bool, typer.Option("--any-ruleset", help="Play a checkpoint that was trained on other rules.")
]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The seed of the first episode.")]
FromBlock = Annotated[int | None, typer.Option(min=0, max=2**62, help="The first block.")]
ToBlock = Annotated[int | None, typer.Option(min=0, max=2**62, help="The last block. [default: the head]")]
Backend = Annotated[str, typer.Option(help="The world to play in: sim, fork or live.")]
BaseUrl = Annotated[str | None, typer.Option(help="Where the --model is served.")]
Prices = Annotated[
    str | None, typer.Option(help="Its USD for a million tokens: IN,OUT[,CACHE READ,CACHE WRITE].")
]
Jobs = Annotated[int | None, typer.Option(min=1, max=1024, help="Processes at a time. [default: one a core]")]
Ray = Annotated[
    str | None, typer.Option(metavar="[ADDRESS]", help="Play on Ray: a new local cluster, or this one.")
]

_ENV_OPTIONS: dict[str, tuple[Any, Any, str]] = {
    "scenario": (
        str,
        "default",
        "default, district, drift, yominet, kamibench, newcomer, predators, questing, a file or a snapshot.",
    ),
    "habits": (str | None, None, "For a snapshot: the scenario whose crowd its accounts play like."),
    "horizon_days": (float, 7, "Game days in an episode."),
    "valuation": (str, "marked", "marked or realised."),
    "rivals": (str | None, None, "fixed stops the other players adapting, and idle freezes them."),
    "verbs": (str, "core", "The set of verbs: core or full."),
    "spaces": (str, "v0", "v0, or v1: any party, travel, watch and refuel, in district by default."),
    "objective": (str, "balance", "What is rewarded: balance or quests."),
    "obs_mode": (str, "dict", "dict or flat."),
    "action_mode": (str, "discrete", "discrete or dict."),
    "validate": (bool, True, "Reject actions that are off the mask, or send them to revert."),
}
_CHAIN_OPTIONS: dict[str, tuple[Any, Any, str]] = {
    "rpc_url": (str | None, None, "The node. Except for a fork, KAMIGYM_RPC_URL by default."),
    "world": (str | None, None, "The World's address, if the chain is not Yominet or a devnet."),
    "account": (str | None, None, "The address of the account's owner or operator."),
    "block": (int | None, None, "The block to fork or to read. [default: the head]"),
    "network": (str | None, None, "Live: yominet, to send with real money."),
    "keystore": (list[str] | None, None, "Live: an encrypted key file. Can be given twice."),
    "journal": (str | None, None, "Live: the journal's file."),
    "dry_run": (bool, False, "Live: check each action, and sign nothing."),
    "allow": (
        list[str] | None,
        None,
        "Live: permit what is off by default, such as burn, approve or top_up.",
    ),
    "wei_per_run": (int | None, None, "Live: the cap on ETH spent over the journal's life."),
    "wei_per_day": (int | None, None, "Live: the cap on ETH spent in 24 hours."),
    "musu_per_run": (int | None, None, "Live: the cap on MUSU spent over the journal's life."),
    "musu_per_day": (int | None, None, "Live: the cap on MUSU spent in 24 hours."),
}
ENV = tuple(_ENV_OPTIONS)
TARGET, FORK = chain_keywords.TARGET, chain_keywords.CHAIN_KEYWORDS["fork"]
CAPS = tuple(name for name in _CHAIN_OPTIONS if "_per_" in name)
_BACKENDS = {"sim": (), "fork": FORK, "live": tuple(name for name in _CHAIN_OPTIONS if name != "block")}
EVERY_KEYWORD = (*ENV, *_CHAIN_OPTIONS)


def with_keywords(*names: str, **defaults: Any) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command these keywords as flags. It gets them as `keywords`, those of a chain only if set."""
    options = {name: (_ENV_OPTIONS | _CHAIN_OPTIONS)[name] for name in names}
    options |= {name: (options[name][0], default, options[name][2]) for name, default in defaults.items()}

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        own = inspect.signature(command).parameters

        @functools.wraps(command)
        def run(**values: Any) -> None:
            given = {name: values.pop(name) for name in names}
            context = values["context"] if "context" in own else values.pop("context")
            if "spaces" in given and not was_given(context, "scenario"):
                from kamigym.sim.settings import DEFAULT_SCENARIOS

                given["scenario"] = DEFAULT_SCENARIOS.get(given["spaces"], given["scenario"])
            keywords = {
                name: value for name, value in given.items() if name in ENV or value is not options[name][1]
            }
            command(keywords=keywords, **values)

        parameters = [entry for entry in own.values() if entry.name != "keywords"]
        if "context" not in own:
            parameters.append(
                inspect.Parameter("context", inspect.Parameter.KEYWORD_ONLY, annotation=typer.Context)
            )
        for name, (kind, default, text) in options.items():
            annotation: Any = Annotated[kind, typer.Option(help=text)]
            parameters.append(
                inspect.Parameter(
                    name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
                )
            )
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def was_given(context: typer.Context, name: str) -> bool:
    return getattr(context.get_parameter_source(name), "name", "") == "COMMANDLINE"


def make_env(backend: str, keywords: dict[str, Any]) -> Any:
    """On a live chain, an episode is a session that lasts for the horizon."""
    import gymnasium as gym

    if backend not in _BACKENDS:
        raise unknown("backend", backend, _BACKENDS)
    for name in keywords.keys() & _CHAIN_OPTIONS.keys() - set(_BACKENDS[backend]):
        users = " or ".join(other for other, names in _BACKENDS.items() if name in names)
        raise ConfigError(f"{flag_of(name)} needs --backend {users}.")
    if backend != "live":
        return gym.make(chain_keywords.env_id(backend, keywords), **keywords)
    from kamigym.evaluation.live_log import LoggedSessions

    return LoggedSessions(live_env(keywords), hours=24 * keywords["horizon_days"])


def live_env(keywords: dict[str, Any]) -> Any:
    """It waits out an outage, and the command ends by saying how the account is left."""
    import gymnasium as gym

    from kamigym.envs.minder import Minder

    limits = {name: cap for name, cap in keywords.items() if name in CAPS}
    others = {name: value for name, value in keywords.items() if name not in CAPS}
    env: Any = gym.make(chain_keywords.env_id("live", keywords), limits=limits, **others)
    env.unwrapped.minder = Minder(is_patient=True)
    farewell.follow(env.unwrapped)
    return env


def load_player(agent: str, env: Any, any_ruleset: bool) -> Any:
    from kamigym.agents import load_agent
    from kamigym.agents.checkpoint import Checkpoint

    policy = load_agent(agent)
    if isinstance(policy, Checkpoint):
        env.reset(seed=0)  # a chain's ruleset is known only once it has been read
        policy.check_fits(env, any_ruleset=any_ruleset)
    return policy
