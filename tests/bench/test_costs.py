"""What `run` and `benchmark` say that a model will cost."""

import json

import pytest

from tests.bench.provider import Provider
from tests.bench.runs import run
from tests.support import command

MODEL = '{ provider = "anthropic", name = "m", prices = { input = 1, output = 5%s } }'


def test_a_dry_run_prices_each_arm_with_a_model_and_needs_no_key(tmp_path, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    text = 'days = 2\nseeds = [0, 1]\n[[arms]]\nname = "offline"\n'
    for name, cache, minutes in (
        ("plain", "", 60),
        ("cached", ", cache_read = 0.1", 60),
        ("sleepy", "", 240),
    ):
        text += f'[[arms]]\nname = "{name}"\nmodel = {MODEL % cache}\nsleep_minutes = {minutes}\n'
    result = run(tmp_path, text, "--dry-run")
    plain, cached, sleepy = json.loads(result.out)["arms"]
    tokens_in = sum(plain["prompt_tokens"] + 400 + 550 * call for call in range(8))
    assert plain["usd"] == pytest.approx(2 * 48 * (tokens_in + 5 * 8 * 150) / 1e6)
    assert cached["usd"] < plain["usd"] / 2 and sleepy["usd"] == pytest.approx(plain["usd"] / 4)
    assert (plain["limit"], plain["most_usd"]) == ("wallet", pytest.approx(2 * 0.02 * 3000))
    assert "no caching" in result.err and not (tmp_path / "run").exists()
    capped = run(tmp_path, f"budget_usd = 0.5\n{text}", "--dry-run").json["arms"][0]
    assert (capped["usd"], capped["most_usd"], capped["limit"]) == (1, 1, "budget")


def test_it_knows_the_real_prompt_and_on_a_resume_only_what_is_left(tmp_path):
    with Provider(lambda *_: [("end_session", {})] if len(server.served) < 6 else 401) as server:
        text = f'days = 0.5\nbudget_usd = 1\n[[arms]]\nname = "a"\nmodel = {server.model()}'
        (before,) = run(tmp_path, text, "--dry-run").json["arms"]
        assert run(tmp_path, text).err.startswith("Inference will cost about $")
    assert before["prompt_tokens"] == pytest.approx(len(json.dumps(server.served[0])) / 4, rel=0.2)
    (left,) = run(tmp_path, text, "--dry-run").json["arms"]
    assert (left["usd"], left["most_usd"]) == pytest.approx((6 * 0.00107, 1 - 6 * 0.00107))


def test_the_benchmark_counts_its_controls(tmp_path):
    flags = ["--suite", "drift-short-v1", "--model", "anthropic:m", "--prices", "1,5", "--dry-run", "--json"]
    alone, controlled = (
        command("benchmark", *flags, "--out", tmp_path / "out", more).json["arms"][0]
        for more in ("--no-controls", "--controls")
    )
    assert (alone["lives"], controlled["lives"], controlled["most_usd"]) == (5, 15, pytest.approx(10))
    assert controlled["unlimited_usd"] == pytest.approx(3 * alone["unlimited_usd"])
    assert not (tmp_path / "out").exists()
