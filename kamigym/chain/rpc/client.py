"""JSON-RPC through web3.py's HTTP provider, with our own retries: web3's would send a transaction again."""

import contextlib
import time
from collections.abc import Collection, Sequence
from typing import Any, TypeAlias

import requests
from web3 import HTTPProvider

from kamigym.chain.rpc.faults import PASSING, TOO_MUCH, Fault, NodeError
from kamigym.chain.rpc.urls import SecretUrl
from kamigym.chain.rpc.validation import is_well_formed
from kamigym.errors import ChainError

Request: TypeAlias = tuple[str, list[Any]]

BACKOFF_S = (0.5, 1, 2, 4, 8)
TIMEOUT_S = 60
MAX_BATCH = 1000
_CONNECT_TIMEOUT_S = 10
_LONGEST_PAUSE_S = 30
_FAULT_BY_STATUS = {408: Fault.TIMED_OUT, 413: Fault.TOO_LARGE, 429: Fault.BUSY, 504: Fault.TIMED_OUT}


class _HttpSession(requests.Session):
    """Only this knows the whole URL: the provider, which logs it, has the hidden form."""

    def __init__(self, url: SecretUrl) -> None:
        super().__init__()
        self._url, self.trust_env = url, not url.is_local  # no proxy for this machine
        self.timeout_s: float = TIMEOUT_S

    def request(self, method: str, _: str, **options: Any) -> requests.Response:  # type: ignore[override]
        options |= {"timeout": (_CONNECT_TIMEOUT_S, self.timeout_s), "allow_redirects": False}
        return super().request(method, self._url.reveal(), **options)


class NoNodeError(ChainError):
    """Nothing has ever answered at a URL, so it is probably wrong."""


