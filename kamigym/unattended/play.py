"""Playing until the days are over or a signal comes, whatever becomes of the agent's process."""

import contextlib
import time
import warnings
from collections.abc import Iterator

from kamigym.envs.live import LiveEnv
from kamigym.errors import ConfigError, KamiError
from kamigym.evaluation.farewell import ENDING_SIGNALS, handling
from kamigym.transactions import Wait
from kamigym.unattended.agent_process import AgentLost, AgentProcess
from kamigym.unattended.alerts import log
from kamigym.unattended.child import AgentChoice
from kamigym.unattended.desk import AgentDesk
from kamigym.unattended.overseer import Overseer, PlayOptions, PlayOver

_LOADING_S = 20  # an agent that takes longer must not keep the keeper from starting
_FIRST_RESTART_S, _LAST_RESTART_S, _RECOVERED_S = 5, 600, 600


class _Supervisor:
    """It starts the agent, answers it, and starts it again after each crash, a little later each time."""

    def __init__(self, overseer: Overseer, choice: AgentChoice) -> None:
        self._overseer, self._choice, self._desk = overseer, choice, AgentDesk(overseer, choice.name)
        self._agent: AgentProcess | None = None
        self._start_at, self._crashes = 0.0, 0

    def start(self) -> AgentProcess:
        self._agent = agent = AgentProcess(self._choice)
        self._overseer.agent_pid, self._overseer.has_decided = agent.pid or 0, False
        return agent

    def close(self) -> None:
        if self._agent:
            self._agent.close()
        self._agent, self._overseer.agent_pid = None, 0

    @contextlib.contextmanager
    def surviving(self) -> Iterator[None]:
        try:
            yield
        except AgentLost as lost:
            self.close()
            if lost.is_setting and not (self._crashes or self._overseer.is_needed()):
                raise ConfigError(lost.why) from None
            pause_s = min(_FIRST_RESTART_S * 2 ** min(self._crashes, 10), _LAST_RESTART_S)
            self._start_at, self._crashes = time.monotonic() + pause_s, self._crashes + 1
            self._overseer.has_decided = False
            text = f"The agent has failed: {str(lost.why).rstrip('.')}. It is started again in {pause_s} s."
            if "agent" in self._overseer.troubles:
                log(text)
            self._overseer.report(["agent"], {"agent": text})

    def turn(self) -> None:
        overseer = self._overseer
        if time.monotonic() - overseer.tended_at >= overseer.look_s:
            overseer.env.look(patiently=True)
            overseer.tend()
        if not self._agent and time.monotonic() < self._start_at:
            overseer.rest(overseer.look_s)
            return
        agent = self._agent or self.start()
        if overseer.has_decided and time.monotonic() - agent.started_at > _RECOVERED_S:
            self._crashes = 0
            overseer.report(["agent"], {})
        with overseer.asleep():
            has_request = agent.has_request(max(0, overseer.tended_at + overseer.look_s - time.monotonic()))
        if has_request:
            overseer.on_look = agent.check_alive  # its request may be a wait of hours
            try:
                agent.answer(self._desk.serve)
            finally:
                overseer.on_look = lambda: None


def _wind_up(env: LiveEnv, overseer: Overseer) -> bool:
    log("Winding up.")
    overseer.write_status()
    while (report := env.wind_up()).harvesting and env.account.standstill():
        env.hands().attempt(Wait())
    if report.harvesting:
        overseer.began("keeper", " ".join(["Play has ended with kamis in the field.", *report.problems]))
    return not report.harvesting


def play(env: LiveEnv, choice: AgentChoice, options: PlayOptions) -> bool:
    """False if it leaves a kami out against its options, or an agent that fails. Raises `KeyboardInterrupt`
    at a second signal."""
    overseer = env.minder = Overseer(env, choice.name, options)
    supervisor, patience_s = _Supervisor(overseer, choice), 60
    warnings.filterwarnings("ignore", "The game's rules have changed")  # that is an alert here
    try:
        with handling(ENDING_SIGNALS, lambda *_: overseer.stop()):
            with contextlib.closing(supervisor), contextlib.suppress(PlayOver):
                with supervisor.surviving():  # a wrong name is told before the chain is read
                    supervisor.start().has_request(_LOADING_S)
                env.reset()
                while True:
                    with supervisor.surviving():
                        supervisor.turn()
            is_home = not options.wind_up or _wind_up(env, overseer)
            overseer.finish_days()
            return is_home and (overseer.has_decided or "agent" not in overseer.troubles)
    except KeyboardInterrupt:
        patience_s = 1
        raise
    except Exception as error:
        cause = str(error) if isinstance(error, KamiError) else f"{type(error).__name__}: {error}"
        overseer.commands.send(overseer.alert("stopped", f"Play has stopped, and no keeper runs. {cause}"))
        raise
    finally:
        overseer.state = "stopped"
        overseer.write_status()
        overseer.commands.finish(patience_s)
