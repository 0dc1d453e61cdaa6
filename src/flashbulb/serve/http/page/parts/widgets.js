// Small parts that several views use.

import { fill, h } from "./dom.js";
import { number } from "./format.js";
import { icon } from "./icons.js";
import { amended } from "./routes.js";

let ids = 0;
export const uniqueId = () => `part-${++ids}`;

export const button = (label, onclick, kind = "") =>
  h(`button${kind}`, { type: "button", onclick }, label);

export const chip = (label, kind = "") => h(`span.chip${kind}`, label);

export const loading = () => h("p.loading", { role: "status" }, "Loading…");

export const blank = (symbol, title, text, ...actions) =>
  h("div.blank", icon(symbol), h("h2", title), h("p", text), h("div.row", actions));

export const failure = (error, retry) =>
  blank("warning", "That could not be loaded", error.message, button("Try again", retry));

export const errorNote = () => h("p.error", { role: "alert" });

export function field(label, control, hint) {
  control.id ||= uniqueId();
  const note = hint && h("p.hint", { id: uniqueId() }, hint);
  if (note) control.setAttribute("aria-describedby", note.id);
  return h("div.field", h("label", { for: control.id }, label), control, note);
}

export const facts = (rows) =>
  h(
    "dl.facts",
    rows.filter(([, value]) => value).map(([name, value]) => [h("dt", name), h("dd", value)]),
  );

/** The user has thought better of it, which is no error. */
export class CalledOff extends Error {}

/** A handler that runs once at a time, and shows what goes wrong in `note`. */
export function action(note, work) {
  let busy = false;
  return async (event) => {
    event.preventDefault();
    if (busy) return;
    const control = event.submitter ?? event.currentTarget;
    busy = true;
    control.setAttribute("aria-disabled", "true"); // `disabled` would drop the focus
    fill(note);
    try {
      await work(event);
    } catch (error) {
      if (!(error instanceof CalledOff)) fill(note, error.message);
    } finally {
      busy = false;
      control.removeAttribute("aria-disabled");
    }
  };
}

let toastTimer;

export function toast(...message) {
  const node = document.getElementById("toast");
  fill(node, h("p", message));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(node), 5000);
}

/** However often it is called, the work runs five times a second, and once after the last call. */
export function throttled(work) {
  let due = false;
  return () => {
    if (due) return;
    due = true;
    setTimeout(() => {
      due = false;
      work();
    }, 200);
  };
}

/** Steps through a list by the address's `page`. `top` is brought into view on each step. */
export function pager(top, before, after) {
  let shown = { page: 1, pages: 1 };
  const go = (wanted) => {
    const page = Math.min(shown.pages, Math.max(1, Math.round(wanted) || 1));
    input.value = page;
    if (page === shown.page) return;
    location.hash = amended({ page: page > 1 && page });
    top.tabIndex = -1;
    top.focus({ preventScroll: true });
    top.scrollIntoView();
  };
  const input = h("input", { type: "number", min: 1, onchange: () => go(input.valueAsNumber) });
  const total = h("span");
  const back = button(before, () => go(shown.page - 1), ".repeats");
  const forth = button(after, () => go(shown.page + 1), ".repeats");
  const place = h("label.row", "Page", input, total);
  const node = h("nav.pager", { "aria-label": "Pages", hidden: true }, back, place, forth);

  function show({ page, pages }) {
    if (document.activeElement !== input) input.value = page;
    shown = { page, pages };
    node.hidden = pages < 2;
    input.max = pages;
    total.textContent = `of ${number(pages)}`;
    back.disabled = page === 1;
    forth.disabled = page === pages;
  }
  return { node, show };
}
