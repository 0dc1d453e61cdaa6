// A scene as a turn of the conversation, for the days and for answers.

import { h, placed } from "../parts/dom.js";
import { capital, feeling } from "../parts/format.js";
import { icon } from "../parts/icons.js";
import { amended } from "../parts/routes.js";
import { chip } from "../parts/widgets.js";

export function caption(scene) {
  if (scene.description || !scene.image_url) return scene.description;
  return scene.flaw === "dark" ? "Too dark to describe" : "No caption yet";
}

/** By id, for those whose page has been shown. */
export const names = new Map();

export function speaker(scene) {
  if (!scene.utterance) return null;
  const own = names.get(scene.person) ?? scene.person;
  return h("bdi.speaker", scene.speaker === "agent" ? "The agent" : (scene.speaker ?? own));
}

/** What was said, and what was seen. */
export const content = (scene, style = "") => [
  scene.utterance && h(`p.said${style}`, { dir: "auto" }, scene.utterance),
  caption(scene) && h(`p.caption${style}`, { dir: "auto" }, caption(scene)),
];

export const marks = (scene) => [
  scene.scene_type === "first_meeting"
    ? chip("First meeting", ".accent")
    : ![null, "neutral"].includes(scene.emotion_label) &&
      chip(feeling(scene.emotion_label, scene.intensity), ".warn"),
  scene.scene_type === "change" && chip("Something changed"),
  scene.flaw && chip(capital(scene.flaw)),
  scene.pinned && chip([icon("pin"), "Pinned"], ".accent"),
];

/** Who and when. The person's own name is left out where their side of the page tells it. */
export const byline = (scene, when, named = true) =>
  h(
    "div.chips.byline",
    (named || scene.speaker) && speaker(scene),
    h("time", { datetime: scene.at }, when(scene.at)),
    marks(scene),
  );

/** `box` is a part of it to point out. */
export function picture(scene, side, { alt = "", box } = {}) {
  if (!scene.image_url) return null;
  const src = side ? `${scene.image_url}?side=${side}` : scene.image_url;
  const onerror = () =>
    frame.replaceChildren(h("span.missing", icon("photo"), "The picture is missing"));
  const onload = ({ target }) => {
    frame.classList.add("loaded");
    frame.style.setProperty("--shape", target.naturalWidth / target.naturalHeight);
  };
  const found = box && placed(h("div.found", { role: "img", "aria-label": "The thing" }), box);
  const frame = h("div.picture", h("img", { loading: "lazy", alt, onerror, onload, src }), found);
  return frame;
}

/** A link that opens the scene over the present view, whatever its query is by then. */
export function sceneLink(selector, scene, ...children) {
  const aim = () => (link.href = amended({ scene: scene.id }));
  const link = h(selector, { onclick: aim, onfocus: aim }, children);
  aim();
  return link;
}
