"""RPC URLs, which often hold an API key and so must never be shown whole."""

import logging
import multiprocessing.context
import re
import weakref
from typing import Any, Self
from urllib.parse import unquote, urlsplit

from kamigym.errors import ConfigError
from kamigym.loopback import is_loopback

_HIDDEN = "***"
_SHORTEST_SECRET = 6
_in_use: "weakref.WeakValueDictionary[int, SecretUrl]" = weakref.WeakValueDictionary()


class SecretUrl(str):
    """As text, a repr, JSON or a pickle, it is only the scheme, the domain and the port."""

    reveal: Any
    """Call it for the whole URL."""
    is_local: bool
    _secrets: Any

    def __new__(cls, url: Any) -> Self:
        if isinstance(url, cls):
            return url
        whole = url.strip() if isinstance(url, str) else ""
        try:
            parts = urlsplit(whole)
            host, port = parts.hostname or "", parts.port
        except ValueError:
            host = ""
        if not host or parts.scheme not in ("http", "https") or re.search(r"[\s\0-\x1f]", whole):
            raise ConfigError("The RPC URL must look like http://127.0.0.1:8545 or https://host/path.")
        if _HIDDEN in whole:
            raise ConfigError(
                "This RPC URL has had its secret parts hidden. Give the whole URL again, "
                "as in gym.make(spec, rpc_url=...)."
            )
        is_number = re.fullmatch(r"[\d.]+|.*:.*", host)
        subdomains = [] if is_number else host.split(".")[:-2]  # some providers put the key there
        domain = f"[{host}]" if ":" in host else ".".join(host.split(".")[len(subdomains) :])
        shown = f"{parts.scheme}://{f'{_HIDDEN}.' * bool(subdomains)}{domain}{f':{port}' * bool(port)}"
        rest = f"{parts.username or ''}/{parts.password or ''}/{parts.path}/{parts.query}/{parts.fragment}"
        self = super().__new__(cls, shown + f"/{_HIDDEN}" * bool(rest.strip("/")))
        words = {*re.split("[/&=]", rest), *re.split("[/&=]", unquote(rest)), *subdomains}
        secrets = sorted((word for word in words if len(word) >= _SHORTEST_SECRET), key=len, reverse=True)
        # In closures, so that a dump of attributes shows nothing either.
        self.reveal, self._secrets = (lambda: whole), (lambda: secrets)
        self.is_local = is_loopback(host)
        _in_use[id(self)] = self
        return self

    def __deepcopy__(self, _: Any) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        if multiprocessing.context.get_spawning_popen():  # on its way to a worker, not to a file
            return type(self), (self.reveal(),)
        return str, (str.__str__(self),)

    def scrubbed(self, text: str) -> str:
        """`text` without any secret part of this URL."""
        for secret in self._secrets():
            text = re.sub(re.escape(secret), _HIDDEN, text, flags=re.IGNORECASE)
        return text


def secret_urls(given: Any) -> SecretUrl | list[SecretUrl] | None:
    """One stays one, and so does a list of one."""
    if not isinstance(given, list | tuple) or not given:
        return None if given is None else SecretUrl(given)
    return [*map(SecretUrl, given)] if len(given) > 1 else SecretUrl(given[0])


def _scrub_record(record: logging.LogRecord) -> bool:
    text = record.getMessage()
    for url in list(_in_use.values()):
        text = url.scrubbed(text)
    record.msg, record.args = text, None
    return True


for _name in ("urllib3.connectionpool", "urllib3.connection"):  # they log the path of a request
    logging.getLogger(_name).addFilter(_scrub_record)
