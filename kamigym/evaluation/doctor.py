"""Whether an account is ready to play on a live chain, and what its party could earn. It only reads."""

import contextlib
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from kamigym.agents.checkpoint import Checkpoint
from kamigym.chain.account.live_account import LiveAccount
from kamigym.chain.account.live_settings import LiveSettings
from kamigym.chain.rpc.keys import KEY_VARIABLES, load_keys
from kamigym.envs.sim import SimEnv
from kamigym.errors import ChainError, KamiError
from kamigym.evaluation.results import Evaluation
from kamigym.evaluation.running import evaluate_in
from kamigym.progress import progress
from kamigym.sim.setup import Setup
from kamigym.units import SHARD_WEI
from kamigym.world.rules.codes import NONE, State
from kamigym.world.rules.ruleset import bundled_name
from kamigym.world.state.offchain import PARTY_SLOTS


class Check(NamedTuple):
    name: str
    passed: bool
    text: str


class Rehearsal(NamedTuple):
    """Of an agent, in a snapshot of the account."""

    evaluation: Evaluation
    musu_wei: float
    """What one MUSU is worth in the pool now."""

    @property
    def break_even_musu_wei(self) -> float | None:
        """The price at which the same play would earn just its costs. None if it earns nothing."""
        earnings_wei = sum(self.evaluation.values("earnings_wei"))
        costs_wei = earnings_wei - sum(self.evaluation.profits_wei)
        return self.musu_wei * costs_wei / earnings_wei if earnings_wei > 0 and self.musu_wei else None


class Checkup(NamedTuple):
    checks: list[Check]
    rehearsal: Rehearsal | None


def _node(chain: LiveAccount, settings: LiveSettings) -> Check:
    mirror, name = chain.mirror, chain.network.name
    text = f"{mirror.rpc.url} is {name or 'chain'} {chain.network.chain_id}, at block {mirror.block:,}."
    troubles = [chain.troubles[kind] for kind in ("stale_head", "fee", "clock") if kind in chain.troubles]
    advice = [f'Sending needs network="{name}".'] * bool(name and not settings.network)
    return Check("node", not troubles, " ".join([text, *troubles, *advice]))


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
    mirror, advice, statement = chain.mirror, chain.troubles, chain.books.statement()
    balance_wei = mirror.wallets[mirror.operator].balance_wei
    floors = balance_wei // max(statement.session_floor_wei, 1)
    funded = f"The operator has {balance_wei / 1e18:.6f} ETH, {floors:,} times the session floor."
    yield Check("gas", "gas" not in advice, advice.get("gas", funded))
    kamis = mirror.world.kamis[mirror.world.kamis["owner"] == 0]
    states = Counter(State(state).name.lower() for state in kamis["state"].tolist())
    party = f"{len(kamis)} kamis: {', '.join(f'{count} {state}' for state, count in states.items())}."
    party += f" Discrete actions reach the first {PARTY_SLOTS}, or all with v1." * (len(kamis) > PARTY_SLOTS)
    yield Check("party", "party" not in advice, advice.get("party", party))
    if "cap" in advice:
        yield Check("caps", False, advice["cap"])
    if chain.journal.path.exists():
        waiting = len(chain.sender.in_doubt())
        profit = f"profit so far {statement.profit_wei / 1e18:+.6f} ETH"
        yield Check("journal", True, f"{chain.journal.path}: {profit}, {waiting} unconfirmed.")


def _rehearse(chain: LiveAccount, setup: Setup, episodes: int, agent: Any, any_ruleset: bool) -> Rehearsal:
    chain.read_everyone()
    world, catalog = chain.mirror.world, chain.mirror.catalog
    env = SimEnv.started_in(setup.opening(world, catalog), 0)
    if isinstance(agent, Checkpoint):
        agent.check_fits(env, any_ruleset=any_ruleset)
    has_pool = catalog.rules.cash_pool != NONE
    musu, shards = world.pools[catalog.rules.cash_pool]["reserves"].tolist() if has_pool else (0, 0)
    with progress("Simulating", episodes) as update:
        return Rehearsal(evaluate_in(env, agent, range(episodes), update), musu and shards * SHARD_WEI / musu)


def check_up(settings: LiveSettings, setup: Setup, episodes: int, agent: Any, any_ruleset: bool) -> Checkup:
    """Settings that name no chain are an error. Whatever else goes wrong is a failed check."""
    if not settings.with_variables().rpc_url:
        settings.with_variables().require()
    try:
        keys = load_keys(settings.keystore)
        chain = LiveAccount(settings.model_copy(update={"dry_run": True}), keys, setup.tariff)
    except KamiError as error:
        return Checkup(
            [Check("node" if isinstance(error, ChainError) else "settings", False, str(error))], None
        )
    with contextlib.closing(chain):
        checks = [_node(chain, settings), _rules(chain), _keys(chain), *_account(chain)]
        can_play = chain.mirror.party and "clock" not in chain.troubles
        return Checkup(checks, _rehearse(chain, setup, episodes, agent, any_ruleset) if can_play else None)
