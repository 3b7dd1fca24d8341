"""ETH, trades, receipts, commits and permissions on a live chain, inside and outside the env."""

import contextlib

import pytest

import kamigym
from kamigym import transactions as tx
from kamigym.bench.audit.verdict import audit
from kamigym.chain.account.books import Books
from kamigym.chain.local import image
from kamigym.chain.rpc.target import Target
from kamigym.chain.sending.journal import Journal
from kamigym.chain.sending.sender import Sender
from kamigym.ecs import ids
from kamigym.ecs.values import codec
from kamigym.engine.kami_market import open_listings
from kamigym.envs.player import player_of
from kamigym.spaces.layouts import FULL
from kamigym.transactions.calldata import to_calldata
from kamigym.world.rules.codes import State
from tests.chain import puppets
from tests.support import world_of

pytestmark = pytest.mark.filterwarnings("ignore:The account .* has no kami")
MUSU, SHARD, SHARD_WEI, PRICE_WEI = 1, 103, 10**13, 4 * 10**15
TRADE, RECEIPT, COMMIT = ids.hashed("a trade"), ids.hashed("a receipt"), ids.hashed("a commit")
ALLOW = ("create_trade", "execute_trade", "buy_listed_kamis", "offer_for_kami")


def cells(entity, **values):
    named = {name.replace("_", "."): value for name, value in values.items()}
    return [
        (name, entity, None if value is None else codec(name).encode(value)) for name, value in named.items()
    ]


class Stage:
    """The `questing` account, with both keys, 1,000 MUSU and 100 shards."""

    def __init__(self, net, stack):
        self.net, self.stack, self.account, self.env = net, stack, net.owner(0), None
        net.give(0, MUSU, 1000)
        net.give(0, SHARD, 100)

    def attach(self, **keywords):
        if self.env:
            self.env.close()
        self.env = self.stack.enter_context(
            self.net.live(**{"verbs": "full", "allow": ALLOW, "valuation": "realised"} | keywords)
        )
        self.env.reset()
        return self.env

    def script(self, transaction, writes=(), role="owner", **amounts):
        if self.net.address_of(transaction.spec.system) != puppets.SYSTEMS[transaction.spec.system]:
            puppets.install(self.net.rpc, self.net.admin, [transaction.spec.system])
            if self.env and self.env._started:
                self.env.submit(tx.Wait())
        puppets.script(self.net.rpc, transaction, self.account, self.net.player[role], writes, **amounts)

    def send(self, transaction, writes=(), *, inside=True, role="owner", **amounts):
        """By the env, or as the game's own client would, at no cost in gas."""
        self.script(transaction, writes, role, **amounts)
        if inside:
            info = self.env.submit(transaction)[4]
            assert info["status"] == "success", info["reason"]
            return
        signer, to = self.net.player[role], self.net.address_of(transaction.spec.system)
        receipt = self.net.send(signer, to, to_calldata(transaction, self.account))
        fee_wei = int(receipt["gasUsed"], 16) * int(receipt["effectiveGasPrice"], 16)
        self.net.rpc.ask("anvil_setBalance", signer, hex(self.net.balance_wei(signer) + fee_wei))

    def holds(self, item, *amounts):
        return [
            write for amount in amounts for write in cells(ids.inventory(self.account, item), value=amount)
        ]

    def trade(self, maker, wanted, offered):
        sides = zip(("trade.buy", "trade.sell"), (wanted, offered), strict=True)
        return cells(TRADE, type_entity="TRADE", state="PENDING", id_trade_owns=maker) + [
            write
            for side, (item, amount) in sides
            for write in cells(ids.hashed(side, TRADE), keys=[item], values=[amount])
        ]

    def books(self):
        """Realised earnings and transfers, once the books are seen to equal the wallets."""
        self.env.submit(tx.Wait())
        statement, ledger = self.env.statement(), world_of(self.env).ledgers[0]
        wallets_wei = sum(self.net.balance_wei(self.net.player[role]) for role in ("owner", "operator"))
        ether_wei = statement.balance_wei - int(ledger["shards"]) * SHARD_WEI
        assert (ether_wei, statement.spendable_wei) == (wallets_wei, wallets_wei)
        return statement.realised_earnings_wei, statement.transfers_wei

    def legal(self, verb):
        return bool(self.env.action_masks()[FULL.ranges[verb]].any())


