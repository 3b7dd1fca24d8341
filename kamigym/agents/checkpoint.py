"""A trained policy as plain arrays: running it needs neither torch nor pickle."""

import itertools
import os
import tempfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field

from kamigym.agents import network
from kamigym.agents.simple import table_mask, table_rows
from kamigym.errors import ConfigError
from kamigym.files import Model, read_json
from kamigym.files.arrays import open_arrays
from kamigym.files.writing import latest, replacing_together
from kamigym.neural.network import Design, PolicyNetwork, array_shapes
from kamigym.spaces import table
from kamigym.spaces.layouts import CORE, LAYOUTS, Layout, as_flat
from kamigym.world.rules.ruleset import bundled_name

FORMAT = 3
DESCRIPTION_FILE, ARRAYS_FILE, LEARNER_FILE = "checkpoint.json", "policy.npz", "learner.npz"
MAX_DESCRIPTION_BYTES, MAX_ARRAY_BYTES = 2**20, 2**30


class Spaces(Model):
    observation_size: int
    action_count: int
    digest: str

    @classmethod
    def current(cls, layout_name: str = "core") -> Self:
        layout = LAYOUTS[layout_name]
        return cls(
            observation_size=layout.feature_count, action_count=layout.action_count, digest=layout.digest
        )

    @property
    def layout(self) -> Layout | None:
        return next((layout for name, layout in LAYOUTS.items() if self == self.current(name)), None)


class CheckpointDescription(Model):
    format: int = FORMAT
    spaces: Spaces
    ruleset: str
    layers: int = 0
    """Format 1 is a stack of this many layers. Format 2 holds `agents.network`."""
    clip: Annotated[float, Field(ge=0, le=1e30)] = 0
    """In format 1, normalised features are clipped to plus or minus this."""
    design: Design | None = Field(None, exclude_if=lambda design: design is None)
    """Of the `neural.network` in format 3."""
    training: dict[str, Any]
    """How it was made, for the record."""


