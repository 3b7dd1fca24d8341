"""Each provider's API, against mocks that are as strict."""

import asyncio
import contextlib
import json
import subprocess
import sys
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from genai_prices import Usage as TheirUsage
from genai_prices import calc_price

from examples.other_world import Fishery
from kamigym.agents.llm import LlmAgent, PlaybookOptimiser
from kamigym.errors import ConfigError
from kamigym.harness.config import LanguageModel
from kamigym.harness.prompt_size import PromptSizes
from kamigym.harness.providers import Provider as Client
from kamigym.harness.providers import ProviderError
from kamigym.meter.inference import Prices, Usage
from tests.bench import wire
from tests.bench.lives import Script, model_at, of_kind, one_session
from tests.bench.provider import TOO_LONG, Cut, Provider

pytestmark = pytest.mark.filterwarnings("ignore:The server of")  # the mocks count the same for any prompt
NAMES = {
    "anthropic": "claude-sonnet-5-5",
    "openai": "gpt-6-astra",
    "google": "gemini-3.8-flash",
    "deepseek": "deepseek-v4-pro",
    "openai-compatible": "m",
}
each_provider = pytest.mark.parametrize("provider", NAMES)
each_api = pytest.mark.parametrize("provider", ["anthropic", "openai", "google", "openai-compatible"])
FISH, SELL, END = ("fish", {"ground": 1}), ("sell", {}), ("end_session", {})
DAY = [[FISH, ("fish", {"ground": 9})], [], [SELL], [END]]
HELLO = [{"role": "user", "content": "Hello."}]


def named(server, provider, **more):
    return model_at(server, provider, NAMES[provider], **more)


def turns(*replies):
    return lambda turn, _: replies[turn]


def ask(model, messages=HELLO, tools=(), system=""):
    with contextlib.closing(Client(model)) as client:
        return client.complete(system, messages, list(tools), 100)


def stored(folder):
    return (folder / "transcripts/session-0001.jsonl").read_text()


@each_provider
def test_a_reply_goes_back_whole_and_in_order_also_after_a_resume(tmp_path, provider):
    with Provider(turns(*DAY), thinks=True) as server:
        whole = one_session(model := named(server, provider), folder=tmp_path / "whole")
        server.play = turns(*DAY[:2], 503)
        with pytest.raises(ProviderError, match="again later"):
            one_session(model, folder=tmp_path)
        server.play = turns(*DAY)
        assert one_session(model, folder=tmp_path) == whole
    assert server.served[:4] == server.served[4:] and stored(tmp_path) == stored(tmp_path / "whole")
    assert of_kind(whole, "tool_call", "ok") == [True, False, True, True]
    counts = [set(of_kind(whole, "llm_call", f"{kind}_tokens")) for kind in ("input", "cache_read", "output")]
    assert counts == [{1000}, {wire.READ}, {wire.OUTPUT}]
    assert json.dumps(Fishery.tools[0].declaration()["input_schema"]["properties"]) in json.dumps(
        server.served[0]["tools"]
    )


def test_a_transcript_with_anthropics_own_blocks_goes_on():
    thinking = wire.Anthropic().reply([FISH], 0, thinks=True, is_cut=False)["content"][::2]
    calls = [{"id": "toolu_0_0", "name": "sell", "arguments": {}}]
    said = {"role": "assistant", "content": "Well.", "tool_calls": calls, "blocks": thinking}
    answer = {"role": "tool", "tool_call_id": "toolu_0_0", "content": "No.", "is_error": True}
    with Provider(lambda *_: []) as server:
        ask(named(server, "anthropic"), [*HELLO, said, answer])
    _, sent, answered = server.served[0]["messages"]
    assert [block["type"] for block in thinking] == ["thinking", "redacted_thinking"]
    assert sent["content"][:2] == thinking and answered["content"][0]["is_error"]


@each_api
def test_a_callers_own_messages_and_edits_are_sent(provider):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,aW1hZ2Uh"}}
    call = {"id": "mine", "type": "function", "function": {"name": "fish", "arguments": '{"ground": 4321}'}}
    with Provider(lambda *_: [FISH, SELL]) as server:
        reply = ask(model := named(server, provider))
        messages = [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": [{"type": "text", "text": "Look."}, image]},
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "mine", "content": "Caught."},
            reply.message | {"content": "Reworded.", "tool_calls": reply.tool_calls[1:]},
            {"role": "tool", "tool_call_id": reply.tool_calls[1]["id"], "content": "Sold."},
        ]
        ask(model, messages)
        with pytest.raises(ConfigError, match="Message 2 is not in OpenAI's form"):
            ask(model, [*HELLO, {"role": "narrator", "content": ""}])
    sent = json.dumps(server.served[1])
    assert all(text in sent for text in ("Be brief.", "Look.", "aW1hZ2Uh", "4321", "Reworded.", "Sold."))
    assert wire.TEXT not in sent and sent.count("ground") == 1


