"""A run as one HTML page, which needs no other file and runs no script."""

import statistics
from collections.abc import Iterable, Iterator
from decimal import Decimal
from importlib import resources
from typing import Any
from xml.etree.ElementTree import Element, tostring

import numpy as np

from kamigym.bench.charts import Line, chart, stroke, tag
from kamigym.bench.folder import Run
from kamigym.bench.results import Interval, Outcome, interval
from kamigym.bench.wording import Wording
from kamigym.meter.inference import PriceTier

_POINTS = 141
_STYLE = resources.files(__package__).joinpath("page.css").read_text(encoding="utf-8")
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_BALANCE_NOTE = "A life that has ended keeps its last value. Bands need three seeds."
_LEARNING_NOTE = (
    "Under a cost of 1 an arm pays its way; a stretch that earned nothing has no point. An arm's control is "
    "the same arm with memory = false. An arm learns if its gain in profit over that, seed by seed, is clear "
    "of 0 and at least 5% of the control's earnings or costs. The test needs two finished seeds."
)
_MILESTONES_NOTE = "Median game hours until the first time, and how many lives got there."


def offline_notice(outcomes: list[Outcome]) -> str:
    stand_ins = dict.fromkeys(
        f"{each.player} at ${each.usd_per_session} a session" for each in outcomes if each.arm.is_offline
    )
    return (
        "Offline: no model was configured, so scripted agents stand in, "
        f"at a stated inference price: {'; '.join(stand_ins)}. "
        "They read no prompt or reference. These results say nothing about any language model."
    ) * bool(stand_ins)


def unfinished_notice(run: Run, outcomes: list[Outcome]) -> str:
    planned = len(run.manifest.arms) * len(run.manifest.seeds)
    ended = sum(bool(life.end) for outcome in outcomes for life in outcome.lives)
    return f"Unfinished: {ended} of {planned} lives have ended." * (ended < planned)


def with_spread(value: Interval, unit: float = 1, digits: int = 1) -> str:
    mean, spread = value
    return f"{round(mean / unit, digits) + 0:.{digits}f}" + (
        "" if spread is None else f"\N{NO-BREAK SPACE}±\N{NO-BREAK SPACE}{spread / unit:.{digits}f}"
    )


def _in_words(term: str) -> str:
    return term.replace("_", " ")


def _table(rows: Iterable[dict[str, Any]]) -> Element:
    rows = list(rows)
    head = tag("tr", *(tag("th", name) for name in (rows[0] if rows else ())))
    body = (tag("tr", *(tag("td", str(cell)) for cell in row.values())) for row in rows)
    return tag("div", tag("table", head, *body), class_="scroll")


def _over_time(outcomes: list[Outcome], term: str) -> Element:
    wording = outcomes[0].wording
    title = ({"profit": "Profit and loss"} | wording.counts).get(term, _in_words(term).capitalize())
    unit, label = (1, term) if term in wording.counts else (wording.shown_size, wording.shown_unit)
    days, lines = np.linspace(0, max(life.days for each in outcomes for life in each.lives), _POINTS), []
    for style, outcome in enumerate(outcomes):
        means, spreads = outcome.mean_curve(term, days)
        lines.append(Line(style, days, means / unit, None if spreads is None else spreads / unit))
    return chart(title, "game days", label, lines)


def _survival(style: int, outcome: Outcome) -> Line:
    """Kaplan and Meier's: a life that ends otherwise than by death counts only for as long as it ran."""
    lives = sorted(outcome.lives, key=lambda life: (life.days, life.end_reason != "death"))
    days = [0.0]
    shares = [100.0]
    for ended, life in enumerate(lives):
        days += [life.days] * 2
        shares += [shares[-1], shares[-1] * (1 - (life.end_reason == "death") / (len(lives) - ended))]
    return Line(style, days, shares)


