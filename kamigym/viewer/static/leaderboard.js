// The first page, and the page of one entry.

const CURVE_NOTE = "In a benchmark this curve also counts unsold MUSU, so its end can differ from the profit.";

/** @param {Entry} entry */
function termsNote({ unit }) {
  return note(
    `Earnings and costs are in ${unit}. Earnings include what is not sold yet, so they can exceed profit and costs together. `,
    "In a benchmark each decision has a fixed fee, and a model's inference is paid outside the balance.",
  );
}

/** @param {boolean | null} value @param {string} unknown */
function yesOrNo(value, unknown) {
  return value === null ? unknown : value ? "yes" : "no";
}

/** @param {Entry} entry */
function scoreOf({ score, scoreInterval }) {
  return fixed(score) + (scoreInterval ? ` (${fixed(scoreInterval[0])}\u00a0to\u00a0${fixed(scoreInterval[1])})` : "");
}

/** @param {Entry} entry */
function verifiedOf(entry) {
  return entry.verified === false ? html("b", { class: "bad" }, "✕ no") : yesOrNo(entry.verified, "not checked");
}

/** @param {Entry} entry */
function entryName(entry) {
  const remarks = [entry.isBaseline && "baseline", entry.player !== entry.name && entry.player];
  const said = [...remarks, !entry.isFinished && "unfinished"].filter(Boolean).join(", ");
  return html("span", {}, link(address(`entry/${entry.id}`), entry.name), said && html("small", {}, ` ${said}`));
}

/** Only a finished entry whose figures hold gets a rank. @param {Entry[]} entries @param {boolean} hasScores */
function ranking(entries, hasScores) {
  /** @param {Entry} entry */
  const counts = (entry) => entry.isFinished && entry.verified !== false && entry.profit !== null;
  /** @param {Entry} entry */
  const merit = (entry) => (hasScores ? entry.score : entry.profit) ?? -1e99;
  const sorted = entries.toSorted((a, b) => Number(counts(b)) - Number(counts(a)) || merit(b) - merit(a));
  return sorted.map((entry) => ({
    entry,
    rank: counts(entry) ? 1 + sorted.filter((other) => counts(other) && merit(other) > merit(entry)).length : "–",
  }));
}

/** @param {Board} board @param {Entry[]} entries */
function boardTable(board, entries) {
  const hasScores = entries.some((entry) => entry.score !== null);
  const score = hasScores ? [`${board.scoreName ?? "score"} (95% interval)`] : [];
  const columns = ["entry", "rank", ...score, `profit, ${entries[0].unit}`, "died", "inference", "cost is", "learns"];
  const rows = ranking(entries, hasScores).map(({ entry, rank }) => [
    entryName(entry),
    rank,
    ...score.map(() => scoreOf(entry)),
    withSpread(entry.profit, entry.profitSpread),
    `${entry.deaths} of ${entry.lives}`,
    entry.usd === null ? "–" : dollars(entry.usd),
    entry.metering ?? "–",
    yesOrNo(entry.learns, "not tested"),
    verifiedOf(entry),
  ]);
  return table(board.title, [...columns, "verified"], rows, true);
}

/** @param {Index} index @returns {Promise<View>} */
async function leaderboardView(index) {
  const boards = index.boards.map((board, number) => {
    const all = index.entries.filter((entry) => entry.board === board.id && entry.isRanked);
    // Each entry with its own --seed brings the references of its lives.
    const entries = all.filter((entry) => !entry.isBaseline || entry === all.find((each) => each.isBaseline && each.name === entry.name));
    const isOwn = entries.some((entry) => entry.source);
    const isFirstOfItsSuite = index.boards.findIndex((other) => other.suite === board.suite) === number;
    const open = isOwn || (isFirstOfItsSuite && board.suite === "drift-v1");
    const title = html("summary", {}, html("h2", {}, board.title), !isOwn && html("small", {}, " only baselines"));
    return html("details", { open, class: "board" }, title, note(board.note), boardTable(board, entries));
  });
  const problems = html(
    "section",
    { class: "warning" },
    html("b", {}, "Some files could not be read. All the rest is shown."),
    html("ul", {}, ...index.problems.map((problem) => html("li", {}, problem))),
  );
  const explanation = note(
    "Each table ranks entries that played the same lives. Profit and inference are means for one life. ",
    "A score is 0 for frozen, our best policy without memory, and 1 for informed, which is told what is hidden. ",
    "An entry is verified if playing its actions again gives its figures.",
  );
  const parts = [html("h1", {}, "Leaderboard"), explanation, index.problems.length > 0 && problems, ...boards];
  return { title: "Leaderboard", parts };
}

/** The earnings and costs that any of these lives has. @param {LifeRow[]} lives */
function termsOf(lives) {
  const names = new Set(lives.flatMap((row) => Object.keys(row.terms ?? {})));
  return [...names].filter((name) => lives.some((row) => row.terms?.[name]));
}

/** @param {Index} index @param {string[]} path @returns {Promise<View>} */
async function entryView(index, path) {
  const entry = findEntry(index, path.join("/"));
  const { lives, curve, notes } = await loadEntry(entry);
  const kin = index.entries.filter((other) => other !== entry && other.id.startsWith(`${path[0]}/`));
  const terms = termsOf(lives);
  const rows = lives.map((row) => [
    lifeLink(entry, row, row.name ? lifeTitle(row) : `Seed ${row.seed}`),
    ["horizon", "t_max"].includes(row.ending) ? "lived to the end" : row.ending,
    fixed(row.days, 1),
    fixed(row.profit, 3),
    ...terms.map((term) => fixed(row.terms?.[term], 3)),
    fixed(row.sessions, 0),
    fixed(row.errors, 0),
  ]);
  const comparisons = (entry.source ? kin : []).map((other) => {
    const compare = link(address("compare", { a: entry.id, b: other.id }), "compare");
    return html("li", {}, link(address(`entry/${other.id}`), other.name), " (", compare, ")");
  });
  const board = index.boards.find((each) => each.id === entry.board);
  const parts = [
    trail([]),
    html("h1", {}, entry.name),
    note(board?.title),
    facts([
      ["played by", entry.player],
      [board?.scoreName ?? "score", entry.score !== null && scoreOf(entry)],
      [`profit, ${entry.unit}`, withSpread(entry.profit, entry.profitSpread)],
      ["inference for a life", entry.usd !== null && `${dollars(entry.usd)}, ${entry.metering}`],
      ["learns", yesOrNo(entry.learns, "not tested")],
      ["verified", verifiedOf(entry)],
    ]),
    ...notes.map((text) => note(text)),
    html("ul", { class: "keys" }, html("li", {}, link(address("compare", { a: entry.id }), "Compare it with another entry")), ...comparisons),
    curve && dayChart(`Mean profit so far, ${entry.unit}`, [{ name: entry.name, curve }], { height: 220 }).figure,
    Boolean(curve && board?.suite) && note(CURVE_NOTE),
    html("h2", {}, "Lives"),
    terms.length > 0 && termsNote(entry),
    lives.length > 0
      ? table("Lives", ["life", "ending", "days", `profit, ${entry.unit}`, ...terms, "sessions", "errors"], rows, true)
      : note("None has begun yet."),
  ];
  return { title: entry.name, parts };
}

/** @param {HTMLAnchorElement[]} links */
function trail(links) {
  const all = [link("#/", "Leaderboard"), ...links];
  return html("nav", { class: "trail", "aria-label": "Above this page" }, ...all.flatMap((each) => [each, " › "]));
}
