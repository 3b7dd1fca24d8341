"""The table of docs/survey.md: each fact of the live game, beside its mean in some scenarios."""

import re
import statistics
from pathlib import Path

from common import new_parser

from kamigym.bench.survey.live import LiveFact, live_facts
from kamigym.bench.survey.simulated import survey_scenario

PAGE = Path(__file__).parent.parent / "docs" / "survey.md"
SEEDS, DAYS = range(1000, 1010), 7


def spelled(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def cell(name: str, fact: LiveFact, surveys: list[dict[str, float]]) -> str:
    values = [facts[name] for facts in surveys if name in facts]
    if not values:
        return "-"
    mean = statistics.fmean(values)
    return f"**{spelled(mean)}**" if fact.admits(mean) else spelled(mean)


def table(columns: dict[str, list[dict[str, float]]]) -> str:
    rows = [["fact", "live (range)", *(f"`{scenario}`" for scenario in columns), "source"]]
    rows.append(["---"] * len(rows[0]))
    for name, fact in live_facts().items():
        ends = f" ({spelled(fact.low)} to {spelled(fact.high)})"
        live = f"{spelled(fact.value)}{ends}{'' if fact.solid else ' †'}"
        rows.append([f"`{name}`", live, *(cell(name, fact, each) for each in columns.values()), fact.source])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


if __name__ == "__main__":
    parser = new_parser(__doc__)
    parser.add_argument("--scenarios", nargs="+", default=["yominet", "district"], help="names or files")
    parser.add_argument("--write", action="store_true", help="put the table into the page, unless --quick")
    options = parser.parse_args()
    seeds, days = (SEEDS[:1], 0.1) if options.quick else (SEEDS, DAYS)
    columns = {
        name: [survey_scenario(name, days, seed).facts for seed in seeds] for name in options.scenarios
    }
    print(text := table(columns))
    solid = {name: fact for name, fact in live_facts().items() if fact.solid}
    for scenario, surveys in columns.items():
        counts = [sum(solid[name].admits(facts[name]) for name in facts.keys() & solid) for facts in surveys]
        print(f"{scenario}: by seed, {min(counts)} to {max(counts)} of {len(solid)} solid facts are inside")
    if options.write and not options.quick:
        PAGE.write_text(re.sub(r"(?m)(^\|.*\n)+", lambda _: text, PAGE.read_text("utf-8"), count=1), "utf-8")
