"""An agent's lead over the better of the two tunings of `scripted`, in `district` and in other worlds."""

from common import new_parser

import kamigym

DISTRICT = kamigym.Scenario.load("district")
LIST_PRICES = dict.fromkeys(DISTRICT.market.shop_prices, 1.0)
DEAR_DECISIONS = {"inference_eth_per_step": 10 * DISTRICT.money.inference_eth_per_step}
NOVICES = DISTRICT.replace(party={"kamis": 8, "level": 1}, pool={"musu": DISTRICT.pool.musu // 10})
WORLDS = {
    "`district`": (DISTRICT, 200),
    "with 47 kamis": (DISTRICT.replace(party={"kamis": 47}), 30),
    "with food at list price": (DISTRICT.replace(market={"shop_prices": LIST_PRICES}), 50),
    "with ten times the price of a decision": (DISTRICT.replace(money=DEAR_DECISIONS), 50),
    "with eight kamis of level 1, and MUSU at ten times its price": (NOVICES, 50),
    "`yominet`": ("yominet", 12),
    "`default`": ("default", 50),
}

if __name__ == "__main__":
    parser = new_parser(__doc__)
    parser.add_argument("--agent", default="pretrained-v1")
    flags = parser.parse_args()
    agents = "scripted", "kamigym.agents.scripted:FOR_DISTRICT", flags.agent
    print("A week's profit in milli-ETH\n| world | seeds | scripted | FOR_DISTRICT | the agent | its lead |")
    for name, (scenario, episodes) in WORLDS.items():
        keywords = {"spaces": "v1", "scenario": scenario, "horizon_days": 0.05 if flags.quick else 7}
        *theirs, ours = (
            kamigym.evaluate(each, 2 if flags.quick else episodes, **keywords) for each in agents
        )
        best = max(theirs, key=lambda each: each.mean_profit_wei)
        lead, interval = (100 * wei / max(abs(best.mean_profit_wei), 1) for wei in ours.lead_over(best))
        profits = " | ".join(f"{each.mean_profit_wei / 1e15:.2f}" for each in (*theirs, ours))
        print(f"| {name} | {len(ours.seeds)} | {profits} | {lead:+.1f}% ± {interval:.1f}% |", flush=True)
