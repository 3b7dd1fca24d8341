// A moment of a life: the party, and the map with the path so far.

const ROOM_PX = 30;
const RECENT_MOVES = 12;

/** @param {Atlas} atlas @param {number} index */
function roomName(atlas, index) {
  const room = atlas.rooms.find((each) => each.index === index);
  return room ? `${room.name} (room ${index})` : `room ${index}`;
}

/** @param {Atlas} atlas @param {Moment} moment */
function partyTable(atlas, { party, kamis, items }) {
  const rows = party.map(([index, level, state, health, most, bounty, node]) => {
    const harvests = atlas.states[state] === "harvesting";
    const meter = html("meter", { max: most, value: health, "aria-hidden": "true" });
    return [
      `#${index}`,
      level,
      harvests ? `${health ? "harvesting" : "starving"} on ${node}` : atlas.states[state],
      html("span", { class: "health" }, meter, ` ${health}/${most}`),
      harvests ? fixed(bounty, 0) : "",
    ];
  });
  const stock = items.map(([item, amount]) => `${fixed(amount, 0)} ${atlas.items[item]}`).join(", ");
  return [
    kamis > 0 ? table("Party", ["kami", "level", "doing", "health", "bounty"], rows) : note("It has no kami."),
    note(kamis > party.length && `These are the ${party.length} weakest of ${kamis} kamis.`),
    note(`Items: ${stock || "none"}.`),
  ];
}

/** @param {Room[]} rooms Of one floor. @param {number[]} path @param {number} recent @param {Map<number, string>} signs */
function floorMap(rooms, path, recent, signs) {
  const [xs, ys] = [0, 1].map((axis) => rooms.map((room) => room.place[axis]));
  const [left, top] = [Math.min(...xs), Math.max(...ys)];
  const centres = new Map(
    rooms.map(({ index, place }) => [index, [(place[0] - left + 0.5) * ROOM_PX, (top - place[1] + 0.5) * ROOM_PX]]),
  );
  /** @param {number} from @param {number} to @param {string} kind */
  const line = (from, to, kind) => {
    const [a, b] = [centres.get(from), centres.get(to)];
    return a && b && svg("line", { x1: a[0], y1: a[1], x2: b[0], y2: b[1], class: kind });
  };
  const walked = new Map(path.slice(1).map((room, n) => [[room, path[n]].sort().join(), n]));
  const marks = rooms.map(({ index, name }) => {
    const [x, y] = centres.get(index) ?? [0, 0];
    const kind = index === path.at(-1) ? "here" : path.includes(index) ? "visited" : "";
    return svg(
      "g",
      { class: `room ${kind}`, transform: `translate(${x} ${y})` },
      svg("title", {}, name),
      svg("rect", { x: -9.5, y: -8, width: 19, height: 16, rx: 3 }),
      svg("text", { y: 3.5 }, index),
      signs.has(index) && svg("text", { x: 10, y: -6, class: "sign" }, signs.get(index)),
    );
  });
  const [width, height] = [(Math.max(...xs) - left + 1) * ROOM_PX, (top - Math.min(...ys) + 1) * ROOM_PX];
  return svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, width, role: "img", "aria-label": "A map of the rooms, with the path" },
    ...rooms.flatMap((room) => room.doors.map((other) => line(room.index, other, "door"))),
    ...[...walked.values()].map((n) => line(path[n], path[n + 1], n >= recent ? "recent" : "walked")),
    ...marks,
  );
}

/** Up to the end of this session. @param {Atlas} atlas @param {Life} life @param {number} number @param {Moment} [moment] */
function pathMap(atlas, life, number, moment) {
  const path = life.moves.filter(([session]) => session <= number).map(([, room]) => room);
  const recent = Math.max(path.length - 1 - RECENT_MOVES, 0);
  const signs = new Map(atlas.rooms.filter((room) => room.hasShop).map((room) => [room.index, "$"]));
  if (moment?.richNode) signs.set(moment.richNode, "★");
  const floorsOf = (/** @type {number[]} */ indices) =>
    atlas.rooms.filter((room) => indices.includes(room.index)).map((room) => room.place[2]);
  const floors = [...new Set(floorsOf([...path.slice(recent), moment?.richNode ?? -1]))];
  const maps = floors.map((z) => floorMap(atlas.rooms.filter((room) => room.place[2] === z), path, recent, signs));
  if (!path.length) return [note("No move is recorded so far, so its room is not known.")];
  return [
    html("div", { class: "maps" }, ...maps),
    note(
      `Latest path: ${path.slice(recent).join(" → ")}. It ends this session in ${roomName(atlas, path.at(-1) ?? 0)}. `,
      "That room is filled, the latest moves are thick, and earlier ones are dotted. $ is a shop.",
      Boolean(moment?.richNode) && ` ★ is the rich node, ${moment?.richNode}, which was hidden from the agent.`,
    ),
  ];
}
