// A session, and the search among a life's sessions.

const FOLDED_CHARS = 700;
const LISTED_SESSIONS = 40;

/** @param {string} text @param {string} wanted In lower case. */
function highlighted(text, wanted) {
  const pattern = wanted && new RegExp(`(${wanted.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "gi");
  return pattern ? text.split(pattern).map((part, n) => (n % 2 ? html("mark", {}, part) : part)) : [text];
}

/** A long one is folded, unless it has what is searched for. @param {string | undefined} text */
function longText(text, label = "", wanted = "", foldedChars = FOLDED_CHARS) {
  if (!text) return false;
  const whole = html("pre", {}, ...highlighted(text, wanted));
  if (text.length <= foldedChars) return whole;
  const open = Boolean(wanted) && text.toLowerCase().includes(wanted);
  const start = `${label}${text.slice(0, 110)}… (${counted(text.length, "character")})`;
  return html("details", { open }, html("summary", {}, start), whole);
}

/** @param {Cost} cost */
function costOf({ usd, input_tokens, output_tokens, cache_read_tokens }) {
  const cached = cache_read_tokens ? ` (${fixed(cache_read_tokens, 0)} cached)` : "";
  const tokens = `${fixed(input_tokens, 0)} tokens in${cached}, ${fixed(output_tokens, 0)} out, `;
  return (input_tokens || output_tokens ? tokens : "") + dollars(usd);
}

/** @param {Call} call @param {string} wanted */
function callView({ tool, arguments: given, result, isError }, wanted) {
  return html(
    "div",
    { class: `call ${isError ? "failed" : ""}` },
    html("code", {}, "→ ", ...highlighted(tool, wanted)),
    longText(given === "{}" ? "" : given, "", wanted),
    isError && html("b", { class: "bad" }, " ✕ error"),
    result !== undefined && html("div", { class: "result" }, html("small", {}, "result"), longText(result || "(empty)", "", wanted)),
  );
}

/** @param {Step} step @param {string[]} prompts */
function stepView(step, prompts, wanted = "") {
  const isCall = step.kind === "call";
  const title = isCall ? html("code", {}, ...highlighted(step.tool ?? "", wanted)) : step.role;
  const remarks = [step.status && `transaction: ${step.status}`, step.stop && `stopped by ${step.stop}`, step.cost && costOf(step.cost)];
  const said = remarks.filter(Boolean).join(", ");
  const text = step.prompt === undefined ? step.text : prompts[step.prompt];
  return html(
    "article",
    { class: `step ${step.kind} ${step.error ? "failed" : ""}` },
    (title || said) && html("header", {}, title && html("b", {}, title), said && html("small", {}, ` ${said}`)),
    longText(step.thoughts, "Reasoning: ", wanted, 0),
    longText(text, "", wanted, step.kind === "reply" ? Infinity : FOLDED_CHARS),
    longText(step.arguments, "", wanted),
    ...(step.calls ?? []).map((call) => callView(call, wanted)),
    step.result && html("div", { class: "result" }, longText(step.result, "", wanted)),
    step.error && html("div", { class: "bad" }, html("b", {}, "✕ error "), ...highlighted(step.error, wanted)),
    step.hash && html("small", {}, ...highlighted(step.hash, wanted)),
  );
}

/** @param {FileChange[]} files @param {string} wanted */
function workspaceView(files, wanted) {
  /** @type {Record<string, "ins" | "del">} */
  const tags = { "+": "ins", "-": "del" };
  const changes = files.map(({ path, change, characters, lines }) => {
    const shown = lines.map((line) => html(tags[line[0]] ?? "span", {}, ...highlighted(line, wanted)));
    const remark = ` ${change === "same" ? "unchanged" : change}, ${counted(characters, "character")}`;
    const title = html("header", {}, html("code", {}, ...highlighted(path, wanted)), html("small", {}, remark));
    return html("article", { class: "step" }, title, shown.length > 0 && html("pre", { class: "diff" }, ...shown));
  });
  return [html("h2", {}, "Workspace, against the session before"), ...changes, note(!files.length && "It is empty.")];
}

/** @param {unknown} value @param {string} wanted @returns {boolean} */
function mentions(value, wanted) {
  if (typeof value === "string") return value.toLowerCase().includes(wanted);
  const entries = value && typeof value === "object" ? Object.entries(value) : [];
  return entries.some(([key, each]) => !["kind", "change", "moment"].includes(key) && mentions(each, wanted));
}

/** @type {{key: string, numbers: number[]}} The latest search, so that a step to the next match does not repeat it. */
let searched = { key: "", numbers: [] };

/** The numbers of the sessions. Only a search reads them. @param {Life} life @param {string} only @param {string} wanted */
async function matchingSessions(life, only, wanted) {
  const counts = only === "errors" || only === "transactions" || only === "changes" ? life.sessions[only] : undefined;
  const kept = life.sessions.day.map((_, n) => n + 1).filter((number) => !counts || counts[number - 1] > 0);
  if (!wanted) return kept;
  const key = JSON.stringify([life.id, wanted]);
  if (searched.key !== key) {
    const numbers = [];
    for (const start of life.partStarts) {
      const { sessions, prompts } = await loadPart(life, start);
      const inPrompt = prompts.map((prompt) => mentions(prompt, wanted));
      for (const [n, session] of sessions.entries()) {
        if (mentions(session, wanted) || session.steps.some((step) => inPrompt[step.prompt ?? -1])) numbers.push(start + n);
      }
    }
    searched = { key, numbers };
  }
  const found = new Set(searched.numbers);
  return kept.filter((number) => found.has(number));
}

/** @param {Life} life @param {string} only @param {string} text */
function searchForm(life, only, text) {
  const field = html("input", { type: "search", name: "q", value: text, placeholder: "Search this life", "aria-label": "Search this life" });
  const choices = [["", "all sessions"], ["errors", "with errors"], ["transactions", "with transactions"], ["changes", "that change a file"]];
  const options = choices.map(([value, name]) => html("option", { value, selected: value === only }, name));
  const filter = html("select", { name: "only", "aria-label": "Filter" }, ...options);
  const form = html("form", { role: "search" }, field, filter, html("button", {}, "Search"));
  const go = () => (location.hash = address(`session/${life.id}`, { q: field.value.trim(), only: filter.value }));
  form.onsubmit = (event) => (event.preventDefault(), go());
  filter.onchange = go;
  return { form, field };
}

/** @param {Life} life @param {number[]} numbers @param {number} shown @param {(number: number) => string} addressOf */
function sessionList(life, numbers, shown, addressOf) {
  const first = Math.max(numbers.findLastIndex((number) => number <= shown) - 5, 0);
  const items = numbers.slice(first, first + LISTED_SESSIONS).map((number) => {
    const { day, errors, transactions, changes, sleepSeconds } = life.sessions;
    const counts = [
      `day ${fixed(day[number - 1])}`,
      transactions[number - 1] && `${transactions[number - 1]} sent`,
      changes[number - 1] && "wrote",
      sleepSeconds[number - 1] && `slept ${duration(sleepSeconds[number - 1])}`,
      errors[number - 1] && `✕ ${counted(errors[number - 1], "error")}`,
    ];
    const attributes = { href: addressOf(number), "aria-current": number === shown && "page" };
    return html("li", {}, html("a", attributes, number), html("small", {}, ` ${counts.filter(Boolean).join(", ")}`));
  });
  const title = `${fixed(numbers.length, 0)} of ${counted(life.sessions.day.length, "session")}`;
  return html("nav", { class: "sessions", "aria-label": "Sessions" }, html("h2", {}, title), html("ul", {}, ...items));
}

/** @param {Life} life @param {number} number @param {string} wanted */
async function sessionParts(life, number, wanted) {
  const { session, prompts } = await loadSession(life, number);
  const { usd = 0, input_tokens = 0, output_tokens = 0, cache_read_tokens = 0 } = session;
  return [
    facts([
      ["day", link(address(`life/${life.id}`, { session: number }), fixed(life.sessions.day[number - 1]))],
      ["inference", session.usd !== undefined && costOf({ usd, input_tokens, output_tokens, cache_read_tokens })],
      ["ended by", session.ending],
      ["sleep", session.sleepSeconds !== undefined && duration(session.sleepSeconds)],
    ]),
    ...session.steps.map((step) => stepView(step, prompts, wanted)),
    note(!session.steps.length && "It sent nothing."),
    ...(session.workspace ? workspaceView(session.workspace, wanted) : []),
  ];
}

/** @param {Index} index @param {string[]} path @param {URLSearchParams} query @returns {Promise<View>} */
async function sessionView(index, path, query) {
  const life = await loadLife(index, path);
  const [only, text] = [query.get("only") ?? "", query.get("q") ?? ""];
  const numbers = await matchingSessions(life, only, text.toLowerCase());
  const number = path[3] ? Number(path[3]) : numbers[0];
  const addressOf = (/** @type {number} */ other) => address(`session/${life.id}/${other}`, { q: text, only });
  const [previous, next] = [numbers.findLast((other) => other < number), numbers.find((other) => other > number)];
  /** @param {number | undefined} other @param {string} name */
  const stepper = (other, name) => (other ? html("a", { href: addressOf(other), name }, name) : html("span", { class: "note" }, name));
  const goTo = (/** @type {number | undefined} */ other) => () => other && (location.hash = addressOf(other));
  const { form, field } = searchForm(life, only, text);
  const title = number === undefined ? "No session matches" : `Session ${number}`;
  const body = number === undefined ? [] : await sessionParts(life, number, text.toLowerCase());
  const parts = [
    trail([link(address(`entry/${life.entry.id}`), life.entry.name), link(address(`life/${life.id}`, { session: number }), lifeTitle(life.row))]),
    html("h1", {}, title),
    html("div", { class: "controls" }, stepper(previous, "← Previous"), stepper(next, "Next →"), form),
    Boolean(only || text) &&
      html("p", { role: "status" }, `Matches: ${counted(numbers.length, "session")}. `, body.length > 0 && !numbers.includes(number) && "This one is not among them."),
    note("Keys: ← or k for the previous session, → or j for the next, and / to search."),
    html("div", { class: "reading" }, html("div", {}, ...body), sessionList(life, numbers, number, addressOf)),
  ];
  const keys = { ArrowLeft: goTo(previous), k: goTo(previous), ArrowRight: goTo(next), j: goTo(next), "/": () => field.focus() };
  return { title: `${title}, ${life.entry.name}`, parts, keys };
}
