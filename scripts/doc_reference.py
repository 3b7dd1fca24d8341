"""The pages on the API and the commands, from signatures, docstrings and help texts."""

import ast
import importlib
import inspect
import itertools
import re
import textwrap
from collections.abc import Iterator
from typing import Any

import typer
from typer.utils import get_params_from_function

import kamigym
from kamigym.agents import Agent, Session
from kamigym.care.winding_up import WindUp
from kamigym.cli import app
from kamigym.envs.sim import SimEnv
from kamigym.envs.vector import SimVectorEnv
from kamigym.evaluation.results import Evaluation
from kamigym.harness.providers import Reply
from kamigym.harness.session import Llm
from kamigym.harness.workspace import Workspace
from kamigym.meter.statement import Statement

MODULES = "kamigym", "kamigym.agents", "kamigym.wrappers", "kamigym.games", "kamigym.transactions.calldata"
RETURNED = SimEnv, SimVectorEnv, Statement, Evaluation, WindUp, Workspace, Llm, Reply
INTERNAL = {"copy_of_world", "hands", "player", "players", "started_in", "spec", "render_mode", "metadata"}
ONLY = {kamigym.Scenario: ("load", "replace")}
NOT_MADE = {*RETURNED, kamigym.Scenario, Agent, Session}


def _call(name: str, function: Any) -> str:
    found = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in found if each.name != "self"]
    return f"{name}{inspect.Signature(bare)}"


def _line(text: str | None) -> str:
    return " ".join((text or "").split()).replace("|", "\\|").replace("<", "&lt;")


def _described(kind: type) -> Iterator[tuple[str, str]]:
    """Each member that the class's source defines, with its docstring. Python keeps none for a field."""
    body = ast.parse(textwrap.dedent(inspect.getsource(kind))).body[0].body
    for node, following in itertools.zip_longest(body, body[1:]):
        if isinstance(node, ast.FunctionDef):
            yield node.name, ast.get_docstring(node) or ""
        elif isinstance(node, ast.AnnAssign):
            yield node.target.id, following.value.value if isinstance(following, ast.Expr) else ""


def _members(kind: type) -> Iterator[str]:
    found: dict[str, str] = {}
    theirs = [base for base in kind.__mro__ if not base.__module__.startswith("kamigym")]
    for base in (base for base in reversed(kind.__mro__) if base not in theirs):
        found |= {name: found.get(name) or text for name, text in _described(base)}
    for name, text in found.items():
        is_standard = not text and any(hasattr(base, name) for base in theirs)  # such as Gymnasium's `step`
        if not (name.startswith("_") or name in INTERNAL or is_standard) and name in ONLY.get(kind, found):
            if not text:
                raise ValueError(f"{kind.__name__}.{name} is public, so give it a docstring.")
            member = getattr(kind, name, None)
            yield f"| `{_call(name, member) if callable(member) else name}` | {_line(text)} |"


def _entry(name: str, value: Any) -> str:
    parts, is_class = [f"### {name}"], inspect.isclass(value)
    if is_class and issubclass(value, Exception):
        parts.append(f"Derives from {' and '.join(f'`{base.__name__}`' for base in value.__bases__)}.")
    elif value not in NOT_MADE and not inspect.isabstract(value):
        parts.append(f"`{_call(name, value)}`")
    parts.append(re.sub(r"docs/([\w-]+)\.md", r"[\1.md](\1.md)", inspect.cleandoc(value.__doc__)))
    if is_class and (rows := [*_members(value)]):
        parts.append("\n".join(["| member | meaning |", "| --- | --- |", *rows]))
    return "\n\n".join(filter(None, parts))


def api() -> str:
    parts, seen = [], set()
    for module in map(importlib.import_module, MODULES):
        values = {name: getattr(module, name) for name in module.__all__ if name not in seen}
        own = {
            name: each for name, each in values.items() if inspect.isclass(each) or inspect.isfunction(each)
        }
        parts += [f"## `{module.__name__}`", *itertools.starmap(_entry, own.items())]
        seen |= {*values}
    return "\n\n".join([*parts, "## What calls return", *(_entry(kind.__name__, kind) for kind in RETURNED)])


def _flag(option: Any, declared: dict[str, Any]) -> str:
    is_argument = option.param_type_name == "argument"
    names = [option.name.upper()] if is_argument else [*option.opts, *option.secondary_opts]
    text, _, default = (declared[option.name].default.help or "").removesuffix("]").partition(" [default: ")
    if option.required:
        default = "required"
    elif option.default is True and option.secondary_opts:
        default = "on"
    elif not default and option.default is not None and option.default is not False:
        default = f"`{option.default}`"
    return f"| {', '.join(f'`{name}`' for name in names)} | {default} | {_line(text)} |"


def commands() -> str:
    parts = []
    for name, command in typer.main.get_command(app).commands.items():
        declared = get_params_from_function(command.callback)  # older Typers drop an argument's help
        rows = [
            _flag(each, declared) for each in command.params if not each.hidden and "--json" not in each.opts
        ]
        table = "\n".join(["| argument | default | meaning |", "| --- | --- | --- |", *rows])
        parts += [f"## kamigym {name}", inspect.cleandoc(command.help), table]
    return "\n\n".join(parts)
