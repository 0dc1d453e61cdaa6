// A scene in brief, for the timeline and for answers.

import { h } from "./dom.js";
import { capital, feeling } from "./format.js";
import { icon } from "./icons.js";
import { amended } from "./routes.js";
import { chip } from "./widgets.js";

export function caption(scene) {
  if (scene.description || !scene.image_url) return scene.description;
  return scene.flaw === "dark" ? "Too dark to describe" : "No caption yet";
}

/** What was said and by whom, and what was seen. */
export const content = (scene, style = "") => [
  scene.speaker &&
    h("p.muted.small", h("bdi", scene.speaker === "agent" ? "The agent" : scene.speaker), " said"),
  scene.utterance && h(`p.said${style}`, { dir: "auto" }, h("q", scene.utterance)),
  caption(scene) && h(`p.caption${style}`, { dir: "auto" }, caption(scene)),
];

export const marks = (scene) => [
  scene.scene_type === "first_meeting"
    ? chip("First meeting", ".accent")
    : scene.emotion_label && chip(feeling(scene.emotion_label, scene.intensity), ".warn"),
  scene.scene_type === "change" && chip("Something changed"),
  scene.flaw && chip(capital(scene.flaw)),
  scene.pinned && chip([icon("pin"), "Pinned"], ".accent"),
];

export const sceneWords = (scene, when) => [
  h("div.chips", h("time.muted.small", { datetime: scene.at }, when(scene.at)), marks(scene)),
  content(scene, ".clamp"),
];

/** A link that opens the scene over the present view, whatever its query is by then. */
export function sceneLink(selector, scene, ...children) {
  const aim = () => (link.href = amended({ scene: scene.id }));
  const link = h(selector, { onclick: aim, onfocus: aim }, children);
  aim();
  return link;
}
