"""The errors that kamigym raises on purpose."""

import contextlib
import difflib
import re
from collections.abc import Iterable, Iterator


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
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text[:300])


def flag_of(keyword: str) -> str:
    return f"--{keyword.replace('_', '-')}"


def unknown(what: str, given: object, choices: Iterable[object]) -> ConfigError:
    """The error for a value that is not among `choices`, with the nearest one if there is any."""
    given = "(hidden, since it may be a key)" if re.search("[0-9a-fA-F]{64}", str(given)) else given
    names = [str(choice) for choice in choices]
    nearest = difflib.get_close_matches(str(given), names, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return ConfigError(f"Unknown {what} {given!r}.{hint} Valid choices: {', '.join(names)}.")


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