def _legend(outcomes: list[Outcome]) -> Element:
    def sample(style: int) -> Element:
        return tag("svg", tag("polyline", points="0,5 34,5", **stroke(style)), width=40, height=10)

    return tag(
        "ul", *(tag("li", sample(style), tag("span", each.arm.name)) for style, each in enumerate(outcomes))
    )


def _money(outcome: Outcome) -> dict[str, Any]:
    arm, wording = outcome.arm, outcome.wording
    player = arm.model.name if arm.model else outcome.player + " (stand-in)" * arm.is_offline
    return {
        "arm": outcome.arm.name,
        "played by": player,
        "inference is": outcome.metering,
        **{
            _in_words(term): with_spread(outcome.final(term), wording.shown_size, 2) for term in wording.drawn
        },
        "died": outcome.deaths,
    }


def _conduct(outcome: Outcome) -> dict[str, Any]:
    summary, size, counts = outcome.summary(), len(outcome.lives), outcome.wording.counts
    usd = summary["inference_usd"]
    row = {
        "arm": outcome.arm.name,
        **{name: with_spread(outcome.final(name)) for name in counts},
        "sessions": f"{summary['sessions']:,.0f}",
        "inference, USD": f"{usd:.2f}",
    }
    for name in counts:
        row[f"USD a {name.removesuffix('s')}"] = f"{usd / summary[name]:.2f}" if summary[name] else "-"
    if not outcome.wording.has_transactions:
        return row | {"tool calls": f"{outcome.total('tool_call') / size:,.0f}"}
    return row | {
        "transactions": f"{(outcome.total('success') + outcome.total('reverted')) / size:,.0f}",
        "revert rate": "-" if summary["revert_rate"] is None else f"{summary['revert_rate']:.1%}",
        "refused before sending": f"{outcome.total('rejected') / size:,.1f}",
    }


def _milestones(outcome: Outcome) -> dict[str, Any]:
    row = {"arm": outcome.arm.name}
    for name in outcome.wording.milestones:
        hours = [life.milestones[name] for life in outcome.lives if name in life.milestones]
        row[name] = f"{statistics.median(hours):.1f} ({len(hours)})" if hours else "-"
    return row


def verdict(outcome: Outcome) -> str:
    if (gain := outcome.gain()) is None or gain.ci95 is None:
        return "not tested"
    return "learns" if gain.is_clear else "no clear gain"


def _test_of_learning(outcome: Outcome) -> dict[str, Any]:
    wording, gain = outcome.wording, outcome.gain()
    return {
        "arm": outcome.arm.name,
        "days lived": with_spread(interval([life.days for life in outcome.lives])),
        "its control": outcome.control.arm.name if outcome.control else "none",
        f"gain, {wording.shown_unit}": with_spread(gain[:2], wording.shown_size, 2) if gain else "-",
        "least effect": f"{gain.least / wording.shown_size:.2f}" if gain else "-",
        "verdict": verdict(outcome),
    }


def _charts(outcomes: list[Outcome], *charts: Element) -> list[Element]:
    return [_legend(outcomes), tag("div", *charts, class_="charts")]


def _charts_of(outcomes: list[Outcome], terms: Iterable[str], if_any: Iterable[str]) -> list[Element]:
    terms = [*terms, *(term for term in if_any if any(each.final(term)[0] for each in outcomes))]
    return _charts(outcomes, *(_over_time(outcomes, term) for term in terms)) if terms else []


def _learning(outcomes: list[Outcome]) -> list[Element]:
    costs = [
        Line(style, *zip(*pairs, strict=True))
        for style, each in enumerate(outcomes)
        if (pairs := each.unit_costs())
    ]
    alive = chart("Survival", "game days", "alive, %", [_survival(*each) for each in enumerate(outcomes)])
    ratio = f"cost / {_in_words(outcomes[0].wording.gain)}"
    unit_costs = chart("Cost per unit earned", "experience: sessions so far", ratio, costs)
    return [*_charts(outcomes, alive, unit_costs), _table(map(_test_of_learning, outcomes))]


