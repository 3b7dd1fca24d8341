// From the address to a view. docs/viewer.md lists the addresses.

/** @type {Record<string, (index: Index, path: string[], query: URLSearchParams) => Promise<View>>} */
const VIEWS = { "": leaderboardView, entry: entryView, life: lifeView, session: sessionView, compare: comparisonView };
const main = document.getElementsByTagName("main")[0];
/** @type {View["keys"]} */
let keysOfView;
let visits = 0;

/** @param {unknown} error */
function failure(error) {
  return html("p", { class: "warning", role: "alert" }, error instanceof Error ? error.message : String(error));
}

/** @returns {Promise<View>} */
async function viewAtAddress() {
  const [path, ...query] = location.hash.replace(/^#\/?/, "").split("?");
  const [name, ...rest] = path.split("/");
  try {
    if (!Object.hasOwn(VIEWS, name)) throw new Error("This site has no such page.");
    return await VIEWS[name](await load("index"), rest, new URLSearchParams(query.join("?")));
  } catch (error) {
    return { title: "Not shown", parts: [html("h1", {}, "This cannot be shown"), failure(error), link("#/", "Leaderboard")] };
  }
}

async function show() {
  const visit = ++visits;
  main.setAttribute("aria-busy", "true");
  const { title, parts, keys } = await viewAtAddress();
  if (visit !== visits) return;
  const focused = document.activeElement?.matches("select, a") && document.activeElement.getAttribute("name");
  main.replaceChildren();
  filled(main, { "aria-busy": "false" }, parts);
  [document.title, keysOfView] = [`${title} · kamigym`, keys];
  scrollTo(0, 0);
  // The control that led here is new now, and a keyboard should find it where it was.
  const control = focused && document.getElementsByName(focused)[0];
  if (visit > 1) (control || main).focus({ preventScroll: true });
}

addEventListener("hashchange", show);
addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof Element && event.target.closest("input, select, .scroll");
  const action = !isTyping && !event.altKey && !event.ctrlKey && !event.metaKey && keysOfView?.[event.key];
  if (!action) return;
  event.preventDefault();
  action();
});
show();
