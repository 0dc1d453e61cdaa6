// The larger view of the scene that the address names, and what can be done with it.

import { call, changed, get, newestOnly, scenePath } from "./api.js";
import { caption, content, marks } from "./cards.js";
import { openDialog } from "./dialog.js";
import { fill, h, redraw } from "./dom.js";
import { confirmErasure } from "./erase.js";
import { capital, moment, score } from "./format.js";
import { icon } from "./icons.js";
import { amended, current } from "./routes.js";
import {
  action,
  button,
  errorNote,
  facts,
  loading,
  personField,
  picture,
  toast,
} from "./widgets.js";

const details = (scene) => [
  h("div.chips", marks(scene)),
  content(scene),
  facts([
    ["Why kept", scene.reason && capital(scene.reason)],
    ["Memorability", scene.memorability !== null && score(scene.memorability)],
    ["Source", scene.source],
    ["Id", h("code", scene.id)],
  ]),
];

function askWhere(scene, moved) {
  const note = errorNote();
  const to = personField("Move to", "The id of the person whose moment this is.", {
    required: true,
    autofocus: true,
  });
  const onsubmit = action(note, async () => {
    const json = { to: to.input.value.trim() };
    const { person } = await call("POST", `${scenePath(scene)}/move`, { json });
    dialog.close();
    toast("Moved to ", h("bdi", person), ".");
    moved();
  });
  const cancel = button("Cancel", () => dialog.close());
  const buttons = h("div.row.end", cancel, h("button.primary", "Move"));
  const form = h("form.stack", { onsubmit }, to.node, note, buttons);
  const dialog = openDialog("Move to another person", form);
}

function openScene(person, id, onclose) {
  const newest = newestOnly();
  const path = scenePath({ person, id });
  const dialog = openDialog("Scene", loading(), { kind: ".scene", onclose });
  const text = h("div.stack");
  const note = errorNote();
  let scene = null;

  function gone() {
    dialog.close();
    changed();
  }

  const togglePin = action(note, async () => {
    const answer = await call(scene.pinned ? "DELETE" : "PUT", `${path}/pin`);
    await newest(answer, show);
    changed();
  });
  const pin = button("", togglePin);
  pin.title = "Retention never drops a pinned scene";
  const erase = () => confirmErasure("Erase this scene?", path, { erased: gone });
  const buttons = h(
    "div.row",
    pin,
    button([icon("move"), "Move"], () => askWhere(scene, gone)),
    button([icon("erase"), "Erase"], erase, ".danger"),
  );

  function show(found) {
    scene = found;
    dialog.heading.textContent = moment(scene.at);
    redraw(text, scene, details);
    redraw(pin, scene.pinned, (pinned) => [icon("pin"), pinned ? "Unpin" : "Pin"]);
    redraw(dialog.body, "scene", () =>
      h("div.large", picture(scene, null, caption(scene)), h("div.stack", text, note, buttons)),
    );
  }

  function fail(error) {
    const missing = error.status === 404;
    if (scene && !missing) return fill(note, error.message);
    const message = missing ? "This scene is not here. It was erased or moved." : error.message;
    redraw(dialog.body, message, () => h("p", { role: "alert" }, message));
  }

  const refresh = () => newest(get(path), show, fail);
  refresh();
  return { id, refresh, close: dialog.close };
}

export function sceneViewer(person, signal) {
  let open = null;

  /** `stepped` says that the history's last entry is this view, to which closing then returns. */
  function navigate(stepped) {
    const id = current().query.scene;
    if (id === open?.id) return;
    open?.close();
    if (!id) return void (open = null);
    const mine = openScene(person, id, () => {
      if (open !== mine || signal.aborted) return;
      open = null;
      if (stepped) history.back();
      else location.replace(amended({ scene: null }));
    });
    open = mine;
  }

  return { navigate, refresh: () => open?.refresh(), close: () => open?.close() };
}
