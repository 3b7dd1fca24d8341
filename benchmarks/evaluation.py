"""`kamigym.evaluate`: the CPU time of an episode in a batch of 200, and one at a time."""

import time

from common import is_quick

import kamigym

BATCHED, ALONE, DAYS = (4, 1, 0.1) if is_quick(__doc__) else (200, 10, 7)


def timed(agent: object, episodes: int) -> tuple[float, list[int]]:
    started = time.process_time()
    profits_wei = kamigym.evaluate(agent, episodes, horizon_days=DAYS).profits_wei
    return (time.process_time() - started) / episodes, profits_wei


def main() -> None:
    print("agent       batched ms  alone ms  ratio")
    for name in ("scripted", "pretrained"):
        policy = kamigym.load_agent(name)
        kamigym.evaluate(policy, 1, horizon_days=0.01)  # loads the compiled code
        batched_s, profits_wei = timed(policy, BATCHED)
        alone_s, same_wei = timed(policy.__call__, ALONE)  # a bare method has no `batch`
        assert same_wei == profits_wei[:ALONE]
        print(f"{name:12}{1e3 * batched_s:10.1f}{1e3 * alone_s:10.1f}{alone_s / batched_s:7.1f}", flush=True)


if __name__ == "__main__":
    main()
