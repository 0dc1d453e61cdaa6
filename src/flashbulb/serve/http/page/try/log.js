// What came of each thing that was tried, newest first.

import { call, get, personPath } from "../parts/api.js";
import { profileOf } from "../parts/choosing.js";
import { fill, h } from "../parts/dom.js";
import { confirmErasure } from "../parts/erase.js";
import { count } from "../parts/format.js";
import { decisionEntry, entry } from "../parts/journal.js";
import { button, chip } from "../parts/widgets.js";

const LONGEST = 30;

const isSameTurn = (one, other) => one.at === other.at && one.source === other.source;

/** It changes when words of theirs may have gone, whichever program did that. */
async function standingOf(person) {
  const profile = await profileOf(person);
  return profile && `${profile.revision} ${profile.consent === "withdrawn"}`;
}

function eraser({ person, matches }) {
  const ids = matches.map(({ id }) => id);
  const send = (dry) =>
    call("POST", `${personPath(person)}/forget`, { json: { ids, dry_run: dry } });
  return [
    h(
      "ul.small",
      matches
        .slice(0, 8)
        .map((one) => h("li", { dir: "auto" }, one.utterance ?? one.description ?? "A picture")),
    ),
    h(
      "div",
      button(
        `Erase ${count(ids.length, "scene")}`,
        () => confirmErasure("Erase these?", send),
        ".danger",
      ),
    ),
  ];
}

export function tryLog() {
  const list = h("div.journal", { role: "log", "aria-label": "What happened" });
  const empty = h("p.muted.small", "Each decision will appear here, with its reason.");
  const waiting = new Map();
  const owners = new WeakMap();

  function put(person, content) {
    const node = h("div.entry", content);
    owners.set(node, { person, standing: person && standingOf(person).catch(() => "") });
    list.prepend(node);
    list.children[LONGEST]?.remove();
    empty.hidden = true;
    return node;
  }

  function add(title, tone, text, person, scene) {
    put(person, entry(chip(title, tone), Date.now(), h("div.stack", text), person, scene));
  }

  function settle(turn, content) {
    fill(waiting.get(turn).node, content);
    waiting.delete(turn);
  }

  function decided(decision, words) {
    const turn = [...waiting.keys()].find((one) => isSameTurn(one, decision));
    if (turn) return settle(turn, decisionEntry(decision, waiting.get(turn).quote));
    // What they ask to have forgotten is not shown again, nor a secret.
    const shown = words && !decision.blanked && [null, "remember"].includes(decision.obeyed);
    const quote = shown && h("p.said", { dir: "auto" }, h("q", words));
    const more = [
      quote,
      decision.blanked && h("p", "A secret in it was blanked."),
      /was erased/.test(decision.reason) && h("p", "To bring them back, record their consent."),
      decision.matches.length > 0 && eraser(decision),
    ];
    const node = put(decision.person, decisionEntry(decision, more));
    if (decision.pending) waiting.set(decision, { node, quote });
  }

  async function dropOutdated() {
    const asked = new Map();
    for (const node of [...list.children]) {
      const { person, standing } = owners.get(node);
      const then = await standing;
      if (!person || then === null) continue;
      if (!asked.has(person)) asked.set(person, await standingOf(person).catch(() => undefined));
      if (![then, undefined].includes(asked.get(person))) node.remove();
    }
    empty.hidden = list.children.length > 0;
  }

  async function refresh() {
    await dropOutdated();
    const turns = [...waiting.keys()];
    const recent = turns.length ? await get("/decisions").catch(() => null) : null;
    for (const turn of recent ? turns.filter((one) => waiting.has(one)) : []) {
      const now = recent.find((one) => isSameTurn(one, turn));
      const lost = h("p", "The server no longer holds this turn.");
      if (!now) settle(turn, entry(chip("Unknown", ".warn"), turn.at, lost));
      else if (!now.pending) decided(now);
    }
  }

  /** Its words may be among what was erased. */
  function forget(person) {
    for (const node of [...list.children]) if (owners.get(node).person === person) node.remove();
    empty.hidden = list.children.length > 0;
  }

  return {
    node: h("section.panel.stack", h("h2", "What happened"), empty, list),
    add,
    decided,
    refresh,
    forget,
    reveal: () => list.firstChild?.scrollIntoView({ block: "nearest" }),
  };
}
