// Modal dialogs. The browser keeps the focus inside, and closes them on Escape.

import { server } from "./api.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { fault } from "./status.js";
import { button, uniqueId } from "./widgets.js";

const SILENT = "The server does not answer. It may still do this when it is back.";

export function openDialog(title, content, { kind = "", onclose } = {}) {
  const heading = h("h2", { id: uniqueId() }, title);
  const body = h("div.stack", content);
  const close = () => node.close();
  const cross = h("button.round", { "aria-label": "Close", onclick: close }, icon("close"));
  const head = h("header.spread", heading, cross);
  const progress = h("p.muted.small.progress");
  progress.ariaLive = "polite";
  const node = h(`dialog${kind}`, { "aria-labelledby": heading.id }, head, body, progress);
  let working = false;
  node.addEventListener("cancel", (event) => cross.hidden && event.preventDefault());
  node.addEventListener("close", () => {
    node.remove();
    server.removeEventListener("status", show);
    // What had the focus may have been erased or moved meanwhile.
    if (document.activeElement === document.body) {
      document.querySelector("main").focus({ preventScroll: true });
    }
    onclose?.();
  });
  document.body.append(node);
  node.showModal();

  function show() {
    const held = working && !fault;
    cross.hidden = held;
    for (const cancel of body.querySelectorAll(".cancel")) cancel.disabled = working;
    node.setAttribute("closedby", held ? "none" : "closerequest");
    progress.textContent = held ? "Working…" : working ? SILENT : "";
  }

  /** While work that cannot be called off is under way, only a silent server lets it close. */
  function hold(held) {
    working = held;
    show();
  }
  server.addEventListener("status", show);
  return { node, heading, body, close, hold };
}

/** Gives the value of the answer that is chosen, or null. Each answer is a label and a value. */
export function choice(title, text, answers) {
  return new Promise((done) => {
    const answer = (value) => () => {
      done(value);
      dialog.close();
    };
    const cancel = h("button", { autofocus: true, onclick: answer(null) }, "Cancel");
    const buttons = answers.map(([label, value]) => button(label, answer(value)));
    const content = [h("p", text), h("div.row.end", cancel, buttons)];
    const dialog = openDialog(title, content, { onclose: () => done(null) });
  });
}

/** A question is void once its view is left. One that is `.lasting` tells what was done. */
export function closeDialogs(selector = "dialog:not(.lasting)") {
  for (const dialog of document.querySelectorAll(selector)) dialog.close();
}
