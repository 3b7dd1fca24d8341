"""Playing a session agent's life, and playing its calls again without it."""

import contextlib
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any

from kamigym.bench.kami_agent.life import KamiAgentLife
from kamigym.bench.manifest import KAMI_AGENT
from kamigym.bench.trial_runner import public_event
from kamigym.benchmark.folder import SubmissionFolder
from kamigym.benchmark.lives import Diary, PlayedLife
from kamigym.benchmark.policies import Control
from kamigym.benchmark.suites import Suite
from kamigym.envs.player import Player, player_of
from kamigym.envs.sim import SimEnv
from kamigym.errors import ConfigError
from kamigym.files import JsonLines
from kamigym.games.tools import Answer
from kamigym.harness.config import AgentConfig, Knowledge
from kamigym.harness.life import BILLS, Event, Life
from kamigym.harness.session import Session
from kamigym.harness.usage import SessionOver
from kamigym.harness.workspace import REFERENCE
from kamigym.meter.inference import Usage
from kamigym.spaces.v1 import WATCHES_S
from kamigym.text.game import Kamigotchi
from kamigym.text.game_tools import WAIT
from kamigym.text.kami_harness.sending import unavailable
from kamigym.text.tool_sets import HARNESS_TOOLS, V1_TOOLS
from kamigym.text.verbs import to_tool_call, to_transaction, tool_name, verb_tools
from kamigym.transactions import Transaction, Wait

OBJECTIVE, TELEMETRY_FILE = "balance", "telemetry.jsonl"
DECIDE, _WATCH = "decide", "watch"
SLEEPS = _WATCH, WAIT.name
_ENDINGS = {"t_max": "horizon", "death": "death", "budget": "budget"}


class _SuitePlayer(Player):
    def serves(self, kind: type[Transaction]) -> bool:
        """The tools kami-harness have every verb, and ask this first."""
        if tool_name(kind) not in _SUITE_TOOLS:
            verbs = ", ".join(verb_tools("core"))
            raise unavailable(tool_name(kind), f"the benchmark gives every entry only the verbs {verbs}")
        return True


