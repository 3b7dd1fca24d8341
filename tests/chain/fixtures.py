"""The fixtures of every test that meets a chain."""

import contextlib
import math
import os
import time
from types import SimpleNamespace

import pytest

from kamigym.chain.account import troubles
from kamigym.chain.mirror import harvest_index
from kamigym.chain.rpc import client
from kamigym.chain.sending import sender
from kamigym.envs import live
from kamigym.world.cells import ruleset
from tests.chain.net import Net
from tests.chain.proxy import Proxy


@pytest.fixture(autouse=True)
def no_real_settings(monkeypatch, tmp_path):
    """A developer's own node, keys and journals must never meet a test."""
    for name in [name for name in os.environ if name.startswith("KAMIGYM_")]:
        if name not in ("KAMIGYM_REFERENCE", "KAMIGYM_ANVIL"):
            monkeypatch.delenv(name)
    monkeypatch.setattr("platformdirs.user_data_path", lambda name: tmp_path / "data" / name)


@pytest.fixture
def hurried(monkeypatch):
    """Pauses between retries take a hundredth of their time."""
    monkeypatch.setattr(client, "time", SimpleNamespace(sleep=lambda seconds: time.sleep(seconds / 100)))
    monkeypatch.setattr(sender, "_OFFER_AGAIN_S", 0.05)


@pytest.fixture
def unread_rules(monkeypatch):
    """As in a new process, which reads the rules in many rounds."""
    monkeypatch.setattr(ruleset._memo, "_last", None)


@pytest.fixture(scope="session")
def spare_nets():
    """By bundled scenario: a devnet that an earlier test has left as it found it."""
    nets = {}
    yield nets
    for net in nets.values():
        net.devnet.close()


@pytest.fixture
def start_net(monkeypatch, hurried, spare_nets):
    """Gives a new or rewound devnet whose clock moves when the env sleeps, and sets its player's key."""

    def hand_back(scenario, net):
        if isinstance(scenario, str) and scenario not in spare_nets and net.rewind():
            spare_nets[scenario] = net
        else:
            net.devnet.close()

    with contextlib.ExitStack() as stack:

        def start(scenario="default", **keywords):
            net = (isinstance(scenario, str) and spare_nets.pop(scenario, None)) or Net(scenario, **keywords)
            stack.callback(hand_back, scenario, net)
            monkeypatch.setenv("KAMIGYM_OPERATOR_KEY", net.player["operator_key"])
            monkeypatch.setattr(live, "time", SimpleNamespace(sleep=net.sleep, monotonic=time.monotonic))
            monkeypatch.setattr(troubles, "STALE_S", math.inf)  # it mines only when it is asked to
            if len(net.start.kamis) < 1000:  # sweeping every possible index is half of a test's time
                monkeypatch.setattr(harvest_index, "ALL_INDICES", range(1, 1000))
            return net

        yield start


@pytest.fixture
def net(start_net):
    return start_net()


@pytest.fixture
def proxy(net):
    with Proxy(net.url) as proxy:
        yield proxy


@pytest.fixture
def attach(net):
    """Makes a live env on the devnet, and resets it."""
    with contextlib.ExitStack() as stack:

        def attach(**keywords):
            env = stack.enter_context(net.live(**keywords))
            env.reset()
            return env

        yield attach
