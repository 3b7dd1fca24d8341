"""Recorded episodes as a Minari dataset."""

import shutil
import warnings
from collections.abc import Iterator
from typing import Any

import minari
import numpy as np
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_dataset import parse_dataset_id
from minari.storage import get_dataset_path

from kamigym.errors import ConfigError
from kamigym.evaluation.episodes import play
from kamigym.progress import progress


def _stacked(values: list[Any]) -> Any:
    if isinstance(values[0], dict):
        return {key: _stacked([value[key] for value in values]) for key in values[0]}
    return np.array(values)


def _episodes(env: Any, policy: Any, seeds: range) -> Iterator[EpisodeBuffer]:
    with progress("Recording", len(seeds)) as update:
        for number, seed in enumerate(seeds):
            moments = list(play(env, policy, seed))
            steps = [moment.step for moment in moments]
            observations, actions, rewards, terminations, truncations = map(list, zip(*steps, strict=True))
            infos = [{key: moment.info[key] for key in ("action_mask", "elapsed")} for moment in moments]
            yield EpisodeBuffer(
                number,
                seed,
                None,
                _stacked(observations),
                _stacked(actions[1:]),
                rewards[1:],
                terminations[1:],
                truncations[1:],
                _stacked(infos),
            )
            update(number + 1)


def _new_folder(dataset_id: str) -> Any:
    try:
        is_named = parse_dataset_id(dataset_id)[2] is not None
    except (ValueError, TypeError):
        is_named = False
    if not is_named:
        raise ConfigError("A Minari dataset's id looks like kamigym/scripted-v0. Give --minari one.")
    if (folder := get_dataset_path(dataset_id)).exists():
        raise ConfigError(
            f"The dataset {dataset_id} exists, in {folder}. Choose "
            f"another id, or run: minari delete {dataset_id}"
        )
    return folder


def record(env: Any, policy: Any, name: str, seeds: range, dataset_id: str) -> dict[str, Any]:
    """It is written one episode at a time, in Minari's own folder."""
    folder = _new_folder(dataset_id)
    if hasattr(policy, "run_session") or env.spec.kwargs["action_mode"] != "discrete":
        raise ConfigError(
            "A dataset holds a policy's discrete actions, not an Agent's sessions or dict actions."
        )
    episodes, is_simulated = _episodes(env, policy, seeds), env.spec.id.startswith("KamiBench-Sim-")
    first = next(episodes)
    try:
        # Each warning asks for a field that is the user's.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            dataset = minari.create_dataset_from_buffers(
                dataset_id,
                [first],
                env if is_simulated else None,  # a chain's keywords may name a node and a key file
                algorithm_name=name,
                action_space=env.action_space,
                observation_space=env.observation_space,
                description=f"Kamigotchi, played in {env.spec.id}. The infos have each observation's mask.",
            )
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    for episode in episodes:
        dataset.update_dataset_from_buffer([episode])
    return {
        "dataset_id": dataset_id,
        "out": str(folder),
        "episodes": dataset.total_episodes,
        "steps": int(dataset.total_steps),
    }