class SessionWorld(Kamigotchi):
    """It charges the flat price for each tool call, in place of each transaction, and nothing for tokens."""

    def __init__(
        self,
        suite: Suite,
        seed: int,
        obs_mode: str = "flat",
        for_kami_agent: bool = False,
        logs_kills: bool = False,
    ) -> None:
        env = SimEnv(**vars(suite.settings(obs_mode)))
        env.reset(seed=seed)
        self._real, self._seed, self._days = (
            player_of(env, watches_others=for_kami_agent or logs_kills),
            seed,
            suite.days,
        )
        self._price_wei, self._diary = self._real.setup.tariff.inference_wei_per_step, Diary(env.statement())
        self._calls: list[tuple[str, dict[str, Any]]] = []
        self.born_at, self.ends_at = self._real.now, self._real.ends_at
        tool_set, self.for_kami_agent = HARNESS_TOOLS if for_kami_agent else V1_TOOLS, for_kami_agent
        super().__init__(
            _SuitePlayer(**vars(replace(self._real, submit=self._send))),
            tool_set=tool_set,
            orients=not for_kami_agent,
        )

    def _send(self, transaction: Transaction) -> dict[str, Any]:
        is_wait = isinstance(transaction, Wait)
        name, arguments = (WAIT.name, vars(transaction)) if is_wait else to_tool_call(transaction)
        if not is_wait and self.now() >= self.ends_at:
            raise SessionOver("The life is over.")
        info = self._real.submit(transaction)
        self._stepped(name, arguments)
        return info

    def _watch(self, seconds: int) -> int:
        passed_s = super()._watch(seconds)
        self._stepped(_WATCH, {"seconds": seconds})
        return passed_s

    def _stepped(self, name: str, arguments: dict[str, Any]) -> None:
        self._real.bill(-self._price_wei)
        self._calls.append((name, arguments))
        if self.now() - self.born_at >= self._diary.due_after_s:
            self._diary.note(self.statement())

    def pay_for_decision(self) -> None:
        if self.now() >= self.ends_at:
            raise SessionOver("The life is over.")
        self._real.bill(self._price_wei)
        self._calls.append((DECIDE, {}))

    def bill(self, amount: int) -> None:
        pass

    def instructions(self, session_rules: str) -> str:
        return super().instructions(
            f"Your life lasts {self._days} days. MUSU counts only if you have swapped it for Ether Shards by "
            f"then. Each tool call costs {self._price_wei / 1e18:.8f} ETH. {session_rules}"
        )

    def played(self, ending: str, **others: Any) -> PlayedLife:
        outcome = self._diary.close(self.statement())
        return PlayedLife.model_construct(
            seed=self._seed, ending=ending, outcome=outcome, calls=tuple(self._calls), **others
        )

    def repeat(self, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        """Raises `ConfigError` unless a session could have made this call. Returns a transaction's `info`."""
        tool = _SUITE_TOOLS.get(name)
        is_paid = name in (DECIDE, *SLEEPS) or (self._calls and self._calls[-1][0] not in SLEEPS)
        if self.now() >= self.ends_at or not is_paid:
            raise ConfigError("No session was open.")
        if name == DECIDE:
            self.pay_for_decision()
        elif name == _WATCH and arguments in [{"seconds": seconds} for seconds in WATCHES_S]:
            self._watch(int(arguments["seconds"]))
        elif tool is None:
            raise ConfigError("No session has that tool.")
        else:
            checked = tool.checked(arguments)
            return self._send(Wait(**checked) if tool is WAIT else to_transaction(name, checked, 0))
        return {}


_REFUELLING = "portal_claim", "portal_withdraw_to_operator"
_SUITE_TOOLS = (
    verb_tools("core") | {WAIT.name: WAIT} | {name: verb_tools("all")[name] for name in _REFUELLING}
)


def config_of(submission: SubmissionFolder) -> AgentConfig:
    entry = submission.entry
    return AgentConfig(
        knowledge=Knowledge(search=True, orientation=entry.agent == KAMI_AGENT),  # else the world gives it
        models={"model": entry.model} if entry.model else {},
        budget_usd=submission.life_budget_usd,  # with any, its tokens stay out of its wallet
        cap_rules=min(entry.format, 2),
    )


class _PricedSession(Session):
    def __init__(self, life: Life, on_decision: Callable[[], None]) -> None:
        super().__init__(life)
        self._on_decision = on_decision

    def step(self, action: Any) -> Answer:
        self._usage.check_open()
        self._on_decision()
        return super().step(action)

    def call(self, name: str, arguments: Any = None, /, **keywords: Any) -> Answer:
        self._usage.check_open()
        self._on_decision()
        return super().call(name, arguments, **keywords)


class SessionLife:
    """With a `folder`, it keeps its telemetry and transcripts there, and buys no reply twice."""

    def __init__(self, world: SessionWorld, config: AgentConfig, folder: Path | None) -> None:
        self._world, self._tokens, self._kinds = world, 0, set[str]()
        self._telemetry = JsonLines(folder / TELEMETRY_FILE) if folder else None
        self._pulse: Callable[[], None] = lambda: None
        self._life = (
            KamiAgentLife(world, config, self._see, folder, OBJECTIVE, self._decide)
            if world.for_kami_agent and folder
            else Life(world, config, self._see, folder)
        )

    def _decide(self) -> None:
        self._pulse()
        self._world.pay_for_decision()

    def _see(self, event: Event) -> None:
        if event["event"] in BILLS:
            self._kinds.add(event["event"])
            self._tokens += Usage(
                **{name: event[name] for name in Usage.model_fields if name in event}
            ).tokens
        if event["event"] == "llm_call":  # unlike the other bills, these are capped
            self._pulse()
        if self._telemetry:
            self._telemetry.append(public_event(event))

    def _notes(self) -> dict[str, str]:
        workspace = self._life.workspace
        return {path: workspace.read(path) for path in workspace.list() if not path.startswith(REFERENCE)}

    def _control(self, control: Control, period: int) -> None:
        notes = control.memory_for(0, period, self._notes)
        if notes is None or isinstance(notes, dict):
            for path in self._notes():
                self._life.workspace.delete(path)
            for path, text in (notes or {}).items():
                self._life.workspace.write(path, text)

    def play(self, new_agent: Callable[[], Any], control: Control, pulse: Callable[[], None]) -> None:
        life, world, period, self._pulse = self._life, self._world, 0, pulse
        with contextlib.ExitStack() as resources:
            resources.callback(life.close)
            if self._telemetry:
                resources.callback(self._telemetry.close)
            life.record_standing("run_start")
            while life.wake(world.ends_at):
                pulse()
                if period < (period := (world.now() - world.born_at) // control.period_s):
                    self._control(control, period)
                with life.session():
                    agent = life if isinstance(life, KamiAgentLife) else new_agent()
                    agent.run_session(_PricedSession(life, self._decide))

    def played(self, error: str = "") -> PlayedLife:
        metering = "self-reported" if "usage" in self._kinds else "metered" if self._kinds else "unmetered"
        spent = {"usd": float(self._life.spent_usd), "tokens": self._tokens, "metering": metering}
        return self._world.played(_ENDINGS.get(self._life.end_reason, "lost"), error=error, **spent)


def replay_calls(suite: Suite, life: PlayedLife, budget_usd: Decimal) -> PlayedLife:
    """A call that no session could have made is left out. An ending that does not hold becomes "lost"."""
    world = SessionWorld(suite, life.seed)
    for name, arguments in life.calls:
        with contextlib.suppress(ConfigError):
            world.repeat(name, arguments)
    last = world.statement()
    holds = {
        "horizon": world.now() >= world.ends_at,
        "death": last.spendable_wei + last.inference_wei < last.session_floor_wei,
        "budget": life.usd >= float(budget_usd),
    }
    return world.played(life.ending if holds.get(life.ending) else "lost")
