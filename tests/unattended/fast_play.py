"""`kamigym play` on the clock of another process: `fast_play.py SOCKET_FD SECONDS_A_LOOK ARGUMENTS...`.

Nothing but the clock differs from the real command. A sleep asks for that much time to pass, and the
sleep between two looks for `SECONDS_A_LOOK`. It also tells each decision to send, and the CPU time of steps.
"""

import functools
import json
import socket
import sys
import time
from types import SimpleNamespace


def main(descriptor, look_s, *arguments):
    import kamigym.unattended.play  # noqa: F401 (so that all the modules with a clock are loaded)
    from kamigym import cli
    from kamigym.envs.live import LiveEnv
    from kamigym.transactions.account import BLOCK_S

    line, clock, times_s = socket.socket(fileno=int(descriptor)).makefile("rw"), {}, {"look": [], "send": []}

    def tell(**message):
        print(json.dumps(message), file=line, flush=True)
        clock["now"] = float(line.readline())

    def sleep(module, seconds):
        is_look = module.endswith("overseer") or (module.endswith("live") and seconds != BLOCK_S)
        tell(sleep=max(seconds, int(look_s) * is_look), times_s=times_s)
        times_s.update(look=[], send=[])

    def timed(name, method):
        def run(*given, **keywords):
            if name == "send":
                tell(decision=repr(given[1]))
            started = time.process_time()
            result = method(*given, **keywords)
            times_s[name] += [time.process_time() - started] * bool(name == "look" or result.tx_hash)
            return result

        return run

    tell(sleep=0)
    now = lambda: clock["now"]  # noqa: E731
    for name, module in list(sys.modules.items()):
        if name.startswith("kamigym.") and getattr(module, "time", None) is time:
            stamp = lambda form: time.strftime(form, time.gmtime(now()))  # noqa: E731
            module.time = SimpleNamespace(
                time=now, monotonic=now, sleep=functools.partial(sleep, name), strftime=stamp
            )
    LiveEnv.look, LiveEnv._act_surely = timed("look", LiveEnv.look), timed("send", LiveEnv._act_surely)
    sys.argv = ["kamigym", *arguments]
    cli.main()


if __name__ == "__main__":
    main(*sys.argv[1:])