@pytest.fixture
def stage(start_net, monkeypatch):
    net = start_net("questing")
    monkeypatch.setenv("KAMIGYM_OWNER_KEY", net.player["owner_key"])
    with contextlib.ExitStack() as stack:
        yield Stage(net, stack)


class Crash(BaseException):
    pass


@pytest.mark.parametrize("point", [(Sender, "_book"), (Books, "save")])
def test_the_vendors_price_is_a_loss_once_and_its_refund_no_top_up_across_a_crash(stage, monkeypatch, point):
    def crash(*_):
        raise Crash

    env, price_wei = stage.attach(), PRICE_WEI + 7  # the market has moved since the forecast
    kami = int(world_of(env).vendor["index"][0])
    purchase = tx.BuyFirstKami(kami, value_wei=PRICE_WEI + 10**14)
    writes = cells(ids.kami(kami), id_kami_owns=stage.account)
    stage.script(purchase, writes, payout_wei=purchase.value_wei - price_wei, price_wei=price_wei)
    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(*point, crash)
        env.submit(purchase)
    env = stage.attach()
    assert (stage.books(), env._mirror.party) == ((-price_wei, 0), [kami])
    assert env._chain.journal.spending()[0] == price_wei + env.statement().gas_wei


def test_a_market_purchase_costs_its_listings_prices(stage):
    stage.net.write(77, value=10**15)
    stage.net.write(78, value=2 * 10**15)
    stage.attach()
    first = stage.net.head() + 1
    stage.send(tx.BuyListedKamis([77, 78], value_wei=4 * 10**15), payout_wei=10**15)
    assert stage.books() == (-3 * 10**15, 0)
    audited = audit(Target(rpc_url=stage.net.url, account=stage.net.player["owner"]), first, None, None)
    assert (audited["realised_earnings_wei"], audited["transfers_wei"]) == (-3 * 10**15, 0)


def test_the_mirror_follows_listings_beyond_the_markets_index(stage):
    def listed(entity, kami, price_wei):
        numbers = {"index_kami_listing": kami, "value": price_wei, "Time_Start": 5}
        stage.net.write(ids.kami(kami), state="LISTED")
        stage.net.write(entity, state="ACTIVE", **numbers)

    def seen():
        return [(each.id, each.kami_index, each.price_wei) for each in open_listings(player.world)]

    kamis = stage.net.start.kamis
    early, late = kamis["index"][(kamis["owner"] > 0) & (kamis["state"] == State.RESTING)][-2:].tolist()
    listed(77, early, 10**15)
    purchase, gift = tx.BuyListedKamis([77], 10**15), tx.SendKami(early, stage.net.accounts[2]["operator"])
    stage.script(gift, role="operator")
    writes = cells(77, state="FILLED", index_kami_listing=None)
    stage.script(purchase, writes + cells(ids.kami(early), state="RESTING", id_kami_owns=stage.account))
    player = player_of(stage.attach(allow=["buy_listed_kamis", "list_kami", "send_kami"]))
    listed(78, late, 2 * 10**15)
    player.submit(tx.Wait())
    assert seen() == [(78, late, 2 * 10**15)]
    assert player.refusal(tx.BuyListedKamis([77], 1)) == "KamiMarketBuy: insufficient ETH"
    assert (seen()[0], player.refusal(gift)) == ((77, early, 10**15), "kami not urs")
    assert player.refusal(tx.BuyListedKamis([79], 1)) == "wrong calldata"  # only the chain can say
    assert player.submit(purchase)["status"] == "success"
    assert (seen(), stage.books()) == ([(78, late, 2 * 10**15)], (-(10**15), 0))
    stage.send(tx.ListKami(early, 10**15), role="operator")
    stage.send(gift, role="operator")


