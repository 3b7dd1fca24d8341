"""The public interface against public.txt, which lists what users have been promised.

A line that goes or changes breaks their programs, and other spaces need another env id.
`python -m tests.test_public` adds what is new to the file, and refuses to take anything out.
"""

import dataclasses
import difflib
import hashlib
import importlib
import inspect
import itertools
import json
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import typer

import kamigym
from kamigym.agents import Agent, Session
from kamigym.agents.loading import BUNDLED
from kamigym.bench.manifest import DESIGNS
from kamigym.care.winding_up import WindUp
from kamigym.cli import app
from kamigym.envs.parallel import SharedWorld
from kamigym.envs.vector_parallel import SharedVectorEnv
from kamigym.evaluation.results import Evaluation
from kamigym.games import Game
from kamigym.games.tools import Answer, tools_hash
from kamigym.harness.config import AgentConfig, Knowledge
from kamigym.harness.providers import Reply
from kamigym.harness.session import Llm
from kamigym.harness.session_tools import tools_for
from kamigym.harness.workspace import Workspace
from kamigym.meter.statement import Statement
from kamigym.sim.settings import Settings
from kamigym.spaces.layouts import LAYOUTS, SPACES
from kamigym.text.tool_sets import DEFAULT_TOOLS, TOOL_SETS
from kamigym.world.scenarios.scenario import bundled_scenarios
from kamigym.wrappers import Sessions, TextView
from tests.support import ID

PROMISED = Path(__file__).with_name("public.txt")
MODULES = ("", ".agents", ".agents.quester", ".games", ".transactions", ".transactions.calldata", ".wrappers")
VERBS = "core", "full"
INTERNAL = {"account", "copy_of_world", "hands", "live_settings", "look", "player", "players", "started_in"}
"""The envs' methods for kamigym's own packages. No page names them."""
RETURNED = Answer, Evaluation, Llm, Reply, SharedVectorEnv, SharedWorld, Statement, WindUp, Workspace
"""Users are given these, but neither import nor make them."""
IDS = [name for name in gym.registry if name.startswith("Kami")]


def parameters(function):
    """Without `self`, and without annotations, which break no caller."""
    found = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in found if each.name != "self"]
    return str(inspect.Signature(bare))


