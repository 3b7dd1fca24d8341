"""The errors that kamigym raises on purpose."""

import contextlib
import difflib
import re
import reprlib
from collections.abc import Iterable, Iterator

_LONGEST_TEXT, _SHOWN_CHARS = 300, 60
_HIDDEN = "(hidden, since it may be a key)"
_SECRETS = re.compile(
    r"""(?<=://)[^\s"']+  # a URL, after its scheme
    | [a-z0-9]{24,} | \bsk-[\w-]+  # a wallet's key, or a provider's
    | (?:[a-z]{3,8}[ ]){11,}[a-z]{3,8}  # a seed phrase""",
    re.IGNORECASE | re.VERBOSE,
)
_NAMED_SECRET = re.compile(r"((?:key|secret|password|token)\W{0,3}[=:]\s*)(.*)", re.IGNORECASE)


class KamiError(Exception):
    """Base of every error that kamigym raises on purpose."""


class ConfigError(KamiError, ValueError):
    """A keyword, action or file is not acceptable. The message names it and the remedy."""


class ChainError(KamiError):
    """A node cannot be reached, or cannot do what was asked of it."""


class ResetDisabledError(KamiError):
    """A live world has one life, so it cannot be reset once it is attached."""


def printable(text: str) -> str:
    """Text from a chain, cut short and with its control characters spelled out."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text[:_LONGEST_TEXT])


def masked(text: str) -> str:
    """With a star for each character of whatever may be a secret in the wrong place."""
    return _SECRETS.sub(lambda secret: "*" * len(secret[0]), text)


def quoted(value: object) -> str:
    """A wrong value, for an error: short, and hidden if it may hold a secret."""
    wide = reprlib.Repr()
    wide.maxstring = wide.maxother = _LONGEST_TEXT  # so that a secret is not cut beyond recognition
    return reprlib.repr(value)[:60] if masked(wide.repr(value)) == wide.repr(value) else _HIDDEN


def shown_line(text: str, line: int, column: int) -> str:
    """The place of a syntax error, with invisible characters spelled out and any secret hidden."""
    whole = text.split("\n", line)[line - 1]
    skipped = max(0, column - _LONGEST_TEXT)  # a stored file may be one line of megabytes
    near = masked(whole[skipped : column + _LONGEST_TEXT])
    near = _NAMED_SECRET.sub(lambda found: found[1] + "*" * len(found[2]), near)
    start, end = max(0, column - skipped - _SHOWN_CHARS), column - skipped + _SHOWN_CHARS
    part = "..." * (start > 0) + near[start:end] + "..." * (end < len(near))
    return printable(re.sub(r"\*{4,}", "***", part))


def flag_of(keyword: str) -> str:
    return f"--{keyword.replace('_', '-')}"


def unknown(what: str, given: object, choices: Iterable[object]) -> ConfigError:
    """The error for a value that is not among `choices`, with the nearest one if there is any."""
    names = [str(choice) for choice in choices]
    nearest = difflib.get_close_matches(str(given), names, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    shown = repr(given) if masked(repr(given)) == repr(given) else _HIDDEN
    return ConfigError(f"Unknown {what} {shown}.{hint} Valid choices: {', '.join(names)}.")


@contextlib.contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import of an optional dependency into the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        from kamigym.installation import install_command  # its imports would slow every start

        raise ConfigError(
            f"This needs {error.name}, from the extra kamigym[{extra}]. Install its packages with:\n"
            f"  {install_command(extra)}"
        ) from None
