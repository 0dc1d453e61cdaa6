// What the robot sees: a photo, the browser's camera, or nothing.

import { call, personPath, rest } from "../parts/api.js";
import { profileOf } from "../parts/choosing.js";
import { choice } from "../parts/dialog.js";
import { fill, h, redraw } from "../parts/dom.js";
import { count, percent } from "../parts/format.js";
import { icon } from "../parts/icons.js";
import { gist, inWords, stage } from "../parts/sighting.js";
import { status } from "../parts/status.js";
import { action, button, errorNote } from "../parts/widgets.js";
import { browserCamera } from "./camera.js";
import { photoTray } from "./photos.js";
import { doubtAbout } from "./who.js";

// The server holds recent frames and waiting turns by source. So each use of a photo, and each
// run of the camera, has its own: no other picture or tab can then get into a turn.
const newSource = () => `browser:${crypto.getRandomValues(new Uint32Array(1))[0].toString(36)}`;
const end = (source) => call("DELETE", `/sources/${source}`, { keepalive: true }).catch(() => {});

export function eyesPanel(who, log, isShown) {
  const note = errorNote();
  const cameraNote = errorNote();
  const seen = h("p.who", { role: "status" });
  const camera = browserCamera(sendFootage, stopped, isShown);
  const tray = photoTray((fault) => {
    if (tray.chosen()) camera.stop();
    fill(note, fault);
    arrange();
  });
  const [still, moving] = [stage(tray.preview), stage(camera.video)];
  const invitation = h("div.drop", icon("photo"), h("p"));
  let footage = null; // its source, and whom its frames are filed under

  function mark(screen, sighting) {
    screen.mark(sighting);
    redraw(seen, gist(sighting), (found) => found && inWords(found));
  }

  function refresh() {
    invitation.lastChild.textContent = status?.camera
      ? "Drop photos here. With none, a turn goes with the server's camera."
      : "Drop photos here, or do without";
  }

  function arrange() {
    moving.node.hidden = !camera.isOn();
    still.node.hidden = recognise.hidden = remove.hidden = !tray.chosen();
    uses.hidden = !camera.isOn() && !tray.chosen();
    invitation.hidden = !uses.hidden;
    fill(toggle, icon("camera"), camera.isOn() ? "Stop the camera" : "Use the camera");
    redraw(cameraNote, "", String);
    for (const screen of [still, moving]) mark(screen, null);
  }

  async function see(image, whose, isStill) {
    const sighting = await call("POST", "/frames", { form: { image, ...whose, still: isStill } });
    for (const decision of sighting.decisions) log.decided(decision);
    if (isStill && image === tray.chosen()) mark(still, sighting);
    return sighting;
  }

  /** An enrolled face is left to be recognised, so that whoever else steps in is not them. */
  async function filedUnder(id, image) {
    if (!id || (await profileOf(id))?.faces) return undefined;
    return (await doubtAbout(image, id)) ? undefined : id;
  }

  async function sendFootage(image) {
    const mine = footage;
    try {
      const person = await filedUnder(mine.id === who.typed() && mine.id, image);
      const sighting =
        footage === mine && (await see(image, { person, source: mine.source }, false));
      if (footage === mine) mark(moving, sighting);
      redraw(cameraNote, "", String);
    } catch (error) {
      redraw(cameraNote, error.message, String);
      await rest(1000);
    }
    if (footage !== mine) end(mine.source);
  }

  function stopped() {
    if (footage) end(footage.source);
    footage = null;
    arrange();
  }

  async function toggleCamera() {
    if (camera.isOn()) return camera.stop();
    footage = { source: newSource(), id: await who.settle() };
    await camera.start();
    tray.clear();
  }

  /** Do the work of a turn with what is in view. It is given the turn's `person` and `source`. */
  async function during({ sees, needed }, work) {
    const [person, photo] = [await who.settle(), tray.chosen()];
    if (camera.isOn()) {
      footage.id = person;
      return work({ person, source: footage.source });
    }
    if (!photo && status?.camera) return work({ person }); // it goes with the server's camera
    if (!photo && needed) throw new Error("A feeling needs words or a picture.");
    if (!photo) await who.named();
    const source = newSource();
    try {
      if (photo && (sees || !person)) {
        await who.check(photo, person);
        await see(photo, { person, source }, true);
      }
      const outcome = await work({ person, source });
      if (photo && sees) tray.spend(photo);
      return outcome;
    } finally {
      await end(source);
    }
  }

  /** With no words: only a turn is read for a wish to be off the record. */
  async function keep() {
    const id = await who.named();
    const image = tray.chosen() ?? (await camera.snapshot());
    await who.check(image, id);
    const scene = await call("POST", `${personPath(id)}/scenes`, { form: { image } });
    tray.spend(image);
    log.add("Kept", ".good", h("p", "You kept the picture alone."), scene.person, scene.id);
  }

  async function enrol(image, force) {
    const path = `${personPath(await who.named())}/faces`;
    try {
      const { id, faces, left_out: left } = await call("POST", path, { form: { image, force } });
      const known = h("p", `Their face is known from ${count(faces, "photo")}.`);
      const reasons =
        left.length > 0 &&
        h(
          "ul",
          left.map(({ reason }) => h("li", reason)),
        );
      const title = left.length
        ? `Enrolled, with ${count(left.length, "photo")} left out`
        : "Enrolled";
      log.add(title, left.length ? ".warn" : ".good", [known, reasons], id);
    } catch (error) {
      if (error.field !== "force") throw error;
      if (await choice("Is this the right person?", error.message, [["Enrol it anyway", true]]))
        await enrol(image, true);
    }
  }

  async function showPhoto() {
    const image = tray.chosen();
    const { person, reason, confidence } = await call("POST", "/identity", {
      form: { image },
    });
    const text = person
      ? `This is ${person}, ${percent(confidence)} sure.`
      : `Not recognised: ${reason}.`;
    log.add("Seen", "", h("p", text), person);
  }

  const toggle = button("", action(note, toggleCamera));
  const recognise = button("Who is this?", action(note, showPhoto));
  const remove = button("Put away", () => {
    tray.clear();
    tray.controls[0].focus();
  });
  const portraits = async () =>
    camera.isOn() ? [new File([await camera.snapshot()], "the camera's view")] : tray.files();
  const uses = h(
    "div.row",
    button("Keep this picture", action(note, keep)),
    button(
      "Enrol the face",
      action(note, async () => enrol(await portraits())),
    ),
    recognise,
    remove,
  );
  const node = h(
    "section.panel.stack",
    h("h2", "What does it see?"),
    [invitation, still.node, moving.node, tray.strip, seen],
    h("div.stack.uses", h("div.row", tray.controls, toggle), uses),
    [note, cameraNote],
  );
  tray.acceptDrops(node);
  arrange();
  refresh();
  return { node, during, refresh, stop: camera.stop };
}
