"""However a command that plays live ends, it says what it leaves in the field."""

import contextlib
import dataclasses
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any

ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_envs: list[Any] = []
_handlers = contextlib.ExitStack()


@contextlib.contextmanager
def handling(signals: Iterable[int], handler: Callable[..., Any]) -> Iterator[None]:
    """A hang-up stays ignored under nohup."""
    with contextlib.ExitStack() as restoring:
        for number in signals if threading.current_thread() is threading.main_thread() else ():
            if number != getattr(signal, "SIGHUP", None) or signal.getsignal(number) != signal.SIG_IGN:
                restoring.callback(signal.signal, number, signal.signal(number, handler))
        yield


def follow(env: Any) -> None:
    """For a live env. From now on, a request to end is the same as Ctrl-C."""
    _envs[:] = [env]
    _handlers.enter_context(handling(ENDING_SIGNALS, signal.default_int_handler))


def _attached() -> list[Any]:
    return [env for env in _envs if hasattr(env, "account")]


def _kamis_out(env: Any) -> list[int]:
    from kamigym.care.hands import harvesting

    return harvesting(env.account.mirror.world)


def fields() -> dict[str, Any]:
    """For the command's JSON. Empty unless it has played live."""
    for env in _attached():
        return {"statement": dataclasses.asdict(env.statement()), "harvesting": len(_kamis_out(env))}
    return {}


def _sentences(env: Any) -> Iterator[str]:
    account, out = env.account, _kamis_out(env)
    if account.can_send:
        yield (
            f"Profit so far: {env.statement().profit_wei / 1e18:+.6f} ETH. "
            f"The journal is {account.journal.path}."
        )
    else:
        yield "Nothing was signed: this was a dry run, or there was no key."
    if out:
        network_flag = f" --network {account.network.name}" * bool(account.network.name)
        yield (
            f"{len(out)} kamis go on harvesting, and can starve or be "
            f"liquidated: {', '.join(map(str, out))}. "
            f"`kamigym wind-up{network_flag}` brings them home."
        )
    else:
        yield "No kami is harvesting."
    if account.is_behind or account.sender.is_waiting:
        yield f"That is as of block {account.mirror.block:,}. A transaction that was on its way may land yet."


def say() -> None:
    """Once, at the end of a command."""
    with _handlers, contextlib.suppress(OSError):  # the terminal may be gone
        envs, _envs[:] = _attached(), []
        for env in envs:
            print(*_sentences(env), sep="\n", file=sys.stderr, flush=True)
