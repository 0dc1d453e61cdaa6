// Everyone in the store.

import { get, getPage, newestOnly, personPath } from "./api.js";
import { fill, h, redraw, sync } from "./dom.js";
import { count } from "./format.js";
import { icon } from "./icons.js";
import { amended, current, pageNumber, personLink } from "./routes.js";
import { blank, chip, failure, loading, pager, picture, throttled } from "./widgets.js";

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

function cover(profile) {
  const node = h("div", h("div.picture", h("span.missing", icon("person"))));
  if (profile.scenes) {
    const newest = { limit: 1, order: "newest", has_picture: true };
    get(`${personPath(profile.id)}/scenes`, newest).then(
      ([scene]) => scene && fill(node, picture(scene, 400)),
      () => {}, // the card does without
    );
  }
  return node;
}

const card = (profile) => [
  cover(profile),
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
    "People appear once a face is enrolled or a scene is kept. A photo is enough to begin.",
    h("a.button.primary", { href: "#/try" }, "Try it with a photo"),
  );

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
    value: current().query.q,
    oninput: throttled(() => {
      if (search.isConnected) location.replace(amended({ q: search.value.trim(), page: null }));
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
    const { q } = current().query;
    return newest(
      getPage("/people", pageNumber(), PAGE, { q }),
      (found) => show(found, q),
      (error) => grid.firstChild || redraw(state, error.message, () => failure(error, refresh)),
    );
  }

  function navigate() {
    if (document.activeElement !== search) search.value = current().query.q ?? "";
    refresh();
  }

  const node = h("div.view", head, state, grid, pages.node);
  return { node, title: "People", refresh, navigate };
}
