"""The keywords that only a chain's envs take."""

from typing import Any

TARGET = "rpc_url", "world", "account"
CHAIN_KEYWORDS: dict[str, tuple[str, ...]] = {
    "sim": (),
    "fork": (*TARGET, "block"),
    "live": (*TARGET, "network", "keystore", "journal", "dry_run", "limits", "allow"),
}
"""By backend."""


class Keywords(dict[str, Any]):
    """Gymnasium adds a call's keywords to a copy of this, and keeps it. The URL is hidden on its way in."""

    def update(self, given: Any) -> None:  # type: ignore[override]
        from kamigym.chain.rpc.urls import SecretUrl

        super().update(given)
        if self.get("rpc_url") is not None:
            self["rpc_url"] = SecretUrl(self["rpc_url"])
