// Shows the view that the address names.
//
// A view is `{ node, refresh, navigate }`, of which the last two are optional: `refresh` loads its
// data again, and `navigate` follows a change of the address's query. Each view has nodes of its
// own, so an answer that comes after the user has left lands where nobody sees it.

import { liveView } from "./live/live.js";
import { server } from "./parts/api.js";
import { closeDialogs } from "./parts/dialog.js";
import { fill, h } from "./parts/dom.js";
import { icon } from "./parts/icons.js";
import { current } from "./parts/routes.js";
import { signInView } from "./parts/signin.js";
import { refreshStatus, watchStatus } from "./parts/status.js";
import { keepFresh } from "./parts/updates.js";
import { blank, loading } from "./parts/widgets.js";
import { peopleView } from "./people/people.js";
import { personView } from "./people/person.js";
import { tryView } from "./try/try.js";

const main = document.querySelector("main");
let shown = null;
let locked = false;

function choose([section = "people", id, tab], signal) {
  if (locked) return signInView(start);
  if (section === "people") return id ? personView(id, tab, signal) : peopleView();
  if (section === "live") return liveView(signal);
  if (section === "try") return tryView(signal);
  const home = h("a.button", { href: "#/" }, "See the people");
  return { node: blank("search", "There is no such page", "The address may be mistyped.", home) };
}

function mount() {
  const { path, parts } = current();
  const first = !shown;
  shown?.leaving.abort();
  closeDialogs(locked ? "dialog" : undefined);
  const leaving = new AbortController();
  const view = choose(parts, leaving.signal);
  shown = { path, leaving, view };
  fill(main, view.node);
  document.title = view.title ? `${view.title} · flashbulb` : "flashbulb";
  for (const link of document.querySelectorAll("[data-section]")) {
    link.ariaCurrent = link.dataset.section === (parts[0] ?? "people") ? "page" : null;
  }
  scrollTo(0, 0);
  if (!first || locked) (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
  view.refresh?.();
}

async function start() {
  locked = false;
  await refreshStatus();
  if (!locked) mount();
  listen();
}

const isOpen = () => shown && !locked;
const listen = keepFresh(async () => shown.view.refresh?.(), isOpen);
watchStatus(isOpen);
document.addEventListener(
  "visibilitychange",
  () => !document.hidden && isOpen() && refreshStatus(),
);

addEventListener("hashchange", () => {
  closeDialogs("dialog:not(.lasting, .scene)");
  if (current().path === shown?.path) shown.view.navigate?.();
  else if (shown) mount();
});

server.addEventListener("unauthorised", () => {
  if (locked) return;
  locked = true;
  mount();
  listen();
});

addEventListener("pagehide", () => closeDialogs("dialog:not(.lasting, .scene)"));

// The second half of a double click, or a key that is held, would undo or repeat the first.
function once(event) {
  const again = event.detail > 1 || (event.repeat && event.key === "Enter");
  if (!again || !event.target.closest("button:not(.repeats)")) return;
  event.preventDefault();
  event.stopPropagation();
}
for (const kind of ["click", "keydown"]) addEventListener(kind, once, { capture: true });

// A photo that misses the drop zone would otherwise replace the page.
for (const kind of ["dragover", "drop"]) {
  addEventListener(kind, (event) => {
    if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
  });
}

// The banners change the height of the bar, under which nothing may be scrolled to.
new ResizeObserver(([{ contentRect }]) => {
  document.documentElement.style.scrollPaddingTop = `${contentRect.height + 16}px`;
}).observe(document.querySelector(".top"));

document.getElementById("skip").addEventListener("click", () => main.focus());
document.getElementById("theme").append(icon("moon"));
document.getElementById("sign-out").append(icon("leave"));
fill(main, loading());
start();
