"""A game that is not Kamigotchi, and an agent that learns it. docs/games.md explains the parts.

kamigym run examples/other_world.toml --out runs/fishery
"""

import json
import random
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from kamigym import ConfigError
from kamigym.agents import Session
from kamigym.games import Answer, Currency, Game, Tool

HOUR_S = 3600
FISH_PENCE = 20


@dataclass(frozen=True)
class Takings:
    balance_pence: int
    earnings_pence: int
    costs_pence: int
    inference_pence: int


class Fishery(Game):
    """One boat and several fishing grounds. The seed decides how rich each is, and nothing tells."""

    currency = Currency(name="CROWN", unit="pence", size=100, usd=Decimal("0.05"))
    fingerprint = "fishery-1"
    tools = (
        Tool(
            "fish",
            "Sail to a ground and back. It takes two hours, and fuel.",
            {"ground": {"type": "integer"}},
        ),
        Tool("sell", "Sell the fish in the hold. What you keep while you sleep goes bad."),
    )

    def __init__(self, seed: int, grounds: int = 5, fuel_pence: int = 150, purse_pence: int = 3000) -> None:
        self._random = random.Random(seed)
        self._mean_catches = self._random.sample(range(4, 4 + 3 * grounds, 3), grounds)
        self._fuel_pence, self._purse_pence = fuel_pence, purse_pence
        self._time_s = self._hold = self._earnings = self._costs = self._inference = 0

    def now(self) -> int:
        return self._time_s

    def sleep_until(self, time: int) -> None:
        if time > self._time_s:
            self._time_s, self._hold = time, 0

    def statement(self) -> Takings:
        balance = self._purse_pence + self._earnings - self._costs - self._inference
        return Takings(balance, self._earnings, self._costs, self._inference)

    def bill(self, amount: int) -> None:
        self._inference += amount

    def instructions(self, session_rules: str) -> str:
        return f"You own a fishing boat. Your goal is to make your balance grow. {session_rules}"

    def status(self) -> str:
        grounds, balance = [*range(len(self._mean_catches))], self.statement().balance_pence
        return json.dumps({"grounds": grounds, "hold": self._hold, "balance_pence": balance})

    def call(self, name: str, arguments: dict[str, Any]) -> Answer:
        return self._fish(**arguments) if name == "fish" else self._sell()

    def _fish(self, ground: int) -> Answer:
        if ground >= len(self._mean_catches):
            raise ConfigError(f"There is no ground {ground}. get_status lists those that there are.")
        if self.statement().balance_pence < self._fuel_pence:
            return Answer("You cannot pay for the fuel.", ok=False)
        catch = max(round(self._random.gauss(self._mean_catches[ground], 3)), 0)
        self._hold += catch
        self._costs += self._fuel_pence
        self._time_s += 2 * HOUR_S
        return Answer(json.dumps({"catch": catch}))

    def _sell(self) -> Answer:
        pence, self._hold = FISH_PENCE * self._hold, 0
        self._earnings += pence
        return Answer(json.dumps({"sold_for_pence": pence}))


class Skipper:
    """Tries each ground a few times, and then keeps to the one whose catches in its log are the best."""

    TRIES = 4

    def run_session(self, session: Session) -> None:
        grounds = json.loads(session.call("get_status").text)["grounds"]
        log: list[list[int]] = [[] for _ in grounds]
        if "log.json" in session.workspace:
            log = json.loads(session.workspace.read("log.json"))
        if untried := [ground for ground in grounds if len(log[ground]) < self.TRIES]:
            ground = untried[session.number % len(untried)]
        else:
            ground = max(grounds, key=lambda each: sum(log[each]))
        if (trip := session.call("fish", ground=ground)).ok:
            log[ground] = [*log[ground], json.loads(trip.text)["catch"]][-self.TRIES :]
            session.workspace.write("log.json", json.dumps(log))
            session.call("sell")
        session.set_next_wake(minutes=600)
