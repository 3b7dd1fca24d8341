"""`kamigym devnet`."""

import contextlib
import signal
import time
from typing import Annotated, Any

import typer

from kamigym.cli import options, output
from kamigym.errors import ChainError
from kamigym.progress import progress


@options.with_keywords("scenario")
def command(
    keywords: dict[str, Any],
    port: Annotated[int, typer.Option(min=0, max=65_535, help="On 127.0.0.1. 0 takes a free one.")] = 0,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The seed of the scenario's world.")] = 0,
    history: Annotated[
        int,
        typer.Option(
            min=1, max=10**6, help="Blocks of state to keep. A fork lasts as long as its block is kept."
        ),
    ] = 1800,
    as_json: options.Json = False,
) -> None:
    """Run a local chain that holds a scenario's world, until Ctrl-C."""
    from kamigym.chain.local.anvil import find_anvil
    from kamigym.chain.local.devnet import CHAIN_ID, Devnet
    from kamigym.sim.batch import first_world
    from kamigym.sim.settings import Settings
    from kamigym.sim.setup import Setup

    setup = Setup.build(Settings(**keywords, spaces="v1"))  # any would do, and these are likeliest compiled
    find_anvil()  # before the simulator compiles
    world = first_world(setup, seed)
    with progress("Loading kamis", len(world.kamis)) as update:
        devnet = Devnet(world, setup.catalog, port=port, history_blocks=history, on_kamis=update)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with devnet, contextlib.suppress(KeyboardInterrupt):
        print("# The devnet is ready. Its keys are public: never send them anything of value.")
        print(f"export KAMIGYM_RPC_URL={devnet.rpc_url}\nexport KAMIGYM_WORLD={devnet.world}")
        if not world.accounts[0]["registered"]:  # only the owner can open the account
            print(f"export KAMIGYM_OWNER_KEY={devnet.accounts[0]['owner_key']}")
        print(f"export KAMIGYM_OPERATOR_KEY={devnet.accounts[0]['operator_key']}", flush=True)
        if as_json:
            output.print_json(
                {
                    "rpc_url": devnet.rpc_url,
                    "world": devnet.world,
                    "chain_id": CHAIN_ID,
                    "accounts": devnet.accounts,
                }
            )
        while devnet.anvil.running:
            time.sleep(0.2)
        raise ChainError("anvil has ended. Start the devnet again.")
