"""An agent's lead over `scripted` on the v1 spaces, in `district` and in worlds that differ from it."""

from common import new_parser

import kamigym

DISTRICT = kamigym.Scenario.load("district")
WORLDS = {
    "district": (DISTRICT, 200),
    "with 47 kamis": (DISTRICT.replace(party={"kamis": 47}), 50),
    "with food at list price": (
        DISTRICT.replace(market={"shop_prices": dict.fromkeys(DISTRICT.market.shop_prices, 1.0)}),
        100,
    ),
    "with ten times the price of a decision": (
        DISTRICT.replace(money={"inference_eth_per_step": 10 * DISTRICT.money.inference_eth_per_step}),
        100,
    ),
    "with eight kamis of level 1, and MUSU at ten times its price": (
        DISTRICT.replace(party={"kamis": 8, "level": 1}, pool={"musu": DISTRICT.pool.musu // 10}),
        100,
    ),
    "yominet": ("yominet", 20),
    "default": ("default", 100),
}

if __name__ == "__main__":
    parser = new_parser(__doc__)
    parser.add_argument("--agent", default="pretrained-v1")
    flags = parser.parse_args()
    print("| world | seeds | `scripted` | the agent | its lead |   (a week's profit in milli-ETH)")
    for name, (scenario, episodes) in WORLDS.items():
        keywords = {"spaces": "v1", "scenario": scenario, "horizon_days": 0.05 if flags.quick else 7}
        theirs, ours = (
            kamigym.evaluate(agent, 2 if flags.quick else episodes, **keywords)
            for agent in ("scripted", flags.agent)
        )
        lead, interval = (100 * wei / max(abs(theirs.mean_profit_wei), 1) for wei in ours.lead_over(theirs))
        profits = " | ".join(f"{each.mean_profit_wei / 1e15:.2f}" for each in (theirs, ours))
        print(f"| {name} | {len(ours.seeds)} | {profits} | {lead:+.0f}% ± {interval:.0f}% |", flush=True)
