// One person: their heading, and the tab that the address names.

import { plainly } from "../parts/advice.js";
import { get, newestOnly, personPath } from "../parts/api.js";
import { h, redraw } from "../parts/dom.js";
import { icon } from "../parts/icons.js";
import { personLink } from "../parts/routes.js";
import { blank, failure, loading } from "../parts/widgets.js";
import { briefingTab } from "./briefing.js";
import { daysTab } from "./days.js";
import { decisionsTab } from "./decisions.js";
import { holdings, terms } from "./people.js";
import { settingsTab } from "./settings.js";
import { names } from "./turns.js";

const TABS = [
  { path: "", label: "Days", open: daysTab },
  { path: "briefing", label: "Briefing", open: briefingTab },
  { path: "decisions", label: "Decisions", open: decisionsTab },
  { path: "settings", label: "Settings", open: settingsTab },
];

const heading = (profile) => [
  h("h1.clamp", h("bdi", profile.name)),
  h(
    "div.row",
    h("p.muted", profile.name !== profile.id && [h("bdi", profile.id), " · "], holdings(profile)),
    terms(profile),
  ),
];

function standing([notRecalled, notStored]) {
  const reason = notRecalled ?? notStored;
  const what = notRecalled ? "recalled or stored" : "stored";
  return reason && h("p.notice", `Nothing is ${what} for them: ${plainly(reason)}.`);
}

export function personView(id, path, signal) {
  const chosen = TABS.find((tab) => tab.path === path) ?? TABS[0];
  const newest = newestOnly();
  const head = h("header");
  const bar = h("div", { role: "status" });
  const body = h("div.view", loading());
  const links = TABS.map((tab) =>
    h("a", { href: personLink(id, tab.path), "aria-current": tab === chosen && "page" }, tab.label),
  );
  const tabs = h("nav.tabs", { "aria-label": "This person", hidden: true }, links);
  let tab = null;
  let loaded;

  function show(profile) {
    if (signal.aborted) return;
    tabs.hidden = false;
    names.set(profile.id, profile.name);
    redraw(head, profile, heading);
    redraw(bar, [profile.not_recalled, profile.not_stored], standing);
    tab ??= chosen.open(profile.id, signal);
    redraw(body, "tab", () => tab.node);
    loaded = tab.refresh(profile);
  }

  function fail(error) {
    const gone = error.status === 404 || error.status === 422;
    if (tab && !gone) return; // the banner tells of it, and what is shown is still of use
    tab?.close?.();
    tab = null;
    tabs.hidden = true;
    redraw(bar, [], standing);
    redraw(head, null, () => h("h1", h("bdi", id)));
    redraw(body, error.message, () =>
      gone
        ? blank("person", "No such person", "They were erased, or were never in this memory.")
        : failure(error, refresh),
    );
  }

  async function refresh() {
    await newest(get(personPath(id)), show, fail);
    await loaded;
  }

  const back = h("a.back", { href: "#/" }, icon("back"), "All people");
  const node = h("div.view", h("div", back, head, tabs), bar, body);
  // A title stays in the browser's history, so it holds no name.
  return { node, title: chosen.label, refresh, navigate: () => tab?.navigate?.() };
}
