// The larger view of the scene that the address names, and what can be done with it.

import { call, changed, get, newestOnly, personPath, scenePath } from "../parts/api.js";
import { openDialog } from "../parts/dialog.js";
import { fill, h, redraw } from "../parts/dom.js";
import { confirmErasure } from "../parts/erase.js";
import { capital, dateOf, moment } from "../parts/format.js";
import { icon } from "../parts/icons.js";
import { amended, current, personLink } from "../parts/routes.js";
import { why } from "../parts/why.js";
import { action, button, errorNote, facts, loading } from "../parts/widgets.js";
import { askWhere, askWords } from "./amending.js";
import { caption, content, marks, picture, speaker } from "./turns.js";

const details = ([scene, decision]) => [
  h("div.chips.byline", scene.utterance && h("span", speaker(scene), " said"), marks(scene)),
  content(scene),
  h(
    "section.why",
    h("h3", "Why it was kept"),
    // The log is bounded, and a scene may come from another program.
    decision ? why(decision) : h("p", `${capital(scene.reason ?? "no reason was recorded")}.`),
  ),
  facts([
    [
      "Day",
      h("a", { href: personLink(scene.person, "", { day: dateOf(scene.at) }) }, "See all of it"),
    ],
    ["Source", scene.source !== "default" && scene.source?.replace(/^(browser):.*/, "$1")],
    ["Id", h("code", scene.id)],
  ]),
];

function openScene(person, id, box, onclose) {
  const newest = newestOnly();
  const path = scenePath({ person, id });
  const dialog = openDialog("Scene", loading(), { kind: ".scene", onclose });
  const text = h("div.stack");
  const note = errorNote();
  const logged = get(`${personPath(person)}/decisions`, { scene_id: id, limit: 1 }).catch(() => []);
  let scene = null;

  function gone() {
    dialog.close();
    changed();
  }

  const togglePin = action(note, async () => {
    await call(scene.pinned ? "DELETE" : "PUT", `${path}/pin`);
    await refresh();
    changed();
  });
  const pin = button("", togglePin);
  pin.title = "Retention never drops a pinned scene";
  const send = (dry) => call("DELETE", path, { query: { dry_run: dry } });
  const erase = () => confirmErasure("Erase this scene?", send, { gone });
  const correct = button([icon("pen"), "Correct"], () => askWords(scene));
  const buttons = h(
    "div.row",
    correct,
    pin,
    button([icon("move"), "Move"], () => askWhere(scene, gone)),
    button([icon("erase"), "Erase"], erase, ".danger"),
  );

  function show([found, [decision]]) {
    scene = found;
    correct.hidden = !scene.utterance;
    dialog.heading.textContent = moment(scene.at);
    redraw(text, [scene, decision], details);
    redraw(pin, scene.pinned, (pinned) => [icon("pin"), pinned ? "Unpin" : "Pin"]);
    redraw(dialog.body, [scene.image_url], () =>
      h(
        "div.large",
        picture(scene, null, { alt: caption(scene), box }),
        h("div.stack", text, note, buttons),
      ),
    );
  }

  function fail(error) {
    const missing = error.status === 404;
    if (scene && !missing && error.status !== 409) return fill(note, error.message);
    const message = missing ? "This scene is not here. It was erased or moved." : error.message;
    redraw(dialog.body, message, () => h("p", { role: "alert" }, message));
  }

  const refresh = () => newest(Promise.all([get(path), logged]), show, fail);
  refresh();
  return { id, refresh, close: dialog.close };
}

/** `boxOf` gives the part of a scene's picture to point out. */
export function sceneViewer(person, signal, boxOf) {
  let open = null;

  /** `stepped` says that the history's last entry is this view, to which closing then returns. */
  function navigate(stepped) {
    const id = current().query.scene;
    if (id === open?.id) return;
    open?.close();
    open = null;
    if (!id) return;
    const mine = openScene(person, id, boxOf?.(id), () => {
      if (open !== mine || signal.aborted) return;
      open = null;
      if (stepped) history.back();
      else location.replace(amended({ scene: null }));
    });
    open = mine;
  }

  return { navigate, refresh: () => open?.refresh(), close: () => open?.close() };
}
