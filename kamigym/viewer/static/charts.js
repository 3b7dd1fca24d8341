// Charts. Lines differ by their dashes and marks by their shapes, so no colour has to be told from another.

const LINE_STYLES = [
  { colour: "#1f6fd0", dash: [] },
  { colour: "#c2410c", dash: [8, 4] },
  { colour: "#166b47", dash: [2, 3] },
  { colour: "#7c3fb8", dash: [11, 3, 2, 3] },
  { colour: "#555f6d", dash: [1, 6] },
];
/** @type {Record<string, {sign: string, name: string}>} In the order of their rows above a chart. */
const MARKS = {
  end: { sign: "■", name: "the agent dies" },
  death: { sign: "✕", name: "a kami is killed" },
  kill: { sign: "▲", name: "a kill" },
  change: { sign: "◆", name: "a hidden change" },
};
const MARK_ROW_PX = 14;
const INK = "#1c2128";

/** @typedef {{name: string, curve: Curve}} Line */

/** @param {number} number */
function lineSample(number) {
  const { colour, dash } = LINE_STYLES[number];
  const attributes = { x2: 32, y1: 5, y2: 5, stroke: colour, "stroke-width": 2, "stroke-dasharray": dash.join(" ") };
  return svg("svg", { width: 36, height: 10, "aria-hidden": "true" }, svg("line", attributes));
}

/**
 * A figure whose chart follows its width, for as long as it is on the page.
 * @param {string} title @param {Child[]} keys @param {Partial<uPlot.Options>} options @param {uPlot.AlignedData} data
 */
function plotted(title, keys, options, data) {
  const holder = html("div", { class: "plot", role: "img", "aria-label": title });
  const sized = { width: 600, height: 280, series: [], legend: { show: false }, ...options };
  const cursor = { y: false, drag: { x: false, y: false }, points: { show: false } };
  const plot = new uPlot({ cursor, ...sized }, data, holder);
  let wasShown = false;
  const watcher = new ResizeObserver(() => {
    if (holder.isConnected) plot.setSize({ width: holder.clientWidth, height: sized.height });
    else if (wasShown) (watcher.disconnect(), plot.destroy());
    wasShown ||= holder.isConnected;
  });
  watcher.observe(holder);
  const legend = html("ul", { class: "keys" }, ...keys.map((key) => html("li", {}, key)));
  return { plot, figure: html("figure", {}, html("figcaption", {}, title), legend, holder) };
}

/** @param {string} xLabel @returns {uPlot.Axis[]} */
function axes(xLabel) {
  /** @type {uPlot.Axis["values"]} */
  const values = (_, ticks) => ticks.map((tick) => String(Number(tick.toPrecision(10))));
  const common = { stroke: INK, grid: { stroke: "#e3e6ea", width: 1 }, ticks: { show: false }, values };
  return [{ ...common, label: xLabel, labelSize: 18, size: 26, labelFont: "12px system-ui, sans-serif" }, common];
}

/** @param {uPlot} plot @param {Mark[]} marks @param {string[]} kinds @param {number | undefined} chosenDay */
function drawMarks(plot, marks, kinds, chosenDay) {
  const { ctx, bbox } = plot;
  /** @param {number} x @param {string} colour @param {number[]} dash */
  const rule = (x, colour, dash) => {
    Object.assign(ctx, { strokeStyle: colour, lineWidth: devicePixelRatio });
    ctx.setLineDash(dash);
    ctx.stroke(new Path2D(`M ${x} ${bbox.top} v ${bbox.height}`));
  };
  ctx.save();
  Object.assign(ctx, { fillStyle: INK, font: `${11 * devicePixelRatio}px sans-serif`, textAlign: "center" });
  for (const mark of marks) {
    const x = plot.valToPos(mark.day, "x", true);
    const rise = (kinds.indexOf(mark.kind) + 0.6) * MARK_ROW_PX * devicePixelRatio;
    ctx.fillText(MARKS[mark.kind].sign, x, bbox.top - rise);
    if (mark.kind === "change") rule(x, "#9aa1ab", [2, 4]);
  }
  if (chosenDay !== undefined) rule(plot.valToPos(chosenDay, "x", true), INK, []);
  ctx.restore();
}

/**
 * @param {string} title @param {Line[]} lines
 * @param {{marks?: Mark[], onPick?: (day: number) => void, height?: number}} extras
 */
function dayChart(title, lines, { marks = [], onPick, height = 280 } = {}) {
  const kinds = Object.keys(MARKS).filter((kind) => marks.some((mark) => mark.kind === kind));
  const values = lines.map(() => html("b"));
  const keys = [
    ...lines.map((line, n) => html("span", {}, lineSample(n), line.name, " ", values[n])),
    ...kinds.map((kind) => `${MARKS[kind].sign} ${MARKS[kind].name}`),
  ];
  /** @type {number | undefined} */
  let chosenDay;
  /** @param {number | undefined} day */
  const showValues = (day) =>
    lines.forEach(({ curve }, n) => {
      const last = day === undefined ? curve.day.length - 1 : curve.day.findLastIndex((each) => each <= day);
      values[n].textContent = fixed(curve.amount[Math.max(last, 0)], 3);
    });
  /** @param {uPlot} plot */
  const pointedDay = (plot) => ((plot.cursor.left ?? -1) < 0 ? undefined : plot.posToVal(plot.cursor.left ?? 0, "x"));
  const series = lines.map(({ curve }, n) => ({
    stroke: LINE_STYLES[n].colour,
    dash: LINE_STYLES[n].dash.map((length) => length * devicePixelRatio),
    width: 2,
    spanGaps: true,
    points: { show: curve.day.length < 3 },
  }));
  /** @type {Partial<uPlot.Options>} */
  const options = {
    height,
    series: [{}, ...series],
    scales: { x: { time: false } },
    axes: axes("game days"),
    padding: [8 + kinds.length * MARK_ROW_PX, 14, 0, 0],
    hooks: {
      draw: [(plot) => drawMarks(plot, marks, kinds, chosenDay)],
      setCursor: [(plot) => showValues(pointedDay(plot) ?? chosenDay)],
    },
  };
  const data = uPlot.join(lines.map(({ curve }) => [curve.day, curve.amount]));
  const { plot, figure } = plotted(title, keys, options, data);
  if (onPick) {
    plot.over.classList.add("picks");
    plot.over.onclick = (event) => onPick(plot.posToVal(event.offsetX, "x"));
  }
  showValues(undefined);
  /** @param {number} day */
  const choose = (day) => {
    showValues((chosenDay = day));
    plot.redraw(false);
  };
  return { figure, choose };
}

/** @param {string} title @param {string} xLabel @param {number[]} amounts */
function barChart(title, xLabel, amounts) {
  const bars = { fill: LINE_STYLES[0].colour, paths: uPlot.paths.bars?.({ size: [0.8, 60] }), points: { show: false } };
  const [x, y] = axes(xLabel);
  /** @type {Partial<uPlot.Options>} */
  const options = {
    series: [{}, bars],
    scales: {
      x: { time: false, range: [0.4, amounts.length + 0.6] },
      y: { range: (_, low, high) => [Math.min(low, 0) * 1.05, Math.max(high, 0) * 1.05 || 1e-3] },
    },
    axes: [{ ...x, values: () => [], size: 4, grid: { show: false } }, y],
  };
  return plotted(title, [], options, [amounts.map((_, n) => n + 1), amounts]).figure;
}