def members(kind):
    """Those that kamigym defines, and not the libraries that it builds on."""
    own = [base for base in kind.__mro__ if base.__module__.startswith("kamigym")]
    fields = [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    names = {name for base in own for name in (*vars(base), *inspect.get_annotations(base))}
    public = {name for name in names if not name.startswith("_") or name == "__call__"}
    for name in sorted(public.difference(fields, ["spec", "render_mode"], INTERNAL)):
        member = getattr(kind, name, None)
        is_method = inspect.isfunction(member) or inspect.ismethod(member)
        yield f"    .{name}{parameters(member) if is_method else ''}"


def definition(name, value):
    if not inspect.isclass(value):
        yield name + (parameters(value) if inspect.isfunction(value) else "")
    elif value is kamigym.Scenario:  # its fields are those of the file, which has a format of its own
        yield from (
            name,
            *(line for line in members(value) if line.startswith(("    .load(", "    .replace("))),
        )
    elif issubclass(value, Exception):
        yield f"{name}({', '.join(base.__name__ for base in value.__bases__)})"
    else:
        yield name + ("" if value in (Agent, Game, Session) else parameters(value))  # no user makes these
        yield from members(value)


def names():
    for module in (importlib.import_module(f"kamigym{suffix}") for suffix in MODULES):
        yield f"\n## {module.__name__}"
        for name in sorted(module.__all__):
            yield from definition(name, getattr(module, name))
    yield "\n## What calls return"
    for kind in RETURNED:
        yield kind.__name__ + (parameters(kind) if dataclasses.is_dataclass(kind) else "")
        yield from members(kind)
    yield "\n## What is bundled"
    for what, bundled in {"agents": BUNDLED, "designs": DESIGNS, "scenarios": bundled_scenarios()}.items():
        yield from (f"{what}: {name}" for name in sorted(bundled))


def envs():
    yield f"\n## Envs, whose **keywords are\n{parameters(Settings)}"
    for name in IDS:
        spec = gym.spec(name)
        for maker, entry in (("make", spec.entry_point), ("make_vec", spec.vector_entry_point)):
            if entry:  # a saved spec, such as a Minari dataset's, names its entry point
                yield from definition(
                    f"{maker} {name}: {entry}", gym.envs.registration.load_env_creator(entry)
                )


def commands():
    for name, command in sorted(typer.main.get_command(app).commands.items()):
        yield f"\n## kamigym {name}"
        for flag in sorted(command.params, key=lambda flag: flag.opts):
            default = "required" if flag.required else f"= {flag.default!r}"
            yield f"{'/'.join(flag.opts + flag.secondary_opts)} {default}" + ", repeatable" * flag.multiple


def info_keys():
    yield "\n## The keys of info"
    shared = kamigym.parallel_env(num_agents=2)
    shared.reset(seed=0)
    infos = {"parallel_env": shared.step(dict.fromkeys(shared.agents, 0))[4]["agent_0"]}
    for name, env, action in (
        ("make", gym.make(ID), 0),
        ("make_vec", gym.make_vec(ID), [0]),
        ("Sessions", Sessions(gym.make(ID)), 0),
        ("TextView", TextView(gym.make(ID)), 0),
    ):
        first, infos[name] = env.reset(seed=0)[1], env.step(action)[4]
        assert first.keys() == infos[name].keys(), name
    for name, info in infos.items():
        yield from (f"{name}: {key}" for key in sorted(info))


def shown(space):
    """In our own words, which do not change with Gymnasium's."""
    if isinstance(space, gym.spaces.Dict):
        return "Dict" + "".join(f"\n    {key}: {shown(part)}" for key, part in space.items())
    if isinstance(space, gym.spaces.Discrete):
        return f"Discrete {space.start} to {space.start + space.n - 1} {space.dtype}"
    bounds = [np.unique(getattr(space, end)).tolist() for end in ("low", "high") if hasattr(space, end)]
    return " ".join(map(str, [type(space).__name__, space.shape, *bounds, space.dtype]))


def spaces():
    yield "\n## The spaces of every id"
    for version, verbs, (obs_mode, action_mode) in itertools.product(
        SPACES, VERBS, [("dict", "discrete"), ("flat", "dict")]
    ):
        env = gym.make(f"KamiBench-Sim-{version}", verbs=verbs, obs_mode=obs_mode, action_mode=action_mode)
        which = f"verbs={verbs!r}" if version == "v0" else f"{version}, verbs={verbs!r}"
        yield f"{which}, obs_mode={obs_mode!r}: {shown(env.observation_space)}"
        yield f"{which}, action_mode={action_mode!r}: {shown(env.action_space)}"


def meanings():
    """The full layout starts with the core's, and so says what both mean."""
    core, full = LAYOUTS["core"], LAYOUTS["full"]
    assert list(full.sections.items())[: len(core.sections)] == list(core.sections.items())
    assert full.entries[: core.action_count] == core.entries
    yield "\n## Features in their order, each with what a value of 1 stands for"
    for name, section in full.sections.items():
        yield f"{name}, {section.slots} slots"
        yield from (f"    {feature.name} {feature.high:.9g} {feature.unit}" for feature in section.features)
    yield "\n## Discrete actions: their numbers, first and last arguments, and a digest of all"
    for verb, actions in full.ranges.items():
        arguments = [full.entries[action][1:] for action in actions]
        digest = hashlib.sha256(json.dumps(arguments).encode()).hexdigest()[:8]
        yield f"{actions[0]}-{actions[-1]} {verb} {arguments[0]} to {arguments[-1]} {digest}"
    yield "\n## The verbs of dict actions"
    yield from (f"{verbs}: {' '.join(layout.forms)}" for verbs, layout in LAYOUTS.items())
    yield "\n## The digests of the names and scales of the v1 spaces"
    yield from (f"{name} {each.digest}" for name, each in LAYOUTS.items() if each.spaces == "v1")


def tools():
    """A run resumes only with the tools that it started with."""
    yield "\n## Tools, with the hash of their descriptions and schemas"
    for verbs in VERBS:
        offered = tools_for(
            DEFAULT_TOOLS.tools(verbs), AgentConfig(knowledge=Knowledge(search=True), is_external=True)
        )
        yield f"{verbs} {tools_hash(tool.declaration() for tool in offered.values())}"
    for tool in offered.values():
        yield f"{tool.name}({', '.join([*tool.required, *(f'[{name}]' for name in tool.optional)])})"
    yield "\n## Tool sets, each with its own hash"
    yield from (f"{each.name} {verbs} {each.sha256(verbs)}" for each in TOOL_SETS for verbs in VERBS)


def interface():
    lines = itertools.chain(names(), envs(), commands(), info_keys(), spaces(), meanings(), tools())
    return "\n".join(["# What tests/test_public.py holds kamigym to", *lines]).splitlines()


def placed(lines):
    """Each line after its heading and its parent, so that it can be told from its likes."""
    heading = parent = ""
    for line in filter(None, lines):
        if line.startswith("#"):
            heading = line.lstrip("# ").partition(",")[0]
        elif line.startswith(" "):
            yield f"{heading} > {parent} > {line.strip()}"
        else:
            parent = line.partition("(")[0]
            yield f"{heading} > {line}"


def changes(promised, actual):
    """The lines that are gone and those that are new. One that changed or moved is among both."""
    marked = [*difflib.unified_diff([*placed(promised)], [*placed(actual)], n=0)][2:]
    return [[line[1:] for line in marked if line.startswith(sign)] for sign in "-+"]


def complaint(gone, new):
    if gone:
        lines = [*(f"promised: {line}" for line in gone), *(f"now:      {line}" for line in new)]
        remedy = "Put it back, or edit tests/public.txt by hand if every old call still does the same."
        return "\n".join([f"Users rely on what has gone or changed. {remedy}", *lines])
    return "\n".join(["This is new. Make it private, or run `python -m tests.test_public`.", *new])


def test_the_interface_is_the_promised_one():
    gone, new = changes(PROMISED.read_text("utf-8").splitlines(), interface())
    if gone or new:
        pytest.fail(complaint(gone, new), pytrace=False)


def test_an_addition_is_told_from_a_removal_a_change_and_a_move():
    promised = ["## m", "A(x)", "    .f()", "    .g()", "B()"]
    assert changes(promised, [*promised, "    .f()"]) == [[], ["m > B > .f()"]]
    assert changes(promised, ["## m", "A(x)", "    .g()", "B()", "    .f()"])[0] == ["m > A > .f()"]
    assert changes(promised, ["## m", "A(y)", *promised[2:]]) == [["m > A(x)"], ["m > A(y)"]]
    assert changes(promised, ["## m", "A(x)", "    .g()", "    .f()", "B()"])[0]


@pytest.mark.parametrize("version", SPACES)
@pytest.mark.parametrize("verbs", VERBS)
@pytest.mark.parametrize("obs_mode", ["dict", "flat"])
@pytest.mark.parametrize("action_mode", ["discrete", "dict"])
def test_every_env_has_the_simulators_spaces_and_each_depends_on_its_own_mode(
    version, verbs, obs_mode, action_mode
):
    modes, sim = (
        {"verbs": verbs, "obs_mode": obs_mode, "action_mode": action_mode},
        f"KamiBench-Sim-{version}",
    )
    observations = gym.make(sim, verbs=verbs, obs_mode=obs_mode).observation_space
    actions = gym.make(sim, verbs=verbs, action_mode=action_mode).action_space
    vector, shared = gym.make_vec(sim, **modes), kamigym.parallel_env(spaces=version, **modes)
    envs = [gym.make(name, **modes) for name in IDS if name.endswith(version)]
    pairs = [(env.observation_space, env.action_space) for env in envs]
    pairs.append((vector.single_observation_space, vector.single_action_space))
    pairs.append((shared.observation_space("agent_0"), shared.action_space("agent_0")))

    assert [[*map(shown, pair)] for pair in pairs] == [[shown(observations), shown(actions)]] * 5


if __name__ == "__main__":
    now = interface()
    gone, new = changes(PROMISED.read_text("utf-8").splitlines(), now)
    if gone:
        sys.exit(complaint(gone, new))
    PROMISED.write_text("\n".join(now) + "\n", "utf-8")
    print(f"Added {len(new)} lines to {PROMISED}.")