def test_no_image_is_fetched():
    with Provider(lambda *_: []) as server, pytest.raises(ConfigError, match="data: URL"):
        image = {"type": "image_url", "image_url": {"url": f"{server.url('google')}/a.png"}}
        ask(named(server, "google"), [{"role": "user", "content": [image]}])


def test_a_compatible_server_may_leave_out_all_but_its_usage():
    calls = [{"function": {"name": "fish", "arguments": {"ground": 1}}}, {}]
    usage = {"prompt_tokens": 9, "completion_tokens": 2, "total_tokens": 30}
    body = {"choices": [{"message": {"content": "\ud83d", "tool_calls": calls}}], "usage": usage}
    with Provider(lambda *_: (200, body)) as server:
        reply = ask(model_at(server))
        answers = [{"role": "tool", "tool_call_id": call["id"], "content": ""} for call in reply.tool_calls]
        assert ask(model_at(server), [*HELLO, reply.message, *answers]) == reply
    assert [call["arguments"] for call in reply.tool_calls] == [{"ground": 1}, None]
    assert reply.usage["output_tokens"] == 21


@each_api
def test_a_reply_without_usage_is_an_error(provider):
    api = {"anthropic": wire.Anthropic, "openai": wire.Responses, "google": wire.Gemini}.get(
        provider, wire.Chat
    )
    body = {key: value for key, value in api().reply([], 0, False, False).items() if "usage" not in key}
    with Provider(lambda *_: (200, body)) as server, pytest.raises(ProviderError, match="no usage to bill"):
        ask(named(server, provider))


@pytest.mark.parametrize(
    ("apis", "params", "asked"),
    [
        (["completions"], {}, ["responses", "completions", "completions"]),
        (["completions", "responses"], {"seed": 1}, ["completions"] * 2),
        (["completions", "responses"], {"reasoning_effort": "low"}, ["responses"] * 2),
    ],
)
def test_openai_uses_chat_completions_only_where_a_server_or_params_need_it(apis, params, asked):
    with Provider(turns([SELL], [END]), apis=apis) as server:
        one_session(model_at(server, "openai", "o4-custom", params=params))
    assert server.asked == asked
    assert server.served[0].get("reasoning", {}).get("effort") == params.get("reasoning_effort")


@each_provider
def test_params_caching_keys_and_proxies(monkeypatch, provider):
    monkeypatch.setenv("MY_KEY", "secret-key")
    with Provider(lambda *_: []) as server, Provider(lambda *_: []) as proxy:
        for name in ("HTTP_PROXY", "http_proxy"):
            monkeypatch.setenv(name, proxy.url("anthropic"))
            monkeypatch.delenv(name.replace("HTTP", "NO").replace("http", "no"), raising=False)
        model = named(server, provider, params={"novel": 0.25}, api_key_variable="MY_KEY")
        ask(model, system="Rules.")
        server.play = lambda *_: 401
        with pytest.raises(ProviderError, match="HTTP 401") as raised:
            ask(model)
    (sent,) = server.served
    assert sent.get("generationConfig", sent)["novel"] == 0.25 and not proxy.asked
    assert "secret-key" in server.headers[0] and "secret-key" not in str(raised.value)
    assert ("cache" in json.dumps(sent)) == (provider in ("anthropic", "openai"))


def test_google_is_retried_too():
    failures = [503]
    with Provider(lambda *_: failures.pop() if failures else []) as server:
        assert ask(named(server, "google", retries=1)).text == wire.TEXT
    assert len(server.asked) == 2


def test_a_model_can_be_asked_inside_an_event_loop():
    async def within(model):
        return ask(model).text

    with Provider(lambda *_: []) as server:
        assert asyncio.run(within(model_at(server))) == wire.TEXT


@pytest.mark.trial
def test_only_the_client_that_is_used_is_imported():
    code = """
import sys
from kamigym.agents.llm import LlmAgent
from kamigym.harness.config import LanguageModel
from kamigym.harness.providers import Provider
libraries = {"anthropic", "google.genai", "openai", "pydantic_ai", "tiktoken"}
assert not libraries & set(sys.modules)
Provider(LanguageModel(provider="deepseek", name="m", base_url="http://127.0.0.1")).close()
assert libraries & set(sys.modules) == {"openai", "pydantic_ai"}
"""
    subprocess.run([sys.executable, "-c", code], check=True, timeout=120)


@each_api
def test_only_a_refusal_for_length_ends_just_the_session(provider):
    with Provider(turns([SELL], TOO_LONG)) as server:
        with pytest.warns(UserWarning, match="Session 1 ended early.*too long for it"):
            assert of_kind(one_session(named(server, provider)), "session_end", "reason") == ["errors"]
        server.play = turns([SELL], (400, "Unsupported parameter: 'top_k'."))
        with pytest.raises(ProviderError, match=r"top_k.*resumes the run"):
            one_session(named(server, provider))
        server.play = turns(TOO_LONG)
        with pytest.raises(ProviderError, match="longer context"):  # no session could ever begin
            one_session(named(server, provider))


