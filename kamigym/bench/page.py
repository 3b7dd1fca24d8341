"""A run as one HTML page, which needs no other file and runs no script."""

import statistics
from collections.abc import Iterable, Iterator
from importlib import resources
from typing import Any
from xml.etree.ElementTree import Element, tostring

import numpy as np

from kamigym.bench.charts import Line, chart, stroke, tag
from kamigym.bench.folder import Run
from kamigym.bench.results import MILESTONES, Interval, Outcome, interval
from kamigym.evaluation.episodes import ci95

MILLI_ETH = 1e15
_POINTS = 141
_WORLDS = {"sim": "in the simulator", "fork": "on a fork", "live": "on a live chain"}
_STYLE = resources.files(__package__).joinpath("page.css").read_text(encoding="utf-8")
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_TITLES = {
    "balance": "Balance",
    "profit": "Profit and loss",
    "realised_earnings": "Realised earnings",
    "marked_earnings": "Marked earnings",
    "gas": "Gas",
    "inference": "Inference",
}
_TERMS_NOTE = (
    "Balance = seed + earnings - gas - inference - rent + transfers. Rent and transfers are drawn if there "
    "were any. A life that has ended keeps its last value. Bands need three seeds."
)
_LEARNING_NOTE = (
    "A falling cost suggests learning, and under 1 an arm pays its way; a stretch that earned nothing has no "
    "point. The bend is the marked profit a day in the second half of a life, less that in the first; an "
    "early one-off cost, such as a first kami, also raises it. With one seed its interval is over stretches "
    "of that life."
)
_MILESTONES_NOTE = (
    "Median game hours until the first time, and how many lives got there. "
    "Accounts start funded and registered."
)
_CREDIT = (
    "Made by kamigym, which is affiliated with neither KamiBench nor Asphodel Studios. "
    "A chain cannot confirm inference."
)


def offline_notice(outcomes: list[Outcome]) -> str:
    stand_ins = dict.fromkeys(
        f"{each.player} at ${each.usd_per_session} a session" for each in outcomes if each.arm.is_offline
    )
    return (
        "Offline: no model was configured, so scripted agents stand in, "
        f"at a stated inference price: {'; '.join(stand_ins)}. "
        "They read no prompt or reference. These results say nothing about any language model."
    ) * bool(stand_ins)


def with_spread(value: Interval, unit: float = MILLI_ETH, digits: int = 3) -> str:
    mean, spread = value
    return f"{round(mean / unit, digits) + 0:.{digits}f}" + (
        "" if spread is None else f"\N{NO-BREAK SPACE}±\N{NO-BREAK SPACE}{spread / unit:.{digits}f}"
    )


def _table(rows: Iterable[dict[str, Any]]) -> Element:
    rows = list(rows)
    head = tag("tr", *(tag("th", name) for name in (rows[0] if rows else ())))
    body = (tag("tr", *(tag("td", str(cell)) for cell in row.values())) for row in rows)
    return tag("div", tag("table", head, *body), class_="scroll")


def _over_time(outcomes: list[Outcome], term: str, title: str, unit: float = MILLI_ETH) -> Element:
    days, lines = np.linspace(0, max(story.days for each in outcomes for story in each.stories), _POINTS), []
    for style, outcome in enumerate(outcomes):
        curves = np.array([story.curve(term, days) for story in outcome.stories]) / unit
        spreads = np.array([ci95(column) for column in curves.T.tolist()]) if len(curves) > 2 else None
        lines.append(Line(style, days, curves.mean(axis=0), spreads))
    return chart(title, "game days", "milli-ETH" if unit == MILLI_ETH else term, lines)


def _survival(style: int, outcome: Outcome) -> Line:
    """Kaplan and Meier's: a life that ends otherwise than by death counts only for as long as it ran."""
    stories = sorted(outcome.stories, key=lambda story: (story.days, story.ending != "death"))
    days = [0.0]
    shares = [100.0]
    for ended, story in enumerate(stories):
        days += [story.days] * 2
        shares += [shares[-1], shares[-1] * (1 - (story.ending == "death") / (len(stories) - ended))]
    return Line(style, days, shares)


def _legend(outcomes: list[Outcome]) -> Element:
    def sample(style: int) -> Element:
        return tag("svg", tag("polyline", points="0,5 34,5", **stroke(style)), width=40, height=10)

    return tag(
        "ul", *(tag("li", sample(style), tag("span", each.arm.name)) for style, each in enumerate(outcomes))
    )


def _money(outcome: Outcome) -> dict[str, Any]:
    terms = ("profit", "realised_earnings", "marked_earnings", "gas", "inference")
    player = (
        outcome.arm.model.name
        if outcome.arm.model
        else outcome.player + " (stand-in)" * outcome.arm.is_offline
    )
    return {
        "arm": outcome.arm.name,
        "played by": player,
        "inference is": outcome.metering,
        **{term.replace("_", " "): with_spread(outcome.final(term), digits=2) for term in terms},
        "died": f"{sum(story.ending == 'death' for story in outcome.stories)} of {len(outcome.stories)}",
    }


def _conduct(outcome: Outcome) -> dict[str, Any]:
    summary, lives = outcome.summary(), len(outcome.stories)
    return {
        "arm": outcome.arm.name,
        "quests": with_spread(outcome.final("quests"), 1, 1),
        "sessions": f"{summary['sessions']:,.0f}",
        "inference, USD": f"{summary['inference_usd']:.2f}",
        "USD a quest": f"{summary['inference_usd'] / summary['quests']:.2f}" if summary["quests"] else "-",
        "transactions": f"{(outcome.total('success') + outcome.total('reverted')) / lives:,.0f}",
        "revert rate": "-" if summary["revert_rate"] is None else f"{summary['revert_rate']:.1%}",
        "refused before sending": f"{outcome.total('rejected') / lives:,.1f}",
    }


