// Modal dialogs. The browser keeps the focus inside, and closes them on Escape.

import { h } from "./dom.js";
import { icon } from "./icons.js";
import { button, uniqueId } from "./widgets.js";

export function openDialog(title, content, { kind = "", onclose } = {}) {
  const heading = h("h2", { id: uniqueId() }, title);
  const body = h("div.stack", content);
  const close = () => node.close();
  const cross = h("button.round", { "aria-label": "Close", onclick: close }, icon("close"));
  const head = h("header.spread", heading, cross);
  const node = h(`dialog${kind}`, { "aria-labelledby": heading.id }, head, body);
  node.addEventListener("cancel", (event) => cross.hidden && event.preventDefault());
  node.addEventListener("close", () => {
    node.remove();
    // What had the focus may have been erased or moved meanwhile.
    if (document.activeElement === document.body) {
      document.querySelector("main").focus({ preventScroll: true });
    }
    onclose?.();
  });
  document.body.append(node);
  node.showModal();

  /** While work that cannot be called off is under way, nothing closes it. */
  function hold(held) {
    cross.hidden = held;
    for (const cancel of body.querySelectorAll(".cancel")) cancel.disabled = held;
    node.setAttribute("closedby", held ? "none" : "closerequest");
  }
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
