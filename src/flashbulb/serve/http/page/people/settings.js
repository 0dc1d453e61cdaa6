// A person's name, consent and study condition, and their data as a whole.

import { call, changed, personPath } from "../parts/api.js";
import { h, redraw } from "../parts/dom.js";
import { confirmErasure, eraseDays } from "../parts/erase.js";
import { zone } from "../parts/format.js";
import { icon } from "../parts/icons.js";
import { tryLink } from "../parts/routes.js";
import { status } from "../parts/status.js";
import { action, button, errorNote, field, toast } from "../parts/widgets.js";
import { exportLink } from "./people.js";

const CONSENT = [
  ["granted", "Granted: stored, recognised and recalled"],
  ["paused", "Paused: nothing new is stored"],
  ["withdrawn", "Withdrawn: a stranger, never recalled"],
];

const part = (title, text, content) =>
  h("section.setting", h("div", h("h2", title), h("p.muted.small", text)), h("div", content));

const option = ([value, label]) => h("option", { value }, label);

/** One form with one button, so that nothing looks saved that is not. */
function termsForm(path, signal) {
  const unrecorded = h("option", { value: "", disabled: true }, "Not recorded");
  const controls = {
    consent: h("select", unrecorded, CONSENT.map(option)), // first, since it matters most
    condition: h("select"),
    name: h("input", { dir: "auto", required: true, maxlength: 1000, autocomplete: "off" }),
  };
  const note = errorNote();
  const state = h("p.small", { role: "status" });
  const edited = new Set();
  let saved = {};

  function show() {
    for (const [key, control] of Object.entries(controls)) {
      if (!edited.has(key)) control.value = saved[key] ?? "";
      control.classList.toggle("unsaved", edited.has(key));
    }
    state.classList.toggle("notice", edited.size > 0);
    redraw(state, [...edited], (keys) => keys.length > 0 && `Not saved yet: ${keys.join(", ")}.`);
  }

  for (const [key, control] of Object.entries(controls)) {
    control.addEventListener("input", () => {
      edited[control.value === (saved[key] ?? "") ? "delete" : "add"](key);
      show();
    });
  }

  signal.addEventListener("abort", () => {
    if (edited.size) toast(`You left without saving: ${[...edited].join(", ")}.`);
  });

  const onsubmit = action(note, async () => {
    const keys = Object.keys(controls).filter((key) => edited.has(key));
    for (const key of keys) {
      const json = { [key]: controls[key].value || null };
      saved = await (key === "name"
        ? call("PATCH", path, { json })
        : call("PUT", `${path}/${key}`, { json }));
      edited.delete(key);
      show();
      changed();
    }
    toast(keys.length ? `Saved: ${keys.join(", ")}.` : "Nothing has changed.");
  });

  function refresh(profile) {
    const chosen = controls.condition.value;
    redraw(controls.condition, status?.conditions ?? [], (names) => [
      option(["", "None: as the settings say"]),
      names.map((name) => option([name, name])),
    ]);
    controls.condition.value = chosen;
    saved = profile;
    show();
  }

  const optIn = status?.opt_in ? "Nothing is stored until it is granted. " : "";
  const node = h(
    "form.panel.settings",
    { onsubmit },
    part("Name", "What they are called. Their id never changes.", field("Name", controls.name)),
    part(
      "Consent",
      `${optIn}Pausing or withdrawing it erases nothing.`,
      field("Consent", controls.consent),
    ),
    part(
      "Study",
      "A policy of their own. With “off” they have no memory.",
      field("Condition", controls.condition),
    ),
    h("div.row.end.saving", note, state, h("button.primary", "Save changes")),
  );
  return { node, refresh };
}

function daysForm(person) {
  const date = (required) =>
    h("input", { type: "date", required, min: "1000-01-01", max: "9998-12-31" });
  const [first, last] = [date(true), date(false)];
  function onsubmit(event) {
    event.preventDefault();
    eraseDays(person, ...[first.value, last.value || first.value].sort());
  }
  const dates = h("div.pair", field("From", first), field("To, if it is more than one", last));
  return h(
    "form.stack",
    { onsubmit },
    dates,
    h("div", h("button.danger", icon("erase"), "Erase these days")),
  );
}

export function settingsTab(person, signal) {
  const path = personPath(person);
  const terms = termsForm(path, signal);

  function erase() {
    const send = (dry) => call("DELETE", path, { query: { dry_run: dry } });
    confirmErasure("Erase this person?", send, {
      dismissed: () => signal.aborted || location.replace("#/"),
    });
  }

  const data = h(
    "div.panel.settings",
    part(
      "Face",
      "Enrolled photos let a camera recognise them.",
      h("a.button", { href: tryLink(person) }, icon("camera"), "Enrol from photos"),
    ),
    part(
      "Export",
      "A zip file of their scenes, faces and logs, with a page to browse and tables.",
      exportLink(path, `flashbulb-${person}`, "Export this person"),
    ),
    part(
      "Erase days",
      `Their scenes, decisions and visits, by the days of ${zone()}.`,
      daysForm(person),
    ),
    part(
      "Erase everything",
      "All that is held about them. You will see what goes before it does.",
      button([icon("erase"), "Erase this person"], erase, ".danger"),
    ),
  );
  return { node: h("div.view", terms.node, data), refresh: terms.refresh };
}
