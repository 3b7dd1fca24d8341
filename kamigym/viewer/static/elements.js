// Building the page. A string always goes in as a text node, so nothing in it can become markup.

/** @typedef {Node | string | number | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined>} Attributes */

/** @template {Element} E @param {E} element @param {Attributes} attributes @param {Child[]} children */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : String(value));
  }
  for (const child of children) {
    if (child || child === 0) element.append(typeof child === "number" ? String(child) : child);
  }
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} name @param {Attributes} attributes @param {...Child} children
 */
function html(name, attributes = {}, ...children) {
  return filled(document.createElement(name), attributes, children);
}

/** @param {string} name @param {Attributes} attributes @param {...Child} children */
function svg(name, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);
}

/** @param {string} href @param {...Child} children */
function link(href, ...children) {
  return html("a", { href }, ...children);
}

/** @param {...Child} children */
function note(...children) {
  return children.some(Boolean) && html("p", { class: "note" }, ...children);
}

/**
 * On a narrow screen, each row of a `stacked` table becomes a block with its own labels.
 * @param {string} label @param {string[]} columns @param {Child[][]} rows
 */
function table(label, columns, rows, stacked = false) {
  const head = html("tr", {}, ...columns.map((name) => html("th", { scope: "col" }, name)));
  const body = rows.map((row) =>
    html("tr", {}, ...row.map((cell, n) => html("td", { "data-label": columns[n] }, html("span", {}, cell)))),
  );
  const whole = html("table", { class: stacked && "stacked" }, html("thead", {}, head), html("tbody", {}, ...body));
  return html("div", { class: "scroll", role: "region", "aria-label": label, tabindex: 0 }, whole);
}

/** @param {[string, Child][]} pairs Those without a value are left out. */
function facts(pairs) {
  const known = pairs.filter(([, value]) => value || value === 0);
  return html("dl", {}, ...known.map(([name, value]) => html("div", {}, html("dt", {}, name), html("dd", {}, value))));
}

/** @param {number | null | undefined} value */
function fixed(value, digits = 2) {
  if (value === null || value === undefined) return "–";
  const shown = Number(value.toFixed(digits)) + 0; // never "-0.00"
  return shown.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
}

/** @param {number | null} mean @param {number | null} spread */
function withSpread(mean, spread) {
  return fixed(mean) + (spread === null ? "" : `\u00a0±\u00a0${fixed(spread)}`);
}

/** @param {number} usd */
function dollars(usd) {
  return `$${fixed(usd, usd && usd < 0.1 ? 4 : 2)}`;
}

/** @param {number} seconds */
function duration(seconds) {
  const minutes = Math.round(seconds / 60);
  if (seconds < 120) return `${seconds} s`;
  return [minutes >= 60 && `${Math.floor(minutes / 60)} h`, minutes % 60 && `${minutes % 60} min`].filter(Boolean).join(" ");
}

/** @param {number} count @param {string} one */
function counted(count, one, many = `${one}s`) {
  return `${fixed(count, 0)} ${count === 1 ? one : many}`;
}
