// Loading the site's data, and its addresses. A page from the disk cannot fetch, so each file is a script.

/** @type {Map<string, Promise<any>>} */
const loading = new Map();
/** @type {WeakMap<object, unknown>} */
const loadedBy = new WeakMap();
const KEPT_FILES = 60;

/** Each data file calls this. @param {unknown} content */
function kamigymData(content) {
  loadedBy.set(document.currentScript ?? document, content);
}

/** @param {string} name Under data/, without .js. It comes from the index, never straight from an address. */
function load(name) {
  const known = loading.get(name) ?? loadScript(name);
  loading.delete(name);
  loading.set(name, known);
  if (loading.size > KEPT_FILES) loading.delete([...loading.keys()][0]);
  return known;
}

/** @param {string} name */
function loadScript(name) {
  return new Promise((resolve, reject) => {
    const script = html("script", { src: `data/${name}.js` });
    script.onload = script.onerror = () => {
      script.remove();
      if (loadedBy.has(script)) return resolve(loadedBy.get(script));
      loading.delete(name);
      reject(new Error(`The file data/${name}.js is missing or damaged. Build the site again.`));
    };
    document.head.append(script);
  });
}

/** @param {Index} index @param {string | null} id */
function findEntry(index, id) {
  const entry = index.entries.find((each) => each.id === id);
  if (!entry) throw new Error("This site has no such entry.");
  return entry;
}

/** @param {Entry} entry @returns {Promise<EntryFile>} */
function loadEntry(entry) {
  return load(`${entry.id}/entry`);
}

/** @param {Index} index @param {string[]} path A source, an entry and a life. @returns {Promise<Life>} */
async function loadLife(index, [source, name, lifeName]) {
  const entry = findEntry(index, `${source}/${name}`);
  const row = (await loadEntry(entry)).lives.find((each) => each.name && each.name === lifeName);
  if (!row) throw new Error(`${entry.name} has no such life.`);
  const id = `${entry.id}/${row.name}`;
  return { ...(await load(`${id}/life`)), id, entry, row };
}

/** @param {Life} life @param {number} start The number of its first session. @returns {Promise<Part>} */
function loadPart(life, start) {
  return load(`${life.id}/from-${start}`);
}

/** @param {Life} life @param {number} number From 1. */
async function loadSession(life, number) {
  const start = life.partStarts.findLast((each) => each <= number) ?? 1;
  const part = life.partStarts.length ? await loadPart(life, start) : { sessions: [], prompts: [] };
  const session = part.sessions[number - start];
  if (!session) throw new Error(`This life has no session ${number}.`);
  return { session, prompts: part.prompts };
}

/** @param {string} path @param {Record<string, string | number | null | undefined>} query */
function address(path, query = {}) {
  const pairs = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return `#/${path}${pairs.length ? `?${new URLSearchParams(pairs)}` : ""}`;
}

/** @param {Entry} entry @param {LifeRow} row @param {Child} text */
function lifeLink(entry, row, text) {
  return row.name ? link(address(`life/${entry.id}/${row.name}`), text) : text;
}

/** @param {LifeRow} row */
function lifeTitle(row) {
  return row.name.replace("-", " ").replace(/^./, (first) => first.toUpperCase());
}
