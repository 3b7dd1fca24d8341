from collections import Counter

import numpy as np

from kamigym.spaces import features, table
from kamigym.training.sb3.worlds import make_envs
from tests.support import make, varied_action

SHORT_WAITS = range(table.ACTIONS["wait", 180] + 1)
LAST_HOURS = 0.15


def named(observation):
    return observation.view(features.OBSERVATION)[0]


def mostly_short_wait(mask, random):
    return random.choice(SHORT_WAITS) if random.random() < 0.7 else varied_action(mask, random)


def watch(env, action, before):
    """One step of the trainer, as plain steps. Also says why it ended."""
    total = elapsed_s = 0
    while True:
        after, reward, _, _, info = env.step(action)
        total, elapsed_s = total + reward, elapsed_s + info["elapsed"]
        endings = {
            "no short wait": action not in SHORT_WAITS,
            "threat": (named(after)["party"]["kill_line"] > named(before)["party"]["kill_line"]).any(),
            "last minutes": named(after)["account"]["time_left"][0] <= LAST_HOURS / 48,
            "twenty minutes": elapsed_s >= 1200,
        }
        for ending, holds in endings.items():
            if holds:
                return after, total, elapsed_s, ending


def test_a_watch_in_training_is_the_plain_steps_that_it_stands_for():
    keywords, count, random, endings = {"horizon_days": 1}, 6, np.random.default_rng(0), Counter()
    envs = make_envs("sim", keywords, count, players=1).envs
    seen, _ = envs.reset(seed=0)
    plain = [make(seed, obs_mode="flat", **keywords) for seed in range(count)]
    playing = np.ones(count, bool)

    while playing.any():
        actions = [mostly_short_wait(mask, random) for mask in envs.unwrapped.action_masks()]
        before, (seen, rewards, terminated, truncated, info) = seen, envs.step(actions)
        for number in np.flatnonzero(playing):
            after, total, elapsed_s, ending = watch(plain[number], actions[number], before[number])
            assert np.array_equal(seen[number], after)
            assert (rewards[number], info["elapsed"][number]) == (total, elapsed_s)
            endings[ending] += 1
        playing &= ~(terminated | truncated)

    assert set(endings) == {"no short wait", "threat", "last minutes", "twenty minutes"}