def _milestones(outcome: Outcome) -> dict[str, Any]:
    reached = {
        name: [story.milestones[name] for story in outcome.stories if name in story.milestones]
        for name in MILESTONES
    }
    cells = {
        name: f"{statistics.median(hours):.1f} ({len(hours)})" if hours else "-"
        for name, hours in reached.items()
    }
    return {"arm": outcome.arm.name} | cells


def _bend(outcome: Outcome) -> dict[str, Any]:
    mean, spread = outcome.bend()
    verdict = (
        "no clear bend" if spread is None or abs(mean) <= spread else "bends up" if mean > 0 else "bends down"
    )
    days = with_spread(interval([story.days for story in outcome.stories]), 1, 1)
    return {
        "arm": outcome.arm.name,
        "days lived": days,
        "bend, milli-ETH a day": with_spread((mean, spread), digits=4),
        "verdict": verdict,
    }


def _charts(outcomes: list[Outcome], *charts: Element) -> list[Element]:
    return [_legend(outcomes), tag("div", *charts, class_="charts")]


def _terms(outcomes: list[Outcome]) -> list[Element]:
    rare = {term: term.title() for term in ("rent", "transfers") if any(x.final(term)[0] for x in outcomes)}
    return _charts(outcomes, *(_over_time(outcomes, *each) for each in (_TITLES | rare).items()))


def _learning(outcomes: list[Outcome]) -> list[Element]:
    costs = [
        Line(style, *zip(*pairs, strict=True))
        for style, each in enumerate(outcomes)
        if (pairs := each.unit_costs())
    ]
    alive = chart("Survival", "game days", "alive, %", [_survival(*each) for each in enumerate(outcomes)])
    unit_costs = chart("Cost per unit earned", "experience: sessions so far", "cost / marked earnings", costs)
    return [*_charts(outcomes, alive, unit_costs), _table(map(_bend, outcomes))]


def _lives(outcomes: list[Outcome]) -> Element:
    shown = ("arm", "seed", "ending", "days", "sessions", "quests", "kamis")
    rows = (story.row() | {"days": f"{story.days:.1f}"} for each in outcomes for story in each.stories)
    table = _table({name: row[name] for name in shown} for row in rows)
    return tag("details", tag("summary", "Each life"), table)


def _sections(outcomes: list[Outcome], valuation: str) -> Iterator[tuple[str, str, list[Element]]]:
    """Each has a title, a note and its parts."""
    conduct = [_table(map(_conduct, outcomes))]
    if any(each.final("quests")[0] for each in outcomes):
        conduct += _charts(outcomes, _over_time(outcomes, "quests", "Quests completed", 1))
    yield "Result", f"In milli-ETH. Profit uses {valuation} earnings.", [_table(map(_money, outcomes))]
    yield "The balance and its terms", _TERMS_NOTE, _terms(outcomes)
    yield "Survival and learning", _LEARNING_NOTE, _learning(outcomes)
    yield "Quests and conduct", "Means for one life.", conduct
    yield "Milestones", _MILESTONES_NOTE, [_table(map(_milestones, outcomes))]
    yield "Lives", "", [_lives(outcomes)]


def _pins(run: Run, outcomes: list[Outcome]) -> Element:
    pins = run.description.pins
    commit = (pins.manifest_commit or "not in git") + ", with uncommitted edits" * pins.manifest_is_edited
    rulesets = {str(story.start.get("ruleset")) for each in outcomes for story in each.stories}
    facts = {
        "kamigym": pins.kamigym,
        "ruleset": ", ".join(sorted(rulesets)) or pins.ruleset,
        "manifest": pins.manifest_sha256,
        "its commit": commit,
        **{f"tools of {name}": digest for name, digest in pins.tools_sha256.items()},
        "USD an ETH": str(run.manifest.eth_usd),
    }
    for each in outcomes:
        for model in run.manifest.terms_of(each.arm).models.values():
            facts[f"{model.name}, USD a million tokens"] = ", ".join(
                f"{key} {price}" for key, price in model.prices or () if price is not None
            )
    return _table({"pinned": name, "value": value} for name, value in facts.items())


def _body(run: Run, outcomes: list[Outcome]) -> Element:
    manifest, played = run.manifest, [outcome for outcome in outcomes if outcome.stories]
    planned = len(manifest.arms) * len(manifest.seeds)
    ended = sum(story.ending != "unfinished" for outcome in played for story in outcome.stories)
    warnings = [
        offline_notice(outcomes),
        f"Unfinished: {ended} of {planned} lives have ended." * (ended < planned),
    ]
    setting = (
        f"{manifest.days:g} game days {_WORLDS[manifest.backend]}, with the objective {manifest.objective}. "
        f"Arms play {'in one shared world' if manifest.shared_world else 'apart'}. "
        f"Seeds: {len(manifest.seeds)}. Figures are means over seeds, with 95% intervals."
    )
    body = [
        tag("h1", manifest.name),
        tag("p", setting),
        *(tag("p", text, class_="warning") for text in warnings if text),
        tag("p", manifest.notes, class_="note"),
    ]
    for title, note, parts in _sections(played, manifest.valuation) if played else ():
        body += [tag("h2", title), tag("p", note, class_="note"), *parts]
    return tag("body", *body, tag("h2", "Pins"), _pins(run, played), tag("p", tag("small", _CREDIT)))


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
