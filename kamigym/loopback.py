"""Telling this machine's own addresses, which are never reached through a proxy."""

import re


def is_loopback(host: str) -> bool:
    return host in ("localhost", "::1") or bool(re.fullmatch(r"127(\.\d+){3}", host))
