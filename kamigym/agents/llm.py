"""The bundled LLM agent: a blank conversation each session, and perhaps an optimiser of its playbook."""

import json
from dataclasses import dataclass

from kamigym.errors import ConfigError
from kamigym.games.tools import Tool, text
from kamigym.harness.life import Life
from kamigym.harness.replies import Message, was_cut
from kamigym.harness.session import Llm, Session

PLAYBOOK_FILE, REVISIONS_FILE = "playbook.md", "revisions.md"
_MOST_SILENCES = 2
_KEPT_REVISIONS = 20
_NUDGE = "You called no tool, so nothing happened. Act through tools, or call end_session."
_CUT = "Your reply was cut off before it called a tool, so nothing happened. Be briefer."
_REVISE = Tool(
    "revise_playbook",
    "Replace the playbook with a version that makes one change.",
    {"playbook": text("its whole new text"), "evidence": text("what in the log calls for the change")},
)


@dataclass(frozen=True)
class PlaybookOptimiser:
    life: Life
    every_s: int
    playbook_lines: int

    def is_due(self) -> bool:
        earlier, now = self.life.starts
        return earlier is None or now // self.every_s != earlier // self.every_s

    def optimise(self, session: Session) -> None:
        system = (
            f"{session.instructions}\n\nYou are the optimiser, and send no "
            "transaction. An executor plays from your playbook, "
            f"of at most {self.playbook_lines} lines. Write one if there is "
            "none. Otherwise make at most one change, and only "
            "with evidence from the log. To change nothing, call no tool."
        )
        log = "\n".join(map(json.dumps, self.life.recent_calls)) if self.life.config.memory else ""
        sections = {
            "State": session.opening,
            "Playbook": _note(session, PLAYBOOK_FILE),
            "Revisions": _note(session, REVISIONS_FILE),
            "Log": log,
        }
        prompt = "\n\n".join(f"# {title}\n{body}" for title, body in sections.items())
        reply = Llm(self.life, "optimiser").complete(prompt, [_REVISE.declaration()], system)
        for call in [] if session.is_over else reply.tool_calls[:1]:
            try:
                if was_cut(reply):
                    raise ConfigError("Its reply was cut off. Raise its max_output_tokens.")
                self._revise(session, **_REVISE.checked(call["arguments"]))
            except ConfigError as error:
                self.life.record("error", error=f"The optimiser's revision was refused: {error}")

    def _revise(self, session: Session, playbook: str, evidence: str) -> None:
        if len(playbook.splitlines()) > self.playbook_lines or not evidence.strip():
            raise ConfigError(
                f"A playbook has at most {self.playbook_lines} lines, and a change needs evidence."
            )
        session.workspace.write(PLAYBOOK_FILE, playbook)
        revisions = [
            *_note(session, REVISIONS_FILE).splitlines(),
            f"session {session.number}: {' '.join(evidence.split())[:500]}",
        ]
        session.workspace.write(REVISIONS_FILE, "\n".join(revisions[-_KEPT_REVISIONS:]))


@dataclass(frozen=True)
class LlmAgent:
    optimiser: PlaybookOptimiser | None = None

    def run_session(self, session: Session) -> None:
        system = session.instructions
        if self.optimiser:
            if self.optimiser.is_due():
                self.optimiser.optimise(session)
            system += (
                "\n\nYou are the executor. Follow this playbook, which an "
                f"optimiser maintains:\n{_note(session, PLAYBOOK_FILE)}"
            )
        messages: list[Message] = [{"role": "user", "content": session.opening}]
        silences = 0
        while not session.is_over and silences < _MOST_SILENCES:
            reply = session.llm.complete(messages, session.tools, system)
            messages.append(reply.message)
            silences = 0 if reply.tool_calls else silences + 1
            for call in reply.tool_calls:
                answer = session.call(call["name"], call["arguments"])
                messages.append(
                    {
                        "role": "tool",
                        "tool_call_id": call["id"],
                        "content": answer.text,
                        "is_error": not answer.ok,
                    }
                )
            messages += [{"role": "user", "content": _CUT if was_cut(reply) else _NUDGE}] * bool(silences)


def _note(session: Session, path: str) -> str:
    return session.workspace.read(path) if path in session.workspace else ""
