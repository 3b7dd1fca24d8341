"""From a manifest and the flags of `kamigym run` to a played run."""

import os
from dataclasses import replace
from typing import Any

from kamigym.bench import workers
from kamigym.bench.external import previewed_instructions
from kamigym.bench.folder import Run, Trial
from kamigym.bench.kami_agent.life import check_installation
from kamigym.bench.manifest import EXTERNAL, KAMI_AGENT, Manifest
from kamigym.bench.players import load_player
from kamigym.bench.trial_runner import play_trial
from kamigym.errors import ConfigError
from kamigym.harness.config import LanguageModel
from kamigym.harness.providers import Provider, api_key
from kamigym.meter.inference import Prices
from kamigym.progress import progress

QUICK_DAYS, QUICK_SEEDS = {"sim": 2, "fork": 0.1, "live": 0.01}, 2


def models_from(names: list[str], base_url: str | None, prices: str | None) -> list[LanguageModel]:
    if not names and (base_url or prices):
        raise ConfigError("--base-url and --prices describe a --model. Give one.")
    if prices and not 1 <= prices.count(",") <= 3:
        raise ConfigError("--prices takes two to four numbers, such as 1,5 or 1,5,0.1,1.25.")
    table = prices and dict(zip(Prices.model_fields, prices.split(","), strict=False))
    parts = (name.partition(":") for name in names)
    return [
        LanguageModel.parse(
            {"provider": provider, "name": name, "base_url": base_url, "prices": table},
            "--model PROVIDER:NAME",
        )
        for provider, _, name in parts
    ]


def quick(manifest: Manifest) -> Manifest:
    seeds = manifest.seeds[: QUICK_SEEDS if manifest.backend == "sim" else 1]
    return manifest.changed(days=min(manifest.days, QUICK_DAYS[manifest.backend]), seeds=seeds)


def checked(run: Run, trials: list[Trial]) -> Run:
    """Mistakes show here, before anything is written or spent. It pins what it finds."""
    description = run.description
    for arm in (run.manifest.arms[at] for at in sorted({at for trial in trials for at in trial.arms})):
        if arm.agent == KAMI_AGENT:
            found, pinned = check_installation(arm.model, arm.knowledge), description.pins.kami_agent
            if pinned not in (None, found):
                raise ConfigError(
                    f"{run.folder} was started with kami-agent {pinned}, not {found}. Install that."
                )
            pins = description.pins.model_copy(update={"kami_agent": found})
            description = description.model_copy(update={"pins": pins})
        elif arm.agent != EXTERNAL:
            load_player(run, arm, warn=True)
        elif description.format > 1 and arm.name not in description.instructions:
            told = description.instructions | {arm.name: previewed_instructions(run, arm)}
            description = description.model_copy(update={"instructions": told})
    return replace(run, description=description)


def launch(run: Run, trials: list[Trial], chain: dict[str, Any], jobs: int | None, ray: str | None) -> None:
    """Saves a run that has been `checked`, and plays these trials of it."""
    for arm in (run.manifest.arms[at] for at in {at for trial in trials for at in trial.arms}):
        for model in run.manifest.config_of(arm).models.values():
            api_key(model) if arm.agent == KAMI_AGENT else Provider(model).close()
    run.save()
    if trials:
        run.check_pins()
        run.host.warm_up()
        agents = [run.manifest.game, *map(run.manifest.player_of, run.manifest.arms)]
        work = workers.Work(run.folder, run.host.home, agents, jobs or os.cpu_count() or 1)
        given = chain, run.sources.paths
        tasks = [workers.WorkItem(play_trial, (trial, *given), run.places_of(trial)) for trial in trials]
        with progress("Playing worlds", len(trials)) as update:
            for done, _ in enumerate(work.on_ray(tasks, ray) if ray else work.in_processes(tasks), 1):
                update(done)