def test_the_caps_the_keys_and_the_permissions_are_in_the_mask(stage, monkeypatch):
    bid, deposit = tx.OfferForKami(1, 10**16), tx.Deposit(SHARD, 10)
    for transaction in (tx.BuyFirstKami(1), tx.CreateTrade([1], [1], [2], [1]), bid, deposit):
        stage.script(transaction)
    verbs = "buy_first_kami", "deposit", "create_trade", "burn"
    env = stage.attach()
    assert [*map(stage.legal, verbs)] == [True, True, True, False]
    assert "Limits.wei_per_day leaves" in env.submit(bid)[4]["reason"]
    assert "approval of the token for" in env.submit(tx.Deposit(SHARD, 11))[4]["reason"]
    env = stage.attach(limits=kamigym.Limits(wei_per_day=PRICE_WEI), allow="burn")
    assert [*map(stage.legal, verbs)] == [False, True, False, True]
    assert "Limits.wei_per_day leaves" in env.step(FULL.ranges["buy_first_kami"][0])[4]["reason"]
    monkeypatch.delenv("KAMIGYM_OWNER_KEY")
    env = stage.attach(limits=kamigym.Limits(musu_per_day=500))
    assert [*map(stage.legal, verbs)] == [False, False, True, False]
    assert "set KAMIGYM_OWNER_KEY" in env.submit(deposit)[4]["reason"]
    assert "Limits.musu_per_day" in env.submit(tx.CreateTrade([SHARD], [1], [MUSU], [500]))[4]["reason"]
    stage.send(tx.CreateTrade([MUSU], [5], [SHARD], [1]), role="operator")
    stage.attach(dry_run=True)
    assert stage.legal("buy_first_kami")


def test_an_owner_who_is_the_operator_too_can_pay(stage, monkeypatch):
    stage.net.write(stage.account, address_operator=stage.account, cache_operator=stage.account)
    monkeypatch.setenv("KAMIGYM_OPERATOR_KEY", stage.net.player["owner_key"])
    stage.script(tx.BuyFirstKami(1))
    env = stage.attach()
    assert stage.legal("buy_first_kami")
    stage.send(env.decode(FULL.ranges["buy_first_kami"][0]))
    assert (env.statement().earnings_wei, env.statement().transfers_wei) == (-PRICE_WEI, 0)


@pytest.mark.parametrize("where", ["outside", "while closed"])
def test_a_receipt_is_owned_until_it_is_claimed_or_cancelled(stage, where):
    def send(*arguments, **amounts):
        stage.send(*arguments, inside=False, **amounts)

    def withdraw(left):
        receipt = {"id_token_withdraw_owns": stage.account, "index_item": SHARD, "value": 9 * SHARD_WEI}
        send(tx.Withdraw(SHARD, 10), stage.holds(SHARD, left) + cells(RECEIPT, tax=1, Time_End=1, **receipt))

    env, gone = stage.attach(), cells(RECEIPT, id_token_withdraw_owns=None, value=None)
    if where == "while closed":
        env.close()
    withdraw(90)
    send(tx.CancelWithdrawal(RECEIPT), stage.holds(SHARD, 99) + gone)
    withdraw(89)
    send(tx.ClaimWithdrawal(RECEIPT), gone, payout_wei=9 * SHARD_WEI)
    if where == "while closed":
        stage.attach()
    assert stage.books() == (-2 * SHARD_WEI, 0)


