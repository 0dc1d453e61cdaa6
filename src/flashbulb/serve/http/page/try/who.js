// Whom the tried words and pictures are of. No person is made, or given a face, by mistake.

import { call, personPath } from "../parts/api.js";
import { askWhoIsMeant, personField, profileOf } from "../parts/choosing.js";
import { choice } from "../parts/dialog.js";
import { h } from "../parts/dom.js";
import { status } from "../parts/status.js";
import { action, button, CalledOff, errorNote } from "../parts/widgets.js";

const MASKED =
  "If strangers are masked, as by default, a stranger's face is stored as a grey block.";
const EARLIER = { withdrawn: "withdrawn their consent", paused: "paused their memory" };

/** Whether the face in a picture speaks against its being of that person, in words. */
export async function doubtAbout(image, id) {
  const [seen, profile] = await Promise.all([
    call("POST", "/identity", { form: { image } }),
    profileOf(id),
  ]);
  if (seen.person)
    return seen.person !== id && `This is the face of ${seen.person}, and not of ${id}.`;
  const unlike = profile?.faces && (seen.similarity !== null || seen.withheld);
  return unlike && `This face is not the one that ${id} is enrolled with.`;
}

export function whoPanel(log) {
  const note = errorNote();
  const hint = "Someone known, or a new id such as ada. Leave it empty to let faces decide.";
  const { node, input } = personField("Person", hint);
  const fresh = new Set(); // ids that the user has said are new
  const vouched = new WeakMap(); // for a photo, whose the user has said that it is

  /** The id, or undefined if none is typed. */
  async function settle() {
    const typed = input.value.trim();
    if (!typed || fresh.has(typed)) return typed || undefined;
    const id = (await profileOf(typed))?.id ?? (await askWhoIsMeant(typed, { mayBeNew: true }));
    if (!id) throw new CalledOff();
    fresh.add(id);
    input.value = id;
    return id;
  }

  async function named() {
    if (input.value.trim()) return settle();
    input.focus();
    throw new Error("Type the person's id first.");
  }

  async function check(image, id) {
    const doubt = id && vouched.get(image) !== id && (await doubtAbout(image, id));
    const answers = [[`Store it as ${id}`, true]];
    if (doubt && !(await choice("Is this the right person?", [doubt, " ", MASKED], answers)))
      throw new CalledOff();
    vouched.set(image, id);
  }

  const grant = action(note, async () => {
    const person = await named();
    const earlier = EARLIER[(await profileOf(person))?.consent];
    const text = [h("bdi", person), ` has ${earlier}. Only they can change that.`];
    if (earlier && !(await choice("Have they agreed again?", text, [["They have agreed", true]])))
      return;
    const json = { consent: "granted" };
    const { id } = await call("PUT", `${personPath(person)}/consent`, { json });
    log.add("Consent", ".good", "Their consent is recorded.", id);
  });
  const optIn = h("p.muted.small", "Nothing is stored for anyone who has not agreed to it.");
  const head = h(
    "div.spread",
    h("h2", "Who is there?"),
    button("Record their consent", grant, ".quiet"),
  );

  return {
    node: h("section.panel.stack", head, node, optIn, note),
    settle,
    named,
    check,
    typed: () => input.value.trim(),
    set(id) {
      input.value = id;
    },
    refresh() {
      optIn.hidden = !status?.opt_in;
    },
    forget: (id) => fresh.delete(id),
  };
}
