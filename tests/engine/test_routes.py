import pytest

from kamigym import transactions as tx
from kamigym.engine.refusals import Refusal
from kamigym.engine.routes import CHAIN_ONLY, ROUTES
from kamigym.text.rules import rules_by_topic
from kamigym.transactions.base import Verb
from kamigym.world.rules.catalog import bundled_catalog
from kamigym.world.rules.codes import NONE
from tests.full import make_full, send_as
from tests.support import world_of


def test_every_verb_has_a_route_a_transaction_and_a_topic():
    assert set(ROUTES) == set(tx.SPECS) == set(Verb)
    assert [verb for verb, route in ROUTES.items() if not route.check] == [Verb.WAIT]
    assert [verb for verb, route in ROUTES.items() if not route.apply and route is not CHAIN_ONLY] == [
        Verb.WAIT,
        Verb.FUND_OPERATOR,
        Verb.WITHDRAW_FROM_OPERATOR,
    ]
    assert {spec.topic for spec in tx.SPECS.values()} == set(rules_by_topic(bundled_catalog()))


@pytest.mark.parametrize(
    ("transaction", "refusal"),
    [
        (tx.Move(2), Refusal.NO_OPERATOR),
        (tx.LevelUp(9999), Refusal.NO_OPERATOR),
        (tx.TransferItems([1], [1], 0), Refusal.NO_ACCOUNT),
        (tx.CancelTrade(1), Refusal.NO_ACCOUNT),
        (tx.ClaimWithdrawal(1), Refusal.NO_ACCOUNT),
        (tx.MintKamis(1), Refusal.NO_ACCOUNT),
        (tx.MintKamis(6), Refusal.TOO_MANY_MINTS),
        (tx.Craft(9999), Refusal.NO_RECIPE),
        (tx.RevealSacrifices([]), Refusal.NO_OPERATOR),
        (tx.RevealDrops([]), Refusal.NO_REVEALS),
        (tx.RevealKamis([]), Refusal.NO_DRAWS),
        (tx.StakeKami(1), Refusal.UNMODELLED),
    ],
    ids=repr,
)
def test_a_signer_without_an_account_is_refused_in_the_order_of_the_contracts(transaction, refusal):
    env = make_full()
    world_of(env).accounts[0]["registered"] = False
    assert send_as(env, 0, transaction) == send_as(env, NONE, transaction) == refusal
