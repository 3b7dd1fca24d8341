// Two entries, seed by seed.

/** The mean and half its 95% interval, as the report has them. @param {number[]} values @param {number[]} tQuantiles */
function interval(values, tQuantiles) {
  const count = values.length;
  const mean = values.reduce((sum, value) => sum + value) / count;
  const variance = values.reduce((sum, value) => sum + (value - mean) ** 2, 0) / (count - 1);
  return { mean, spread: count > 1 ? tQuantiles[count - 2] * Math.sqrt(variance / count) : null };
}

/** @param {Index} index @param {string} name @param {Record<string, string>} chosen */
function entryChooser(index, name, chosen) {
  const groups = index.boards.map((board) => {
    const entries = index.entries.filter((entry) => entry.board === board.id);
    const options = entries.map(({ id, name: text }) => html("option", { value: id, selected: id === chosen[name] }, `${text} (${board.title})`));
    return html("optgroup", { label: board.title }, ...options);
  });
  const select = html("select", { name }, ...groups);
  select.onchange = () => (location.hash = address("compare", { ...chosen, [name]: select.value }));
  return html("label", {}, html("b", {}, `${name.toUpperCase()} `), select);
}

/** @param {{row: LifeRow, other: LifeRow}[]} pairs @param {number[]} tQuantiles @param {Entry} entry */
function breakdown(pairs, tQuantiles, entry) {
  if (!pairs.every(({ row, other }) => row.terms && other.terms)) return [];
  /** @type {(row: LifeRow, name: string) => number} */
  const figure = (row, name) => ({ ...row.terms, days: row.days, sessions: row.sessions, errors: row.errors })[name] ?? 0;
  const names = [...termsOf(pairs.flatMap(({ row, other }) => [row, other])), "days", "sessions", "errors"];
  const rows = names.map((name) => {
    const [ours, theirs] = [pairs.map(({ row }) => figure(row, name)), pairs.map(({ other }) => figure(other, name))];
    const { mean, spread } = interval(ours.map((value, n) => value - theirs[n]), tQuantiles);
    return [name, ...[ours, theirs].map((values) => fixed(interval(values, tQuantiles).mean)), withSpread(mean, spread)];
  });
  const means = table("Where the difference comes from", ["mean for a life", "A", "B", "A less B"], rows);
  return [html("h2", {}, "Where the difference comes from"), termsNote(entry), means];
}

/** @param {Index} index @param {Entry} a @param {Entry} b @returns {Promise<Child[]>} */
async function comparisonParts(index, a, b) {
  const [ours, theirs] = await Promise.all([a, b].map(loadEntry));
  const isOver = (/** @type {LifeRow} */ row) => row.ending !== "unfinished";
  const bySeed = new Map(theirs.lives.filter(isOver).map((row) => [row.seed, row]));
  const pairs = ours.lives.filter(isOver).flatMap((row) => {
    const other = bySeed.get(row.seed);
    return other ? [{ row, other, difference: row.profit - other.profit }] : [];
  });
  if (a.unit !== b.unit) return [failure(`A counts in ${a.unit} and B in ${b.unit}, so they cannot be compared.`)];
  const lines = [{ name: `A: ${a.name}`, curve: ours.curve }, { name: `B: ${b.name}`, curve: theirs.curve }];
  const drawn = lines.flatMap(({ name, curve }) => (curve ? [{ name, curve }] : []));
  const curves = drawn.length > 0 && dayChart(`Mean profit so far, of all their lives, ${a.unit}`, drawn).figure;
  if (!pairs.length) return [failure("They have finished no seed in common, so there is no paired difference."), curves];
  const differences = pairs.map((pair) => pair.difference);
  const { mean, spread } = interval(differences, index.tQuantiles);
  const leader = spread !== null && Math.abs(mean) > spread ? `${mean > 0 ? "A" : "B"} has the higher profit` : "no clear difference";
  const rows = pairs
    .toSorted((x, y) => Math.abs(y.difference) - Math.abs(x.difference))
    .map(({ row, other, difference }) => [
      row.name.startsWith("life") ? `${lifeTitle(row)} (${row.seed})` : row.seed,
      fixed(difference, 3),
      lifeLink(a, row, `${fixed(row.profit, 3)}${row.ending === "death" ? ", died" : ""}`),
      lifeLink(b, other, `${fixed(other.profit, 3)}${other.ending === "death" ? ", died" : ""}`),
    ]);
  const sorted = differences.toSorted((x, y) => x - y);
  return [
    a.world !== b.world && failure("They played in different worlds, or for different times, so a seed is not the same life for both."),
    facts([
      [`profit of A less B, ${a.unit}, with its 95% interval`, html("span", { id: "difference" }, withSpread(mean, spread))],
      ["verdict", spread === null ? "one seed shows nothing" : leader],
      ["A is ahead on", `${differences.filter((each) => each > 0).length} of ${counted(pairs.length, "seed")}`],
    ]),
    html("div", { class: "pair" }, barChart(`A less B on each seed, ${a.unit}`, "one bar for each seed, from B's best to A's best", sorted), curves),
    index.boards.some((board) => board.suite && [a.board, b.board].includes(board.id)) && note(CURVE_NOTE),
    ...breakdown(pairs, index.tQuantiles, a),
    html("h2", {}, "The seeds where they differ most come first"),
    table("Seeds", ["seed", "A less B", "profit of A", "profit of B"], rows),
  ];
}

/** @param {Index} index @param {string[]} _ @param {URLSearchParams} query @returns {Promise<View>} */
async function comparisonView(index, _, query) {
  const a = findEntry(index, query.get("a") ?? index.entries[0].id);
  const beside = index.entries.find((entry) => entry !== a && entry.board === a.board) ?? a;
  const b = findEntry(index, query.get("b") ?? beside.id);
  const choosers = ["a", "b"].map((name) => entryChooser(index, name, { a: a.id, b: b.id }));
  const parts = [html("h1", {}, "Compare"), html("div", { class: "controls" }, ...choosers)];
  return { title: `${a.name} against ${b.name}`, parts: [...parts, ...(await comparisonParts(index, a, b))] };
}
