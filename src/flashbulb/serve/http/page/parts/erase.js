// Erasure: first what would go, then the receipt.

import { call, changed, erased, personPath } from "./api.js";
import { openDialog } from "./dialog.js";
import { fill, h } from "./dom.js";
import { capital, count, longDate, zone } from "./format.js";
import { action, button, errorNote, loading } from "./widgets.js";

function contents(receipt) {
  const {
    scene_ids: scenes,
    faces,
    decisions,
    expressions,
    recalls,
    other_files: others,
  } = receipt;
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
  const listed = items.filter(Boolean);
  return h(
    "ul.tally",
    (listed.length ? listed : ["Nothing is held of it"]).map((item) => h("li", item)),
  );
}

export function eraseDays(person, since, until = since) {
  const json = (dry) => ({ since, until, dry_run: dry });
  const send = (dry) => call("POST", `${personPath(person)}/forget`, { json: json(dry) });
  const days = since === until ? longDate(since) : `${longDate(since)} to ${longDate(until)}`;
  return confirmErasure(`Erase ${days}?`, send, {
    about: `From midnight to midnight in ${zone()}.`,
  });
}

/**
 * `send(true)` asks what would go, and `send(false)` erases it. `gone` is called when that is
 * done, and `dismissed` when the receipt is then closed.
 */
export async function confirmErasure(title, send, { about, gone, dismissed } = {}) {
  let done = false;
  const dialog = openDialog(title, loading(), { onclose: () => done && dismissed?.() });
  const cancel = button("Cancel", dialog.close, ".cancel");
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
    // It cannot be called off any more, so its outcome must be seen, whatever is pressed.
    dialog.node.classList.add("lasting");
    dialog.hold(true);
    try {
      const receipt = await send(false);
      done = true;
      gone?.();
      showReceipt(receipt);
      erased(receipt.person);
    } finally {
      dialog.node.classList.toggle("lasting", done);
      dialog.hold(false);
      changed();
    }
  });

  try {
    const plan = await send(true);
    fill(
      dialog.body,
      about && h("p.muted.small", about),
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