@dataclass(frozen=True, repr=False)
class Checkpoint:
    """A policy that takes the legal action with the highest logit, or draws one if that is a purchase."""

    description: CheckpointDescription
    arrays: dict[str, np.ndarray]

    def __call__(self, observation: Any, mask: Any) -> int:
        legal = table_mask(mask)
        return int(self._choose(as_flat(observation)[None], legal[None])[0])

    def batch(self, observations: Any, masks: Any, memory: None = None) -> tuple[np.ndarray, None]:
        return self._choose(*table_rows(observations, masks)), None

    def _choose(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        self._check_sizes(observations.shape[1], masks.shape[1])
        if self.description.format == 1:
            return np.asarray(np.where(masks, self._stacked_logits(observations), -np.inf).argmax(axis=1))
        logits = np.where(masks, network.forward(np, self.arrays, observations)[0], -np.inf)
        actions: np.ndarray = logits.argmax(axis=1)
        # The observed stock is clipped, so a policy learns only the chance of buying more, not how much.
        for row in np.flatnonzero((actions >= table.BUY) & (actions < table.SWAP)):
            random = np.random.default_rng(zlib.crc32(observations[row].astype("<f4").tobytes()))
            actions[row] = (logits[row] + random.gumbel(size=logits.shape[1])).argmax()
        return actions

    def _stacked_logits(self, values: np.ndarray) -> np.ndarray:
        clip, arrays = self.description.clip, self.arrays
        values = np.clip((values - arrays["mean"]) / arrays["std"], -clip, clip)
        for layer in range(self.description.layers):
            inputs = np.tanh(values) if layer else values
            values = network.affine_by_row(inputs, arrays[f"weight_{layer}"].T, arrays[f"bias_{layer}"])
        return values

    def _check_sizes(self, feature_count: int, action_count: Any) -> None:
        spaces, layout = self.description.spaces, self.description.spaces.layout or CORE
        if (feature_count, action_count) != (spaces.observation_size, spaces.action_count):
            raise ConfigError(
                f"This checkpoint chooses among {spaces.action_count} discrete actions from "
                f"{spaces.observation_size} features, and the env has others. "
                f'Use action_mode="discrete", verbs="{layout.verb_set}" and spaces="{layout.spaces}". '
                f"For a command, add --verbs {layout.verb_set} --spaces {layout.spaces}."
            )

    def check_fits(self, env: Any, *, any_ruleset: bool = False) -> None:
        """Raise unless the env has the spaces and the rules that this was trained on, or both are bundled."""
        self._check_sizes(
            len(getattr(env.unwrapped, "feature_names", ())), getattr(env.action_space, "n", None)
        )
        ruleset = getattr(env.unwrapped, "ruleset_fingerprint", None)
        are_bundled = bundled_name(ruleset) and bundled_name(self.description.ruleset)
        if ruleset != self.description.ruleset and not (any_ruleset or are_bundled):
            raise ConfigError(
                f"The checkpoint is for ruleset {self.description.ruleset}, and the env has {ruleset}. "
                "Train again, or pass --any-ruleset to play it all the same."
            )

    def save(self, folder: Path, learner: dict[str, np.ndarray] | None = None) -> None:
        """All of its files or none. `learner` is what training needs to go on."""
        with replacing_together(folder) as new:
            for name, arrays in {ARRAYS_FILE: self.arrays, LEARNER_FILE: learner}.items():
                if arrays is not None:
                    np.savez(new / name, **arrays)  # type: ignore[arg-type]
            (new / DESCRIPTION_FILE).write_bytes(self.description.model_dump_json(indent=2).encode() + b"\n")

    @staticmethod
    def is_in(folder: Path) -> bool:
        return os.path.exists(latest(folder, DESCRIPTION_FILE))  # noqa: PTH110 (never raises)

    @staticmethod
    def load(folder: Path) -> "Checkpoint":
        if not Checkpoint.is_in(folder):
            raise ConfigError(
                f"{folder} holds no {DESCRIPTION_FILE}. Name a folder that `kamigym train` wrote."
            )
        path = latest(folder, DESCRIPTION_FILE)
        content = read_json(path, FORMAT, MAX_DESCRIPTION_BYTES)
        description = CheckpointDescription.parse(content, str(path), "Copy it again.")
        if description.spaces.layout is None:
            raise ConfigError(
                f"{folder} was trained on other spaces ({description.spaces}) than the env has "
                f"({Spaces.current()}). Train again."
            )
        kind = NetworkCheckpoint if description.format > 2 else Checkpoint
        return kind(description, read_arrays(latest(folder, ARRAYS_FILE), partial(_fits, description)))


class NetworkCheckpoint(Checkpoint):
    """Of the default learner. Played in a single env, it keeps any memory until the next `attach`."""

    _memory: Any = None

    @cached_property
    def _network(self) -> PolicyNetwork:
        description = self.description
        return PolicyNetwork(description.spaces.layout or CORE, description.design or Design(), self.arrays)

    def attach(self, env: Any) -> None:
        self._memory = None

    def __call__(self, observation: Any, mask: Any) -> int:
        legal = table_mask(mask)
        actions, self._memory = self._play(as_flat(observation)[None], legal[None], self._memory)
        return int(actions[0])

    def batch(self, observations: Any, masks: Any, memory: Any = None) -> tuple[np.ndarray, Any]:
        return self._play(*table_rows(observations, masks), memory)

    def _play(self, observations: np.ndarray, masks: np.ndarray, memory: Any) -> tuple[np.ndarray, Any]:
        self._check_sizes(observations.shape[1], masks.shape[1])
        shape = len(observations), self._network.memory_size
        if len(masks) != len(observations) or (memory is not None and np.shape(memory) != shape):
            raise ConfigError(
                f"{len(observations)} observations need as many masks, and the memory that batch() gave them."
            )
        return self._network.play(observations, masks, memory)


def shipped_checkpoint(name: str) -> Checkpoint:
    return Checkpoint.load(Path(__file__).parent / name)


def _fits(description: CheckpointDescription, arrays: dict[str, np.ndarray]) -> bool:
    width, actions = description.spaces.observation_size, description.spaces.action_count
    if description.format > 2:
        shapes = array_shapes(description.spaces.layout or CORE, description.design or Design())
        return all(arrays[name].shape == shape for name, shape in shapes.items())
    if description.format > 1:
        return all(arrays[name].shape == shape for name, shape in network.shapes(width, actions).items())
    fits = arrays["mean"].shape == arrays["std"].shape == (width,) and bool((arrays["std"] > 0).all())
    for layer in range(description.layers):
        (outputs,) = arrays[f"bias_{layer}"].shape
        fits, width = fits and arrays[f"weight_{layer}"].shape == (outputs, width), outputs
    return fits and width == actions


def read_arrays(path: Path, fit: Callable[[dict[str, np.ndarray]], bool]) -> dict[str, np.ndarray]:
    with open_arrays(path, MAX_ARRAY_BYTES, "`kamigym train`") as archive, np.errstate(over="ignore"):
        arrays = {name: values.astype(np.float32) for name, values in archive.items()}
        if not fit(arrays):
            raise ValueError("its arrays do not fit the spaces")
        for name in (name for name, values in arrays.items() if not np.isfinite(values).all()):
            raise ValueError(f"{name} has a number that is not finite")
    return arrays


def prepare_folder(folder: Path | None) -> Path:
    """A folder that a checkpoint can be saved in without replacing one; by default a new `runs/ppo-N`."""
    numbered = (Path("runs", f"ppo-{number}") for number in itertools.count(1))
    folder = folder or next(path for path in numbered if not path.exists())
    if Checkpoint.is_in(folder):
        raise ConfigError(
            f"{folder} already holds a checkpoint. Choose another folder, or go on with --resume {folder}."
        )
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise ConfigError(f"Cannot write to the folder {folder}: {error.strerror}. Choose another.") from None
    return folder
