// A life: its curves, and the moment that is chosen on them.

/** @type {Record<string, string>} */
const ENDINGS = {
  t_max: "It lived to its last day.",
  horizon: "It lived to its last day.",
  death: "It died, since it could not pay for another session.",
  budget: "Its budget for inference was spent.",
  lost: "It was lost.",
  unfinished: "It is not over.",
};

/** @param {Life} life @param {number} day The session that began nearest to it. */
function sessionNear(life, day) {
  const days = life.sessions.day;
  const before = Math.max(days.findLastIndex((each) => each <= day), 0);
  return 1 + before + Number(days[before + 1] - day < day - days[before]);
}

/** @param {Life} life @returns {[Line[], Line[]]} The balance's lines, and those of its terms. */
function linesOf({ curves, informed }) {
  const { day, balance, marked, earnings, ...costs } = curves;
  /** @param {string} name @param {number[]} amount */
  const line = (name, amount) => ({ name, curve: { day, amount } });
  const hasUnsold = marked.some((amount, n) => amount !== balance[n]);
  const balances = [
    line("balance", balance),
    ...(hasUnsold ? [line("with its unsold MUSU", marked)] : []),
    ...(informed ? [{ name: "informed, with its unsold MUSU", curve: informed }] : []),
  ];
  const spent = Object.entries(costs).filter(([, amounts]) => amounts.some(Boolean));
  const terms = [line(hasUnsold ? "earnings, sold or not" : "earnings", earnings), ...spent.map((cost) => line(...cost))];
  return [balances, terms.slice(0, LINE_STYLES.length)];
}

/** @param {Life} life @param {number} number */
async function momentParts(life, number) {
  const { session } = await loadSession(life, number);
  const { atlas } = life;
  const { moment } = session;
  const calls = session.steps.filter((step) => step.kind === "call" || step.error);
  const said = session.steps.findLast((step) => step.kind === "reply" && step.text)?.text;
  const decision = html(
    "section",
    { class: "decision" },
    html("h3", {}, "Its decision"),
    said && html("blockquote", {}, said.length > 600 ? `${said.slice(0, 600)}…` : said),
    ...calls.slice(0, 8).map((step) => stepView(step, [])),
    note(calls.length > 8 && `And ${calls.length - 8} more.`, !calls.length && "It sent nothing."),
    note(session.sleepSeconds !== undefined && `Then it slept for ${duration(session.sleepSeconds)}.`),
    note(Boolean(session.usd) && `This session's inference cost ${dollars(session.usd ?? 0)}.`),
    link(address(`session/${life.id}/${number}`), "Open the whole session"),
  );
  if (!atlas) return [decision];
  const party = moment ? partyTable(atlas, moment) : [note("This life cannot be played again, so its party is not known.")];
  return [
    decision,
    html("section", {}, html("h3", {}, moment ? `The party on waking, in ${roomName(atlas, moment.room)}` : "The party"), ...party),
    html("section", {}, html("h3", {}, "The path"), ...pathMap(atlas, life, number, moment)),
  ];
}

/** @param {Life} life @param {(number: number) => void} open */
function markList(life, open) {
  const items = life.marks.map((mark) => {
    const number = Math.min(life.sessions.day.findLastIndex((day) => day < mark.day) + 2, life.sessions.day.length);
    const day = link(address(`life/${life.id}`, { session: number }), `Day ${fixed(mark.day)}`);
    day.onclick = (event) => (event.preventDefault(), open(number));
    return html("li", {}, `${MARKS[mark.kind].sign} `, day, `: ${mark.text}`);
  });
  const title = html("summary", {}, `Deaths, kills and hidden changes (${items.length})`);
  return items.length > 0 && html("details", {}, title, html("ul", { class: "marks" }, ...items));
}

/** @param {Index} index @param {string[]} path @param {URLSearchParams} query @returns {Promise<View>} */
async function lifeView(index, path, query) {
  const life = await loadLife(index, path);
  const { entry, row } = life;
  const count = life.sessions.day.length;
  const [balances, terms] = linesOf(life);
  const onPick = (/** @type {number} */ day) => void open(sessionNear(life, day)).then(reveal);
  // On a narrow screen the moment lies below both charts.
  const reveal = () => heading.getBoundingClientRect().top > innerHeight - 120 && heading.scrollIntoView();
  const charts = [
    dayChart(`Balance, ${entry.unit}`, balances, { marks: life.marks, onPick }),
    dayChart(`Earnings and costs so far, ${entry.unit}`, terms, { onPick }),
  ];
  const slider = html("input", { type: "range", min: 1, max: count, "aria-label": "The session that is shown" });
  const [heading, panel] = [html("h2", { "aria-live": "polite" }), html("div", { class: "moment" })];
  let shown = 0;
  /** @param {number} wanted */
  async function open(wanted, keepsAddress = false) {
    if (!count) return;
    const number = (shown = Math.min(Math.max(Math.trunc(wanted) || 1, 1), count));
    slider.value = String(number);
    if (!keepsAddress) history.replaceState(null, "", address(`life/${life.id}`, { session: number }));
    for (const chart of charts) chart.choose(life.sessions.day[number - 1]);
    const parts = await momentParts(life, number).catch((error) => [failure(error)]);
    if (number !== shown) return;
    heading.textContent = `Session ${number} of ${count}, on day ${fixed(life.sessions.day[number - 1])}`;
    panel.replaceChildren(...parts);
  }
  slider.oninput = () => open(slider.valueAsNumber);
  await open(Number(query.get("session") ?? count), true);
  const title = `${lifeTitle(row)} of ${entry.name}`;
  const errors = link(address(`session/${life.id}`, { only: "errors" }), row.errors);
  const parts = [
    trail([link(address(`entry/${entry.id}`), entry.name)]),
    html("h1", {}, title),
    html("p", {}, `${ENDINGS[row.ending] ?? row.ending} ${life.why}`),
    facts([
      ["days", fixed(row.days, 1)],
      [`profit, ${entry.unit}`, fixed(row.profit, 3)],
      ["sessions", count > 0 ? link(address(`session/${life.id}/1`), fixed(count, 0)) : 0],
      ["errors", row.errors ? errors : 0],
    ]),
    html("div", { class: "pair" }, ...charts.map((chart) => chart.figure)),
    note(life.hides && row.ending === "unfinished" && "Hidden changes and informed's curve show once the life is over."),
    markList(life, open),
    heading,
    count > 0 && note("Click a curve, move the slider, or press ← and →."),
    count > 0 && slider,
    panel,
  ];
  return { title, parts, keys: { ArrowLeft: () => open(shown - 1), ArrowRight: () => open(shown + 1) } };
}
