// A person's decisions, and what other settings would have made of them.

import { getPage, newestOnly, personPath } from "../parts/api.js";
import { h, redraw, sync } from "../parts/dom.js";
import { count, moment, score } from "../parts/format.js";
import { amended, current, pageNumber, tryLink } from "../parts/routes.js";
import { KINDS, verdict, why } from "../parts/why.js";
import { blank, chip, failure, loading, pager, throttled } from "../parts/widgets.js";
import { chart, outcome } from "./chart.js";
import { tuning } from "./tuning.js";

const PAGE = 200;

function change(decision) {
  const gained = outcome(decision) === "gained";
  if (!gained && outcome(decision) !== "lost") return null;
  const ofPicture = decision.kept === decision.would_keep;
  if (gained) return chip(ofPicture ? "Could get a picture" : "Would be kept", ".good");
  return chip(ofPicture ? "Would be words alone" : "Would be skipped", ".bad");
}

const row = (decision) =>
  h(
    "tr",
    h("td", h("time", { datetime: decision.at }, moment(decision.at))),
    h("td", h("div.chips", verdict(decision), change(decision))),
    h("td", decision.threshold !== null && score(decision.memorability)),
    h("td", why(decision)),
  );

export function decisionsTab(person, signal) {
  const newest = newestOnly();
  const tried = {};
  const plot = chart(signal);
  const tuner = tuning(
    tried,
    throttled(() => signal.aborted || refresh()),
  );
  const kinds = h("nav.segments", { "aria-label": "Kinds of decision" });
  const about = h("p.muted.small");
  const rows = h("tbody");
  const state = h("div", loading());
  const panel = h(
    "section.panel.stack",
    h("div.spread", h("div", h("h2", "Scores over time"), about), kinds),
    plot.node,
  );
  const columns = ["When", "Outcome", "Score", "Reason"].map((name) => h("th", name));
  const table = h("table", { "aria-label": "Decisions" }, h("thead", h("tr", columns)), rows);
  const pages = pager(panel, "Newer", "Older");
  const content = h(
    "div.view",
    { hidden: true },
    tuner.node,
    panel,
    pages.node,
    h("div.panel", table),
  );

  const chosenKind = () => (current().query.kind in KINDS ? current().query.kind : "");

  const nothing = () =>
    blank(
      "chart",
      "No decisions yet",
      "Each moment that is weighed, kept or not, will appear here with its reason.",
      h("a.button.primary", { href: tryLink(person) }, "Talk as them"),
    );

  function show(found, asked) {
    const { controls, decisions } = found.body;
    const kind = chosenKind();
    content.hidden = !found.total && !kind;
    redraw(state, content.hidden, (empty) => empty && nothing());
    tuner.refresh(controls, asked === JSON.stringify(tried));
    sync(
      kinds,
      controls.length > 1 || kind ? ["", ...controls.map((control) => control.kind)] : [],
      String,
      (one) => h("a", { href: amended({ kind: one, page: null }) }, KINDS[one] ?? "All"),
      (link, one) => (link.ariaCurrent = one === kind ? "true" : null),
    );
    const part = found.pages > 1 ? `${decisions.length} of ` : "";
    redraw(about, part + count(found.total, "decision"), String);
    redraw(rows, decisions, () => decisions.map(row));
    plot.show(decisions, Boolean(kind) || controls.length === 1);
    pages.show(found);
  }

  function refresh() {
    const asked = JSON.stringify(tried);
    return newest(
      getPage(`${personPath(person)}/replay`, pageNumber(), PAGE, { ...tried, kind: chosenKind() }),
      (found) => show(found, asked),
      (error) => redraw(state, error.message, () => failure(error, refresh)),
    );
  }

  return { node: h("div.view", state, content), refresh, navigate: refresh };
}
