// Trades the server's token for a cookie.

import { call } from "./api.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { action, errorNote, field } from "./widgets.js";

export function signInView(done) {
  const note = errorNote();
  const token = h("input", {
    type: "password",
    autocomplete: "current-password",
    required: true,
    autofocus: true,
  });
  const onsubmit = action(note, async () => {
    await call("POST", "/session", { json: { token: token.value.trim() } });
    await done();
  });
  const node = h(
    "form.panel.stack.signin",
    { onsubmit },
    icon("lock"),
    h("h1", "Sign in"),
    h("p.muted", "These memories are private."),
    field("Token", token, "It is in the link that the server printed, or is its FLASHBULB_TOKEN."),
    note,
    h("button.primary", "Sign in"),
  );
  return { node, title: "Sign in" };
}
