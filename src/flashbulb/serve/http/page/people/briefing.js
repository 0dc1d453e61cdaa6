// What the agent would be told about a person, and what they have coming up.

import { get, newestOnly, personPath } from "../parts/api.js";
import { fill, h, redraw } from "../parts/dom.js";
import { clock, dateOf, nearDate, weekday } from "../parts/format.js";
import { failure, field, loading } from "../parts/widgets.js";
import { sceneViewer } from "./scene.js";
import { content, sceneLink } from "./turns.js";

const A_WHILE = 3 * 3600_000;

function when({ start, end }) {
  const [from, to] = [Date.parse(start), Date.parse(end) - 1000];
  const day = (at) => nearDate(dateOf(at)) ?? weekday(at);
  if (dateOf(from) !== dateOf(to)) return `${day(from)} to ${day(to)}`;
  return to - from < A_WHILE
    ? `${day(from)}, around ${clock((from + Date.parse(end)) / 2)}`
    : day(from);
}

function plansIn(plans) {
  if (!plans) return h("p.muted", "Their plans are hidden.");
  if (!plans.length) return h("p.muted", "They have told of nothing that is still to come.");
  return plans.map((plan) =>
    sceneLink(
      "a.entry.plan",
      plan.scene,
      h("strong", when(plan)),
      content({ utterance: plan.scene.utterance }, ".clamp"),
      h(
        "p.muted.small",
        `Said on ${weekday(plan.scene.at)}`,
        plan.scene.speaker === "agent" && " by the agent",
      ),
    ),
  );
}

export function briefingTab(person, signal) {
  const path = personPath(person);
  const viewer = sceneViewer(person, signal);
  const [newestBrief, newestPlans] = [newestOnly(), newestOnly()];
  const words = h("input", {
    dir: "auto",
    autocomplete: "off",
    maxlength: 1000,
    placeholder: "Any ideas for Saturday?",
  });
  const text = h("div", { role: "status" }, loading());
  const plans = h("div", loading());
  const outdated = h("p.notice", { hidden: true }, "More has been kept since. Press Show.");
  let state;
  let briefed; // how many scenes there were
  let held;
  let planned;

  function brief() {
    fill(text, loading());
    [briefed, outdated.hidden] = [held, true];
    const shown = (found) =>
      found.text
        ? h("pre.brief", { dir: "auto" }, found.text)
        : h("p.muted", "It would be told nothing.");
    return newestBrief(
      get(`${path}/brief`, { q: words.value.trim() }),
      (found) => fill(text, shown(found)),
      (error) => fill(text, failure(error, brief)),
    );
  }

  const plan = (barred) =>
    newestPlans(
      get(`${path}/plans`),
      (found) => redraw(plans, barred ? null : found, plansIn),
      (error) => redraw(plans, error.message, () => failure(error, () => plan(barred))),
    );

  // A study may log each brief, so it is made again only when it could show what is gone.
  function refresh({ revision, not_recalled: barred, scenes }) {
    const now = JSON.stringify([revision, barred]);
    held = scenes;
    const work = [
      now !== state && brief(),
      now + scenes !== planned && plan(barred),
      viewer.refresh(),
    ];
    outdated.hidden = briefed === scenes;
    [state, planned] = [now, now + scenes];
    return Promise.all(work);
  }

  function onsubmit(event) {
    event.preventDefault();
    brief();
  }

  const node = h(
    "div.columns",
    h(
      "section.panel.stack",
      h("h2", "What the agent would be told"),
      h("p.muted.small", "This text goes before their words. With no words, it is for a greeting."),
      h("form.inline", { onsubmit }, field("If they said", words), h("button.primary", "Show")),
      outdated,
      text,
    ),
    h("section.panel.stack", h("h2", "Coming up"), plans),
  );
  viewer.navigate(false);
  return { node, refresh, navigate: () => viewer.navigate(true), close: viewer.close };
}
