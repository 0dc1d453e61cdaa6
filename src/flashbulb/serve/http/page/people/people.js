// Everyone in the store.

import { getPage, newestOnly } from "../parts/api.js";
import { h, redraw, sync } from "../parts/dom.js";
import { count } from "../parts/format.js";
import { icon } from "../parts/icons.js";
import { amended, pageNumber, personLink } from "../parts/routes.js";
import { blank, chip, failure, loading, pager, throttled } from "../parts/widgets.js";

const PAGE = 24;
const CONSENT = { granted: ".good", paused: ".warn", withdrawn: ".bad" };

export const terms = ({ consent, condition }) => [
  consent && chip(`Consent ${consent}`, CONSENT[consent]),
  condition && chip(`Condition: ${condition}`),
];

export const holdings = ({ scenes, faces }) => [
  h("span.whole", count(scenes, "scene")),
  " · ",
  h("span.whole", faces ? count(faces, "face photo") : "no face enrolled"),
];

export function exportLink(path, name, label) {
  const attributes = { href: `/api${path}/export`, download: `${name}.zip` };
  return h("a.button", attributes, icon("download"), label);
}

// Letters and a colour, since a picture of theirs may show anything, and many have none.
function badge({ id, name }) {
  const letters = name.split(/\s+/, 2).map((word) => [...word][0]);
  const node = h("span.badge", { "aria-hidden": "true" }, letters.join("").toUpperCase());
  const hue = [...id].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 360, 0);
  node.style.setProperty("--hue", hue);
  return node;
}

const card = (profile) => [
  badge(profile),
  h(
    "div.words",
    h("h2.clamp", { dir: "auto" }, profile.name),
    profile.name !== profile.id && h("p.muted.small.clamp", h("bdi", profile.id)),
    h("p.muted.small", holdings(profile)),
    h("div.chips", terms(profile)),
  ),
];

const nobody = () =>
  blank(
    "person",
    "Nobody here yet",
    "People appear once something of theirs is kept. A sentence is enough to begin.",
    h("a.button.primary", { href: "#/try" }, "Try it"),
  );

let sought = ""; // not in the address, which the browser's history would keep

export function peopleView() {
  const newest = newestOnly();
  const summary = h("p.muted", { role: "status" });
  const grid = h("div.grid.people");
  const state = h("div", loading());
  const search = h("input", {
    type: "search",
    dir: "auto",
    "aria-label": "Find a person",
    placeholder: "Find a person",
    maxlength: 200,
    autocomplete: "off",
    value: sought,
    oninput: throttled(() => {
      sought = search.value.trim();
      if (search.isConnected) history.replaceState(null, "", amended({ page: null }));
      refresh();
    }),
  });
  const tools = h("div.row", { hidden: true }, search, exportLink("", "flashbulb", "Export all"));
  const head = h("header.spread", h("div", h("h1", "People"), summary), tools);
  const pages = pager(head, "Previous", "Next");

  function show(found, q) {
    tools.hidden = !found.total && !q;
    const people = count(found.total, "person", "people");
    redraw(summary, q ? `${people} found` : `${people} in this memory`, String);
    sync(
      grid,
      found.body,
      ({ id }) => id,
      ({ id }) => h("a.card", { href: personLink(id) }),
      (node, profile) => redraw(node, profile, card),
    );
    redraw(state, [found.total, Boolean(q)], () => {
      if (found.total) return null;
      return q ? blank("search", "Nobody by that name", "Try part of a name or an id.") : nobody();
    });
    pages.show(found);
  }

  function refresh() {
    const q = sought;
    return newest(
      getPage("/people", pageNumber(), PAGE, { q, order: "name" }),
      (found) => show(found, q),
      (error) => grid.firstChild || redraw(state, error.message, () => failure(error, refresh)),
    );
  }

  const node = h("div.view", head, state, grid, pages.node);
  return { node, title: "People", refresh, navigate: refresh };
}
