// Erasure: first what would go, then the receipt.

import { call, changed } from "./api.js";
import { openDialog } from "./dialog.js";
import { fill, h } from "./dom.js";
import { capital, count } from "./format.js";
import { action, button, errorNote, loading } from "./widgets.js";

function contents(receipt) {
  const { scene_ids: scenes, faces, decisions, expressions, recalls, other_files: others } = receipt;
  const items = [
    scenes.length && count(scenes.length, "scene"),
    faces && count(faces, "face photo"),
    decisions && count(decisions, "logged decision"),
    expressions && count(expressions, "logged expression"),
    recalls && count(recalls, "logged question"),
    receipt.visits && count(receipt.visits, "visit"),
    others && `${count(others, "file")} of other programs`,
    receipt.conversation && "What a soul holds of it, in conversations and reminders",
    receipt.whole_person && "Their name, consent and study condition",
  ];
  return h("ul.tally", items.filter(Boolean).map((item) => h("li", item)));
}

/** `erased` is called when it is done, and `dismissed` when the receipt is then closed. */
export async function confirmErasure(title, path, { erased, dismissed }) {
  let done = false;
  const dialog = openDialog(title, loading(), { onclose: () => done && dismissed?.() });
  const note = errorNote();

  function showReceipt(receipt) {
    const close = button("Done", dialog.close, ".primary");
    const unreached = receipt.unreached.map((place) => h("li", capital(place)));
    dialog.heading.textContent = "Erased";
    fill(
      dialog.body,
      h("p", { role: "status" }, "This is gone from the memory of ", h("bdi", receipt.person), ":"),
      contents(receipt),
      h("h3", "Out of reach"),
      h("p.muted.small", "Copies may remain where flashbulb cannot erase them:"),
      h("ul.muted.small", unreached),
      h("div.row.end", close),
    );
    close.focus({ preventScroll: true });
  }

  const erase = action(note, async () => {
    const receipt = await call("DELETE", path);
    done = true;
    erased?.();
    showReceipt(receipt);
    changed();
  });

  try {
    const plan = await call("DELETE", path, { query: { dry_run: true } });
    const cancel = button("Cancel", dialog.close);
    fill(
      dialog.body,
      h("p", "This will go from the memory of ", h("bdi", plan.person), ":"),
      contents(plan),
      h("p", h("strong", "It cannot be undone.")),
      note,
      h("div.row.end", cancel, button("Erase for good", erase, ".danger.primary")),
    );
    cancel.focus();
  } catch (error) {
    fill(note, error.message);
    fill(dialog.body, note);
  }
}