class Rpc:
    """Answers are plain JSON values. `round_trips` counts HTTP requests."""

    def __init__(self, url: str, *, retries: bool = True) -> None:
        self.round_trips, self._retries, self._has_answered = 0, retries, False
        self._use(url)
        self.first_url = self.url

    def _use(self, url: str) -> None:
        self.url, self._asked_pause_s = SecretUrl(url), 0
        self._session = _HttpSession(self.url)
        self._provider = HTTPProvider(
            str(self.url), session=self._session, exception_retry_configuration=None
        )

    def close(self) -> None:
        self._session.close()

    def pause(self, seconds: float) -> None:
        """Wait, and then use a new connection, which may reach another replica."""
        self._session.close()
        time.sleep(max(seconds, self._asked_pause_s))
        self._asked_pause_s = 0

    def note_head(self, block: int, block_hash: str) -> None:
        """The block that its user has reached. Only a client with several nodes needs to know."""

    def attempt(self, batch: Sequence[Request], timeout_s: float = TIMEOUT_S) -> list[Any]:
        """One round trip. Each answer is a result or a `NodeError`."""
        self.round_trips, self._session.timeout_s = self.round_trips + 1, timeout_s
        provider: Any = self._provider
        try:
            replies = (
                provider.make_batch_request(batch) if len(batch) > 1 else provider.make_request(*batch[0])
            )
        except requests.HTTPError as error:
            return [self._http_error(error.response)] * len(batch)
        except requests.RequestException as error:  # its text holds the URL
            fault = Fault.TIMED_OUT if isinstance(error, requests.ReadTimeout) else Fault.NO_ANSWER
            return [NodeError(f"no answer ({type(error).__name__})", fault)] * len(batch)
        except (ValueError, TypeError, AttributeError, RecursionError):
            return [NodeError("its answer is not JSON-RPC", Fault.NO_ANSWER)] * len(batch)
        self._has_answered = True
        replies = replies if isinstance(replies, list) else [replies]
        if len(replies) == len(batch):
            return [
                self._checked(method, self._answer(reply))
                for (method, _), reply in zip(batch, replies, strict=True)
            ]
        answer = self._answer(replies[0]) if replies else None
        if not isinstance(answer, NodeError):
            answer = NodeError("it answered only part of a batch", Fault.TOO_LARGE)
        return [answer] * len(batch)

    @staticmethod
    def _checked(method: str, answer: Any) -> Any:
        if isinstance(answer, NodeError) or is_well_formed(method, answer):
            return answer
        return NodeError("its answer is malformed", Fault.NO_ANSWER)

    def _answer(self, reply: Any) -> Any:
        error = reply.get("error") if isinstance(reply, dict) else None
        if error is None and isinstance(reply, dict) and "result" in reply:
            return reply["result"]
        if error is None:
            return NodeError("its answer is not JSON-RPC", Fault.NO_ANSWER)
        details = error if isinstance(error, dict) else {"message": error}
        return NodeError(self.url.scrubbed(str(details.get("message"))), data=details.get("data"))

    def _http_error(self, response: Any) -> NodeError:
        status, retry_after = response.status_code, response.headers.get("Retry-After", "")
        if retry_after.isdecimal():
            self._asked_pause_s = min(int(retry_after), _LONGEST_PAUSE_S)
        self._has_answered |= status == 429 or status >= 500
        if status not in _FAULT_BY_STATUS:
            # Some nodes put their error in the body.
            with contextlib.suppress(ValueError, KeyError, TypeError):
                error = self._answer({"error": response.json()["error"] or "no reason"})
                if error.fault is not Fault.OTHER:
                    return error
        fault = _FAULT_BY_STATUS.get(status, Fault.NO_ANSWER if status >= 500 else Fault.OTHER)
        return NodeError(f"HTTP {status}", fault)

    def gather(self, batch: Sequence[Request], keep: Collection[Fault] = ()) -> list[Any]:
        """The answers of one replica. Errors of the kinds in `keep` are answers too; others are raised."""
        pauses = iter(BACKOFF_S if self._retries else ())
        while True:
            answers = self.attempt(batch)
            errors = [error for error in answers if isinstance(error, NodeError) and error.fault not in keep]
            if not errors:
                return answers
            error = next((error for error in errors if error.fault not in PASSING), errors[0])
            if not self._has_answered:  # probably a wrong URL, which should not take long to report
                if self.round_trips > 1 or error.fault not in PASSING:
                    raise NoNodeError(
                        f"No node answers at {self.url}: {error}. Check the URL, and that it runs."
                    )
                self.pause(BACKOFF_S[0])
                continue
            pause_s = next(pauses, None) if error.fault in PASSING else None
            if pause_s is None:
                method = batch[answers.index(error)][0]
                raise NodeError(f"The node at {self.url} failed {method}: {error}", error.fault)
            self.pause(pause_s)

    def ask(self, method: str, *parameters: Any) -> Any:
        return self.gather([(method, list(parameters))])[0]

    def gather_many(
        self, batch: Sequence[Request], keep: Collection[Fault] = (), size: int = MAX_BATCH
    ) -> list[Any]:
        """`gather` in parts of `size`, or less if the node wants that. They may meet several replicas."""
        answers: list[Any] = []
        while part := batch[len(answers) : len(answers) + size]:
            found = self.gather(part, [*keep, *TOO_MUCH] if len(part) > 1 else keep)
            if len(part) > 1 and any(map(is_too_much, found)):
                size = len(part) // 2
                self.pause(0)
            else:
                answers += found
        return answers


def is_too_much(answer: Any) -> bool:
    return isinstance(answer, NodeError) and answer.fault in TOO_MUCH


def number(answer: Any) -> int:
    """A quantity, in hex or plain."""
    try:
        return answer if type(answer) is int else int(answer, 16)
    except (TypeError, ValueError):
        raise NodeError(f"The node gave {answer!r:.40} where a number belongs.", Fault.OTHER) from None


def address_of(entity: int) -> str:
    return f"0x{entity % 2**160:040x}"
