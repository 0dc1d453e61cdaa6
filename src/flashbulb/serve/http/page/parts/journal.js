// One line of a running log: a decision, or something else that was done.

import { h } from "./dom.js";
import { exactClock } from "./format.js";
import { personLink } from "./routes.js";
import { KINDS, verdict, why } from "./why.js";
import { chip } from "./widgets.js";

export function entry(mark, at, content, person, scene) {
  const href = person && personLink(person, "", { scene });
  const link = person && h("a.small", { href }, scene && "See the scene of ", h("bdi", person));
  const time = h("time.muted.small", exactClock(at));
  return [h("div.spread", h("div.chips", mark), time), content, link];
}

/** `more` goes between the verdict and its reason. */
export function decisionEntry(decision, more) {
  const { at, kind, said_by: speaker, person, scene_id: scene } = decision;
  const about = speaker === "agent" ? "The agent's words" : KINDS[kind];
  return entry([verdict(decision), about && chip(about)], at, [more, why(decision)], person, scene);
}
