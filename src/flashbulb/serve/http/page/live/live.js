// What the camera sees now, and what is being decided.

import { get, newestOnly, request, rest } from "../parts/api.js";
import { h, redraw, sync } from "../parts/dom.js";
import { decisionEntry } from "../parts/journal.js";
import { gist, inWords, stage } from "../parts/sighting.js";
import { PATIENCE, status } from "../parts/status.js";
import { blank, loading } from "../parts/widgets.js";
import { health } from "./health.js";

const read = (path) => request("GET", path, { patience: PATIENCE });

function decisions() {
  const newest = newestOnly();
  const list = h("div.journal");
  const empty = h("p.muted.small", "Each decision appears here as it is made, with its reason.");
  const show = (made) => {
    empty.hidden = made.length > 0;
    sync(
      list,
      made,
      (one) => JSON.stringify(one),
      (one) => h("div.entry", decisionEntry(one)),
      () => {},
    );
  };
  const node = h(
    "section.panel.stack",
    { "aria-label": "Decisions" },
    h("h2", "Decisions"),
    empty,
    list,
  );
  return { node, refresh: () => newest(get("/decisions"), show) };
}

function noPicture(fault) {
  if (fault) return blank("warning", "No live picture", fault);
  if (status?.camera) return blank("camera", "No live picture", "The camera sends no frames.");
  return blank(
    "camera",
    "No live picture",
    "This server has no camera of its own.",
    h("a.button.primary", { href: "#/try" }, "Use this browser's camera"),
  );
}

export function liveView(signal) {
  const image = h("img.feed", { alt: "The camera's view" });
  const screen = stage(image);
  const state = h("div", loading());
  const who = h("p.who", { role: "status" });
  const [report, made] = [health(signal), decisions()];

  function show(sighting, picture, fault) {
    URL.revokeObjectURL(image.src);
    if (picture) image.src = URL.createObjectURL(picture);
    else image.removeAttribute("src");
    screen.node.hidden = !picture;
    screen.mark(sighting);
    redraw(who, gist(sighting), (seen) => seen && inWords(seen));
    const kind = [!picture, fault, !status?.camera];
    redraw(state, kind, () => !picture && noPicture(fault));
  }

  async function look() {
    try {
      const sighting = await (await read("/live")).json();
      const picture = sighting && (await (await read("/live/image")).blob());
      show(sighting, picture);
      if (picture) await image.decode();
      return Boolean(picture);
    } catch (error) {
      show(null, null, error.status === 404 ? null : error.message);
      return false;
    }
  }

  async function watch() {
    while (!signal.aborted) await rest(!document.hidden && (await look()) ? 200 : 1000);
    URL.revokeObjectURL(image.src);
  }

  watch();
  const node = h(
    "div.view",
    h("header", h("h1", "Live"), h("p.muted", "What the camera sees. Looking stores nothing.")),
    h(
      "div.columns",
      h("section.stack", { "aria-label": "Camera" }, state, screen.node, who, made.node),
      report.node,
    ),
  );
  return { node, title: "Live", refresh: () => Promise.all([report.refresh(), made.refresh()]) };
}