def _lives(outcomes: list[Outcome], wording: Wording) -> Element:
    shown = ("arm", "seed", "ending", "days", "sessions", *wording.counts, *wording.possessions)
    rows = (life.row() | {"days": f"{life.days:.1f}"} for each in outcomes for life in each.lives)
    table = _table({name: row[name] for name in shown} for row in rows)
    return tag("details", tag("summary", "Each life"), table)


def _sections(outcomes: list[Outcome], wording: Wording) -> Iterator[tuple[str, str, list[Element]]]:
    """Each has a title, a note and its parts."""
    yield "Result", f"In {wording.shown_unit}. {wording.result_note}", [_table(map(_money, outcomes))]
    balance = _charts_of(outcomes, ("balance", *wording.drawn), wording.drawn_if_any)
    yield "The balance and its terms", f"{wording.balance_note} {_BALANCE_NOTE}", balance
    yield "Survival and learning", _LEARNING_NOTE, _learning(outcomes)
    conduct = [_table(map(_conduct, outcomes)), *_charts_of(outcomes, (), wording.counts)]
    yield " and ".join([*wording.counts, "conduct"]).capitalize(), "Means for one life.", conduct
    if wording.milestones:
        note = f"{_MILESTONES_NOTE} {wording.milestones_note}"
        yield "Milestones", note, [_table(map(_milestones, outcomes))]
    yield "Lives", "", [_lives(outcomes, wording)]


def _pins(run: Run, outcomes: list[Outcome]) -> Element:
    pins = run.description.pins
    commit = (pins.manifest_commit or "not in git") + ", with uncommitted edits" * pins.manifest_is_edited
    rulesets = {str(life.start.get("ruleset")) for each in outcomes for life in each.lives}
    facts = {
        "kamigym": pins.kamigym,
        "ruleset": ", ".join(sorted(rulesets)) or pins.ruleset,
        "manifest": pins.manifest_sha256,
        "its commit": commit,
        **{f"tools of {name}": digest for name, digest in pins.tools_sha256.items()},
        **run.wording.pins,
    }
    for each in outcomes:
        for model in run.manifest.config_of(each.arm).models.values():
            for prices in (model.prices, *(model.prices.tiers or ())) if model.prices else ():
                above = f" above {prices.above_tokens:,} in" if isinstance(prices, PriceTier) else ""
                facts[f"{model.name}, USD a million tokens{above}"] = ", ".join(
                    f"{key} {price}" for key, price in prices if isinstance(price, Decimal)
                )
    return _table({"pinned": name, "value": value} for name, value in facts.items())


def _body(run: Run, outcomes: list[Outcome]) -> Element:
    manifest, played = run.manifest, [outcome for outcome in outcomes if outcome.lives]
    wording, warnings = outcomes[0].wording, [offline_notice(outcomes), unfinished_notice(run, outcomes)]
    setting = (
        f"{manifest.days:g} game days {wording.setting}. "
        f"Arms play {'in one shared world' if manifest.shared_world else 'apart'}. "
        f"Seeds: {len(manifest.seeds)}. Figures are means over seeds, with 95% intervals."
    )
    body = [
        tag("h1", manifest.name),
        tag("p", setting),
        *(tag("p", text, class_="warning") for text in warnings if text),
        tag("p", manifest.notes, class_="note"),
    ]
    for title, note, parts in _sections(played, wording) if played else ():
        body += [tag("h2", title), tag("p", note, class_="note"), *parts]
    return tag("body", *body, tag("h2", "Pins"), _pins(run, played), tag("p", tag("small", wording.credit)))


def page(run: Run, outcomes: list[Outcome]) -> str:
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name_="viewport", content="width=device-width, initial-scale=1"),
        tag("title", run.manifest.name),
        tag("style", _STYLE),
    )
    html = tag("html", head, _body(run, outcomes), lang="en")
    return f"<!doctype html>\n{tostring(html, 'unicode', method='html')}\n"
