"""Which figures a game's report has, and what it calls them."""

from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Wording:
    unit: str
    """That of the statement's amounts. The page shows them in `shown_unit`, which is `shown_size` of it."""
    shown_unit: str
    shown_size: float
    terms: tuple[str, ...]
    """The amounts in the CSV files. The next four name some of them."""
    costs: tuple[str, ...]
    gain: str
    drawn: tuple[str, ...]
    drawn_if_any: tuple[str, ...] = ()
    counts: dict[str, str] = field(default_factory=dict)
    """The statement's other figures, each with the title of its chart."""
    milestones: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Each is the first success of any of its tools."""
    possessions: tuple[str, ...] = ()
    has_transactions: bool = False
    setting: str
    pins: dict[str, str]
    balance_note: str
    result_note: str = ""
    milestones_note: str = ""
    credit: str = "Made by kamigym."