@pytest.mark.parametrize("where", ["inside", "outside", "while closed"])
def test_what_a_trade_pays_is_a_transfer_once_and_its_escrow_none(stage, where):
    def send(*arguments):
        stage.send(*arguments, inside=where == "inside")

    def create(*musu):
        writes = stage.holds(MUSU, *musu) + stage.trade(stage.account, (SHARD, 7), (MUSU, 300))
        send(tx.CreateTrade([SHARD], [7], [MUSU], [300]), writes)

    env, gone = stage.attach(), cells(TRADE, id_trade_owns=None, state=None)
    if where == "while closed":
        env.close()
    create(947, 647)
    send(tx.CancelTrade(TRADE), stage.holds(MUSU, 597, 897) + gone)
    create(844, 544)
    stage.net.write(TRADE, state="EXECUTED", id_target=stage.net.owner(1))
    if where != "while closed":
        assert stage.books() == (0, 7 * SHARD_WEI)
    send(tx.CompleteTrade(TRADE), stage.holds(MUSU, 494) + stage.holds(SHARD, 107) + gone)
    if where == "while closed":
        stage.attach()
    assert (stage.books(), world_of(stage.env).accounts[0]["gifted_musu"]) == ((0, 7 * SHARD_WEI), 0)


@pytest.mark.parametrize("verbs", ["core", "full"])
def test_anothers_trade_is_found_and_its_whole_payout_is_a_transfer(stage, verbs):
    stage.script(tx.ExecuteTrade(TRADE))
    stage.net.admin(image.admin_write(stage.trade(0xABC, (SHARD, 1), (MUSU, 700))))
    stage.net.write(0xABC, type_entity="ACCOUNT", index_room=1)
    env = stage.attach(verbs=verbs)
    assert verbs == "core" or env.encode(tx.ExecuteTrade(TRADE))
    writes = stage.holds(MUSU, 950, 1643) + stage.holds(SHARD, 99) + cells(TRADE, state="EXECUTED")
    stage.send(tx.ExecuteTrade(TRADE), writes)
    assert (stage.books()[0], world_of(env).accounts[0]["gifted_musu"]) == (-SHARD_WEI, 693)


def test_a_commit_outlives_a_restart_and_lapses_with_the_blocks(stage):
    net, reveal = stage.net, tx.RevealKamis([COMMIT])
    net.give(0, 10, 1)
    stage.script(reveal)
    stage.script(tx.MintKamis())
    stage.attach()
    commit = cells(COMMIT, type="GACHA_COMMIT", id_holder=stage.account, block_reveal=net.head() + 1)
    stage.send(tx.MintKamis(), commit)
    assert stage.legal("reveal_kamis")
    env = stage.attach()
    assert env.decode(FULL.ranges["reveal_kamis"][0]) == reveal
    head = net.head()
    stage.send(reveal, role="operator")  # the puppet leaves the commit there
    assert net.head() == head + 2  # it has waited for a block in which the dry run can pass
    net.rpc.ask("anvil_mine", hex(252))
    assert (stage.books()[1], stage.legal("reveal_kamis")) == (0, True)
    assert (stage.books()[1], stage.legal("reveal_kamis")) == (0, False)


def test_a_quest_is_rewarded_once_across_restarts(stage):
    instance = ids.quest_instance(1, stage.account)
    stage.attach(objective="quests")
    stage.net.write(instance, id_quest_owns=stage.account, index_quest=1, is_complete=1)
    assert stage.env.submit(tx.Wait())[1] == 1
    stage.net.write(instance, is_complete=None)  # as when a repeatable one is taken again
    env = stage.attach(objective="quests")
    stage.net.write(instance, is_complete=1)
    assert (env.submit(tx.Wait())[1], env.statement().quests) == (0, 1)


def test_books_of_format_1_go_on_without_counting_old_quests_or_escrows(stage):
    path = stage.attach()._chain.journal.path
    identity = stage.env._chain.journal.fact("identity")
    stage.env.close()
    with contextlib.closing(Journal.open(path, identity, writing=True)) as journal:
        books = journal.fact("books")
        del books["escrows"], books["quests"], books["ether"]["claimed_wei"], books["ledger"]["game_wei"]
        journal.set_fact("books", books)
    stage.net.write(
        ids.quest_instance(1, stage.account), id_quest_owns=stage.account, index_quest=1, is_complete=1
    )
    stage.net.admin(image.admin_write(stage.trade(stage.account, (MUSU, 5), (SHARD, 4))))
    assert (stage.attach().statement().quests, stage.books()) == (0, (0, 4 * SHARD_WEI))
