"""The site's main paths, in headless Chromium."""

import functools
import json
import re
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from benchmarks.browser import chromium, find_chromium
from kamigym.bench.results import interval
from tests.bench.provider import Provider
from tests.bench.runs import events, run
from tests.support import command
from tests.viewer.sites import copies, data, view

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:The server of")]
MARKUP = "</script><img src=x onerror=alert(1)>"
LIFE, BENCHMARK_LIFE = "run/arm-1/seed-1", "entry/own/life-1"
ADDRESSES = [
    "",
    "entry/run/arm-1",
    f"life/{LIFE}",
    f"life/{BENCHMARK_LIFE}?session=40",
    f"session/{LIFE}/1",
    "compare?a=run/arm-1&b=run/arm-2",
]


def model(turn, request):
    """Its second session has an error, and only its first a transaction."""
    number = int(re.search(r"Session (\d+)", json.dumps(request["messages"]))[1])
    note = "workspace_write", {"path": "notes.md", "content": f"{MARKUP}\nnote {number}"}
    calls = {1: [("harvest_start", {"kamis": [1]})], 2: [("no_such_tool", {})]}.get(number, [])
    return [*calls, note] if turn == 0 else [("set_next_wake", {"minutes": 120}), ("end_session", {})]


@pytest.fixture(scope="module")
def browser():
    if not find_chromium():
        pytest.skip("needs a browser: install Chromium or Chrome, and put it on PATH")
    with chromium() as started:
        yield started


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("viewer")
    with Provider(model) as server:
        arms = (
            f'[[arms]]\nname = "{MARKUP}"\nmodel = {server.model()}\n[[arms]]\nname = "b"\nagent = "scripted"'
        )
        assert run(folder, f"days = 0.3\nseeds = [1, 2, 3]\n{arms}").code == 0
    flags = "--agent", "learner", "--suite", "drift-short-v1", "--lives", 1, "--jobs", 1
    assert command("benchmark", "--out", folder / "entry", *flags).code == 0
    (copies(folder / "old", "journal-2.sqlite") / "broken.sqlite").write_text("no database")
    assert view(folder / "site", folder / "run", folder / "entry", folder / "old").code == 0
    return folder / "site"


@pytest.fixture
def visit(browser, site):
    """Opens an address. No page may fail, open a dialog, or ask for anything outside its site."""
    page, faults, roots = browser.new_page(viewport={"width": 1280, "height": 800}), [], {site.as_uri()}
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog.message))
    page.on("request", lambda asked: asked.url.startswith((*roots, "data:")) or faults.append(asked.url))

    def go(address, root=site.as_uri()):  # noqa: B008
        roots.add(root)
        page.goto("about:blank")
        page.goto(f"{root}/index.html#/{address}")
        page.wait_for_selector("main[aria-busy=false]")
        return page

    yield go
    page.close()
    assert faults == []


def test_the_leaderboard_ranks_an_entry_among_the_baselines_of_its_lives(visit, site):
    page, result = visit(""), json.loads((site.parent / "entry/result.json").read_text())
    board = page.locator(".board", has_text=result["fingerprint"])
    rows = {
        row[0].split()[0]: row
        for row in (each.locator("td").all_inner_texts() for each in board.locator("tbody tr").all())
    }
    assert {"informed", "frozen", "scripted", "idle"} < {*rows}
    assert (rows["entry"][2], rows["entry"][-1]) == (f"{result['score']:.2f}", "yes")
    scores = [float(row[2]) for row in rows.values()]
    assert scores == sorted(scores, reverse=True)
    expect(page.locator(".warning")).to_contain_text("broken.sqlite")


def test_a_click_on_the_curve_opens_that_moment_at_an_address_that_can_be_shared(visit, site):
    page, life = visit(f"life/{BENCHMARK_LIFE}"), data(site, f"{BENCHMARK_LIFE}/life")
    assert {mark["kind"] for mark in life["marks"]} == {"change", "death"}
    expect(page.locator(".keys").first).to_contain_text("informed")
    page.locator(".picks").first.click()
    heading = page.locator("h2[aria-live]")
    expect(heading).to_contain_text(re.compile(r"on day 1[34]\."))  # the middle of 28
    number = int(heading.inner_text().split()[1])
    page.keyboard.press("ArrowRight")
    expect(heading).to_contain_text(f"Session {number + 1} of")
    page = visit(page.url.partition("#/")[2])
    expect(heading).to_contain_text(f"Session {number + 1} of")
    expect(page.get_by_role("region", name="Party").locator("tbody tr")).to_have_count(10)
    expect(page.locator(".room.here")).to_have_count(1)


def test_a_session_has_its_prompt_calls_cost_and_diff_and_is_left_by_key_filter_or_search(visit, site):
    page = visit(f"session/{LIFE}/1")
    title, main = page.locator("h1"), page.locator("main")
    cost = f"${sum(float(bill['cost_usd']) for bill in events(site.parent / 'run', 'llm_call')[:2]):.4f}"
    for text in ("system", "Session 1.", "harvest_start", "transaction: success", "2,000 tokens in", cost):
        expect(main).to_contain_text(text)
    page.keyboard.press("j")
    expect(title).to_have_text("Session 2")
    assert page.locator(".diff del, .diff ins").all_inner_texts() == ["-note 1", "+note 2"]
    for only, shown in (("transactions", "Session 1"), ("errors", "Session 2")):
        page.get_by_label("Filter").select_option(only)
        expect(title).to_have_text(shown)
        expect(page.locator(".sessions h2")).to_have_text("1 of 4 sessions")
    page = visit(f"session/{LIFE}/1")
    page.keyboard.press("/")
    page.keyboard.type("NOTE 4\n")
    expect(title).to_have_text("Session 4")
    expect(page.locator(".diff mark")).to_have_text("note 4")


def test_a_comparison_has_the_paired_difference_and_the_widest_seed_first(visit, site):
    a, b = ({row["seed"]: row["profit"] for row in data(site, f"run/arm-{n}/entry")["lives"]} for n in (1, 2))
    page, (mean, spread) = visit(ADDRESSES[-1]), interval([a[seed] - b[seed] for seed in a])
    expect(page.locator("#difference")).to_have_text(f"{mean:.2f} ± {spread:.2f}")
    seeds = page.get_by_role("region", name="Seeds").locator("td:first-child").all_inner_texts()
    assert seeds == sorted(a, key=lambda seed: -abs(a[seed] - b[seed]))


@pytest.mark.parametrize("address", ADDRESSES)
def test_a_view_fits_400_pixels_and_keeps_markup_as_text(visit, address):
    visit("").set_viewport_size({"width": 400, "height": 800})
    page = visit(address)
    page.wait_for_function("() => document.documentElement.scrollWidth <= 400", timeout=5000)
    assert (MARKUP in page.locator("main").text_content()) == (BENCHMARK_LIFE not in address)
    assert page.locator("main img, main [role=alert]").count() == 0


def test_it_opens_from_a_host_and_loads_only_what_it_shows(visit, site):
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=site.parent)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        page = visit(f"session/{BENCHMARK_LIFE}/250", f"http://127.0.0.1:{server.server_port}/site")
        server.shutdown()
    expect(page.locator("h1")).to_have_text("Session 250")
    loaded = [path.rpartition("/")[2] for path in asked if "/data/" in path]
    assert loaded == ["index.js", "entry.js", "life.js", "from-201.js"]


@pytest.mark.parametrize("address", ["constructor", "life/../../x", f"session/{LIFE}/99"])
def test_a_wrong_address_says_so(visit, address):
    expect(visit(address).get_by_role("alert")).to_contain_text("has no")