def test_a_world_that_cannot_be_paused_shows_the_error_and_goes_on():
    game = Fishery(0)
    game.can_rewind = False
    with (
        Provider(turns([SELL], (400, "No top_k."))) as server,
        pytest.warns(UserWarning, match="the life goes on.*No top_k"),
    ):
        assert of_kind(one_session(model_at(server), game=game), "session_end", "reason") == ["errors"]


@each_api
def test_the_calls_of_a_cut_reply_are_refused_and_the_model_is_told(provider):
    with Provider(turns(Cut([FISH] * 6), Cut([]), [END]), thinks=True) as server:
        events = one_session(named(server, provider), game=(game := Fishery(0)))
    assert (game.now(), of_kind(events, "session_end", "reason")) == (0, ["agent"])
    told = json.dumps(server.served[-1])
    assert (told.count("none of its calls is made"), told.count("before it called a tool")) == (6, 1)
    assert "_cut_off" not in told + json.dumps(events)


def test_a_cut_call_is_refused_however_an_agent_passes_it_on():
    def play(session):
        (call,) = session.llm.complete("Go.", session.tools).tool_calls
        session.call(call["name"], json.loads(call["arguments"]))
        session.call(call["name"], **json.loads(call["arguments"]))

    with Provider(turns(Cut([FISH]))) as server:
        errors = of_kind(one_session(model_at(server), lambda _: Script(play)), "tool_call", "error")
    assert ["cut off" in error for error in errors] == [True, True]


def test_a_cut_playbook_is_not_written():
    def play(_, request):
        revision = "revise_playbook", {"playbook": "Never", "evidence": "the log"}
        return Cut([revision]) if len(request["tools"]) == 1 else [END]

    with Provider(play) as server:
        events = one_session(model_at(server), lambda life: LlmAgent(PlaybookOptimiser(life, 1, 9)))
    assert (
        not of_kind(events, "workspace_write", "path") and "cut off" in of_kind(events, "error", "error")[0]
    )


def test_a_count_that_stops_growing_shows_a_cut_but_an_honest_one_does_not(recwarn):
    def play(turn, request):
        calls = [("workspace_write", {"path": "a", "content": ""}), ("get_status", {})] if turn < 3 else [END]
        body = wire.Chat().reply(calls, turn, False, False)
        tokens = min(len(json.dumps(request)) // 4, context_tokens)
        return 200, body | {"usage": {"prompt_tokens": tokens, "completion_tokens": 1}}

    for context_tokens, warned in ((10**6, 0), (900, 1)):  # noqa: B007
        with Provider(play) as server:
            counts = of_kind(one_session(model_at(server)), "llm_call", "input_tokens")
        assert sum("saw only part" in str(each.message) for each in recwarn) == warned
    assert counts[0] < counts[-1] == 900


def test_a_prompt_that_the_server_cut_is_warned_of_once(recwarn):
    with Provider(lambda *_: []) as server:  # it counts 1,000 tokens
        for count, warned in ((1000, 0), (1900, 1), (3000, 1)):
            messages = [{"role": "user", "content": "word " * count}]
            PromptSizes(model_at(server)).warn_if_cut("", messages, [], 1000)
            assert sum("counted 1,000 tokens" in str(each.message) for each in recwarn) == warned


@pytest.mark.parametrize(
    "name", ["openai:gpt-6-astra", "google:gemini-3.1-pro-preview", "deepseek:deepseek-v4-pro"]
)
def test_every_tier_is_billed_as_genai_prices_does(name):
    model = LanguageModel.parse(name, "").priced()
    assert LanguageModel.model_validate_json(model.model_dump_json()) == model
    for tokens in (1000, 200_000, 200_001, 272_000, 272_001):
        used = {"input_tokens": tokens, "output_tokens": 70, "cache_read_tokens": 500}
        theirs = calc_price(
            TheirUsage(**used),
            model.name,
            provider_id=model.provider,
            genai_request_timestamp=datetime.now(UTC),
        )
        assert model.prices.usd(Usage(**used)) == theirs.total_price


def test_a_manifest_can_give_tiers_and_flat_prices_are_stored_as_ever():
    flat = {"input": 1, "output": 5}
    tiers = [{"above_tokens": 100, "input": 3, "output": 9}, {"above_tokens": 10, "input": 2, "output": 7}]
    prices = Prices(**flat, tiers=tiers)
    billed = [prices.usd(Usage(input_tokens=count, output_tokens=1)) * 10**6 for count in (10, 11, 101)]
    assert billed == [Decimal(15), 29, 312]
    assert [*Prices(**flat).model_dump()] == ["input", "output", "cache_read", "cache_write"]
    with pytest.raises(ConfigError, match="same above_tokens"):
        Prices.parse(flat | {"tiers": tiers * 2}, "")
