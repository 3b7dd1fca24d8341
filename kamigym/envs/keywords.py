"""The keywords in a chain env's spec."""

from typing import Any


class Keywords(dict[str, Any]):
    """Gymnasium adds a call's keywords to a copy of this, and keeps it. The URL is hidden on its way in."""

    def update(self, given: Any) -> None:  # type: ignore[override]
        from kamigym.chain.urls import SecretUrl

        super().update(given)
        if self.get("rpc_url") is not None:
            self["rpc_url"] = SecretUrl(self["rpc_url"])
