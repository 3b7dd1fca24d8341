"""Whether an account is ready to play on a live chain, and what its party could earn. It only reads."""

import contextlib
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from kamigym.agents.scripted import Scripted
from kamigym.chain.account.live_account import LiveAccount
from kamigym.chain.account.live_settings import LiveSettings
from kamigym.chain.rpc.keys import KEY_VARIABLES
from kamigym.envs.sim import SimEnv
from kamigym.errors import ChainError, KamiError
from kamigym.evaluation.results import Evaluation
from kamigym.evaluation.running import evaluate_in
from kamigym.progress import progress
from kamigym.sim.setup import Setup
from kamigym.units import GAS_PRICE_WEI
from kamigym.world.rules.codes import NONE, State
from kamigym.world.rules.ruleset import bundled_name
from kamigym.world.state.offchain import PARTY_SLOTS


class Check(NamedTuple):
    name: str
    passed: bool
    text: str


class Checkup(NamedTuple):
    checks: list[Check]
    forecast: Evaluation | None
    """Of `scripted`, in the twin."""


def _node(chain: LiveAccount, settings: LiveSettings) -> Check:
    mirror, name = chain.mirror, chain.network.name
    text = f"{mirror.rpc.url} is {name or 'chain'} {chain.network.chain_id}, at block {mirror.block:,}."
    if mirror.base_fee_wei > GAS_PRICE_WEI:
        return Check(
            "node",
            False,
            f"{text} It asks {mirror.base_fee_wei:,} wei a gas, over the {GAS_PRICE_WEI:,} offered.",
        )
    return Check(
        "node", True, text + f' Sending needs network="{name}".' * bool(name and not settings.network)
    )


def _rules(chain: LiveAccount) -> Check:
    catalog = chain.mirror.catalog
    text = f"Ruleset {catalog.ruleset.fingerprint}"
    if name := bundled_name(catalog.ruleset.fingerprint):
        text += f", the bundled one of {name}."
    else:
        text += ", not the bundled one: train on a snapshot, or pass --any-ruleset."
    if missing := sorted(name.removeprefix("system.") for name in chain.mirror.registry.missing_systems):
        text += f" Not deployed: {', '.join(missing)}."
    if catalog.rules.cash_pool == NONE:
        text += " No pool swaps MUSU for Ether Shards, so MUSU is worth nothing."
    return Check("rules", True, text)


def _keys(chain: LiveAccount) -> Check:
    mirror = chain.mirror
    if mirror.operator not in chain.key_addresses:
        remedy = f"To play, set {KEY_VARIABLES['operator']} to the key of {mirror.operator}."
        return Check(
            "keys", not chain.key_addresses, f"No operator's key, so the env can only watch. {remedy}"
        )
    text = f"The key of {mirror.operator} operates the account {mirror.owner}."
    if mirror.owner not in chain.key_addresses:
        text += f" Buying kamis and the owner's portal calls would need {KEY_VARIABLES['owner']}."
    return Check("keys", True, text)


def _account(chain: LiveAccount) -> Iterator[Check]:
    mirror, advice, statement = chain.mirror, chain.advice(), chain.books.statement()
    balance_wei = mirror.wallets[mirror.operator].balance_wei
    floors = balance_wei // max(statement.session_floor_wei, 1)
    funded = f"The operator has {balance_wei / 1e18:.6f} ETH, {floors:,} times the session floor."
    yield Check("gas", "gas" not in advice, advice.get("gas", funded))
    kamis = mirror.world.kamis[mirror.world.kamis["owner"] == 0]
    states = Counter(State(state).name.lower() for state in kamis["state"].tolist())
    party = f"{len(kamis)} kamis: {', '.join(f'{count} {state}' for state, count in states.items())}."
    party += f" Discrete actions reach the first {PARTY_SLOTS}, or all with v1." * (len(kamis) > PARTY_SLOTS)
    yield Check("party", "party" not in advice, advice.get("party", party))
    if chain.journal.path.exists():
        waiting = len(chain.sender.in_doubt())
        profit = f"profit so far {statement.profit_wei / 1e18:+.6f} ETH"
        yield Check("journal", True, f"{chain.journal.path}: {profit}, {waiting} unconfirmed.")


def _forecast(chain: LiveAccount, setup: Setup, episodes: int) -> Evaluation:
    chain.read_everyone()
    env = SimEnv.started_in(setup.opening(chain.mirror.world, chain.mirror.catalog), 0)
    with progress("Simulating", episodes) as update:
        return evaluate_in(env, Scripted(), range(episodes), update)


def check_up(settings: LiveSettings, setup: Setup, episodes: int) -> Checkup:
    """Settings that name no chain are an error. Whatever else goes wrong is a failed check."""
    if not settings.with_variables().rpc_url:
        settings.with_variables().require()
    try:
        chain = LiveAccount(settings.model_copy(update={"dry_run": True}), setup.tariff)
    except KamiError as error:
        return Checkup(
            [Check("node" if isinstance(error, ChainError) else "settings", False, str(error))], None
        )
    with contextlib.closing(chain):
        checks = [_node(chain, settings), _rules(chain), _keys(chain), *_account(chain)]
        return Checkup(checks, _forecast(chain, setup, episodes) if chain.mirror.party else None)
