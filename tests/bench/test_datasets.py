from pathlib import Path

import numpy as np
import pytest

from tests.docs.programs import run_script
from tests.support import command

pytestmark = pytest.mark.slow

pytest.importorskip("h5py")  # the newest Python may have no release of it yet
minari = pytest.importorskip("minari")


@pytest.mark.parametrize(("obs_mode", "spaces"), [("dict", "v0"), ("flat", "v0"), ("dict", "v1")])
def test_a_dataset_plays_again_in_its_env_and_the_example_learns_from_it(
    tmp_path, monkeypatch, obs_mode, spaces
):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    flags = [
        "history",
        "--minari",
        "kamigym/a-v0",
        "--episodes",
        3,
        "--horizon-days",
        1,
        "--obs-mode",
        obs_mode,
        "--spaces",
        spaces,
    ]
    assert command(*flags).code == 0
    assert "exists" in command(*flags).err
    dataset = minari.load_dataset("kamigym/a-v0")
    env, episode = dataset.recover_environment(), dataset[2]
    env.reset(seed=2)
    steps = [env.step(action) for action in episode.actions]
    assert [step[1] for step in steps] == episode.rewards.tolist()
    assert np.array_equal([step[4]["action_mask"] for step in steps], episode.infos["action_mask"][1:])
    if obs_mode == "flat":
        example = Path(__file__).parents[2] / "examples" / "learn_from_dataset.py"
        assert float(run_script(example, "kamigym/a-v0", "--updates", 300).split()[-1]) > 0
