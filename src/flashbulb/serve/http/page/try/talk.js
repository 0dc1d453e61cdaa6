// Words, typed or spoken, and a feeling as a robot's emotion system would send it.

import { call } from "../parts/api.js";
import { h } from "../parts/dom.js";
import { capital, score } from "../parts/format.js";
import { icon } from "../parts/icons.js";
import { action, button, errorNote, field } from "../parts/widgets.js";
import { record } from "./microphone.js";

const LABELS = ["joy", "surprise", "sadness", "anger", "fear", "disgust", "neutral"];

export function talkPanel(eyes, log, isShown) {
  const note = errorNote();
  const words = h("input", {
    dir: "auto",
    autocomplete: "off",
    placeholder: "My sister is coming on Friday.",
  });
  const label = h(
    "select",
    h("option", { value: "" }, "None"),
    LABELS.map((value) => h("option", { value }, capital(value))),
  );
  const intensity = h("input", { type: "range", min: 0, max: 1, step: 0.05, value: 0.8 });
  const shown = h("span", { "aria-hidden": "true" });
  let recording = null;

  function show() {
    shown.textContent = score(intensity.valueAsNumber);
    intensity.disabled = !label.value;
    speak.hidden = Boolean(recording);
    finish.hidden = !recording;
  }

  /** They are used once, or they would go with the next photo too. */
  function spend(typed) {
    if (words.value.trim() === typed) words.value = "";
    label.value = "";
    show();
  }

  async function send(byAgent) {
    const text = words.value.trim();
    const affect = !byAgent &&
      label.value && { label: label.value, intensity: intensity.valueAsNumber };
    if (!text && !affect) throw new Error("Type what was said.");
    const path = byAgent ? "/replies" : affect ? "/affect" : "/utterances";
    const decision = await eyes.during({ sees: !byAgent, needed: !text }, (whose) =>
      call("POST", path, { json: { ...whose, ...affect, utterance: text || undefined } }),
    );
    spend(text);
    log.decided(decision, text);
    words.focus({ preventScroll: true });
    log.reveal();
  }

  async function listen(whose) {
    label.value = ""; // a recording carries no feeling, and it must not wait for the next turn
    recording = await record();
    if (!isShown()) recording.stop(false); // they left while the browser was asking
    show();
    finish.focus();
    const audio = await recording.sound;
    recording = null;
    show();
    speak.focus();
    if (!audio) return;
    const heard = await call("POST", "/sounds", { form: { ...whose, audio } });
    for (const decision of heard) log.decided(decision, decision.heard);
    if (!heard.length) throw new Error("No words were heard. Speak closer to the microphone.");
    log.reveal();
  }

  const speak = button(
    [icon("microphone"), "Speak"],
    action(note, () => eyes.during({ sees: true }, listen)),
  );
  const finish = button(
    [icon("microphone"), "Stop and send"],
    () => recording.stop(),
    ".danger.primary",
  );
  const onsubmit = action(note, (event) => send(event.submitter === agent));
  const agent = h("button", "The agent says it");
  const node = h(
    "form.panel.stack",
    { onsubmit, oninput: show },
    h("h2", "What is said?"),
    field("Words", words),
    h(
      "div.pair",
      field("The agent's feeling", label, "It goes with typed words."),
      field(["Intensity ", shown], intensity),
    ),
    note,
    h("div.spread", h("div.row", h("button.primary", "They say it"), agent), speak, finish),
  );
  show();
  return { node, stop: () => recording?.stop(false) };
}
