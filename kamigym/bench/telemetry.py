"""What a line of a run's telemetry must hold, for a report to be made or the run to be resumed from it."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from kamigym.files.model import Outline
from kamigym.harness.life import BILLS

LATEST_TIME = 2**36
_Count = Annotated[int, Field(ge=0, le=2**62)]
_Time = Annotated[int, Field(ge=0, le=LATEST_TIME)]
_Amount = Annotated[int, Field(gt=-(2**256), lt=2**256)]
_REQUIRED = {
    **dict.fromkeys(BILLS, ("cost_usd",)),
    "run_start": ("statement",),
    "session_start": ("due_at",),
    "session_end": ("statement", "next_wake_at"),
    "run_complete": ("statement", "reason"),
    "tool_call": ("tool",),
    "workspace_write": ("path", "content"),
    "workspace_delete": ("path",),
}


class _OtherTransaction(Outline):
    tx_hash: str
    status: str


class EventOutline(Outline):
    arm: str
    event: str
    at: _Time
    session: _Count
    due_at: _Time = 0
    early_s: Annotated[int, Field(ge=0, le=7 * 86_400)] = 0
    next_wake_at: _Time = 0
    statement: Annotated[dict[str, _Amount], Field(min_length=1)] = {}  # noqa: RUF012
    cost_usd: Annotated[str, Field(pattern=r"^-?[0-9]{1,30}(\.[0-9]+)?$")] = "0"
    cost_wei: Annotated[_Amount, Field(ge=0)] = 0
    block: _Count = 0
    tool: str = ""
    arguments: dict[str, Any] = {}  # noqa: RUF012
    status: str = ""
    tx_hash: str = ""
    reason: str = ""
    path: str = ""
    content: str = ""
    other_transactions: list[_OtherTransaction] = []  # noqa: RUF012
    kamis: list[str] = []  # noqa: RUF012

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        for key in sorted(set(_REQUIRED.get(self.event, ())) - self.model_fields_set):
            raise ValueError(f"A {self.event} needs the key {key!r}.")
        if self.due_at > self.at:  # resuming would sleep until then
            raise ValueError("It happens before it is due.")
        return self
