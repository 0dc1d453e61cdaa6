// A person's scenes, newest first and by day, under the question box.

import { getPage, newestOnly, personPath } from "./api.js";
import { askBox } from "./ask.js";
import { sceneLink, sceneWords } from "./cards.js";
import { h, redraw, sync } from "./dom.js";
import { clock, day } from "./format.js";
import { pageNumber, tryLink } from "./routes.js";
import { sceneViewer } from "./scene.js";
import { blank, failure, loading, pager, picture } from "./widgets.js";

const PAGE = 36;

const words = (scene) => [
  sceneWords(scene, clock),
  scene.reason && h("p.reason", h("span.clamp", h("b", "Kept: "), scene.reason)),
];

function showDay(section, [, scenes]) {
  sync(
    section.lastChild,
    scenes,
    ({ id, image_url: url }) => url ?? id, // words can gain their picture a moment later
    (scene) => sceneLink("a.card", scene, picture(scene, 560), h("div.words")),
    (node, scene) => redraw(node.lastChild, scene, words),
  );
}

export function timelineTab(person, signal) {
  const newest = newestOnly();
  const ask = askBox(person);
  const viewer = sceneViewer(person, signal);
  const days = h("div.view.timeline");
  const state = h("div", loading());
  const pages = pager(days, "Newer", "Older");
  let page;

  const nothing = () =>
    blank(
      "photo",
      "No scenes yet",
      "Moments that are worth keeping appear here, unless consent is withdrawn.",
      h("a.button.primary", { href: tryLink(person) }, "Add a photo"),
    );

  function show(found) {
    const section = ([title]) => h("section.stack", h("h2.day", title), h("div.grid"));
    const grouped = [...Map.groupBy(found.body, (scene) => day(scene.at))];
    sync(days, grouped, ([title]) => title, section, showDay);
    redraw(state, !found.total, (empty) => empty && nothing());
    pages.show(found);
  }

  function load() {
    page = pageNumber();
    return newest(
      getPage(`${personPath(person)}/scenes`, page, PAGE, { order: "newest" }),
      show,
      (error) => days.firstChild || redraw(state, error.message, () => failure(error, load)),
    );
  }

  function navigate() {
    ask.navigate();
    viewer.navigate(true);
    if (page !== pageNumber()) load();
  }

  ask.navigate();
  viewer.navigate(false);
  return {
    node: h("div.view", ask.node, state, days, pages.node),
    refresh: () => Promise.all([load(), ask.refresh(), viewer.refresh()]),
    navigate,
    close: viewer.close,
  };
}
