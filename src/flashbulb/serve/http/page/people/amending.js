// Putting a scene right: its words, or whose it is.

import { call, changed, scenePath } from "../parts/api.js";
import { askWhoIsMeant, personField, profileOf } from "../parts/choosing.js";
import { openDialog } from "../parts/dialog.js";
import { h } from "../parts/dom.js";
import { action, button, errorNote, field, toast } from "../parts/widgets.js";

/** The dialog stays open if `work` gives false. */
function formDialog(title, control, label, work) {
  const note = errorNote();
  const onsubmit = action(note, async () => {
    dialog.hold(true);
    try {
      if ((await work()) !== false) dialog.close();
    } finally {
      dialog.hold(false);
    }
  });
  const cancel = button("Cancel", () => dialog.close(), ".cancel");
  const buttons = h("div.row.end", cancel, h("button.primary", label));
  const dialog = openDialog(title, h("form.stack", { onsubmit }, control, note, buttons));
}

export function askWords(scene) {
  const words = h("textarea", {
    dir: "auto",
    rows: 4,
    required: true,
    autofocus: true,
    autocomplete: "off",
  });
  words.value = scene.utterance;
  const control = field("What was really said", words, "The old words are erased for good.");
  formDialog("Correct the words", control, "Save", async () => {
    if (words.value.trim() === scene.utterance) return;
    await call("PATCH", scenePath(scene), { json: { utterance: words.value } });
    toast("Corrected.");
    changed();
  });
}

export function askWhere(scene, moved) {
  const hint = "The id of the person whose moment this is.";
  const to = personField("Move to", hint, { required: true, autofocus: true });
  formDialog("Move to another person", to.node, "Move", async () => {
    const typed = to.input.value.trim();
    if (!typed) throw new Error("Type an id.");
    const id = (await profileOf(typed))?.id ?? (await askWhoIsMeant(typed, { mayBeNew: false }));
    if (!id) return false;
    const { person } = await call("POST", `${scenePath(scene)}/move`, { json: { to: id } });
    toast("Moved to ", h("bdi", person), ".");
    moved();
  });
}
