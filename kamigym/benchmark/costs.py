"""The estimate for an entry with a model, over the lives and controls that its folder lacks."""

from collections.abc import Iterator

from kamigym.bench.estimate import Estimate, bundled_prompt, life_left
from kamigym.bench.kami_agent.life import fixed_prompt
from kamigym.bench.manifest import KAMI_AGENT
from kamigym.benchmark.folder import SubmissionFolder
from kamigym.benchmark.lives import OWN, SWAPPED, WIPED
from kamigym.benchmark.sessions import OBJECTIVE, TELEMETRY_FILE, SessionWorld, config_of
from kamigym.files import JsonLines
from kamigym.harness.life import Life


def estimates(submission: SubmissionFolder) -> Iterator[Estimate]:
    entry, suite, lives = submission.entry, submission.suite, []
    for role in (role for role in submission.roles if entry.model and role in (OWN, WIPED, SWAPPED)):
        for life in (life for life in range(entry.lives) if not submission.has(life, role)):
            log = JsonLines(submission.folder / submission.place_of(life, role) / TELEMETRY_FILE)
            lives.append(life_left((e for _, e in log.read()), suite.days, float(submission.life_budget_usd)))
    if lives:
        is_kami_agent, config = entry.agent == KAMI_AGENT, config_of(submission)
        world = SessionWorld(suite, submission.seeds[0], for_kami_agent=is_kami_agent)
        prompt = (
            fixed_prompt(world, config, OBJECTIVE) if is_kami_agent else bundled_prompt(Life(world, config))
        )
        yield Estimate(entry.agent, config, prompt, lives)
