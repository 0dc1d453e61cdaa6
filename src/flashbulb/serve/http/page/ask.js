// The question box, and what it brings back.

import { get, newestOnly, personPath, scenePath } from "./api.js";
import { content, sceneLink, sceneWords } from "./cards.js";
import { fill, h, redraw, sync } from "./dom.js";
import { capital, count, moment, percent } from "./format.js";
import { icon } from "./icons.js";
import { amended, current } from "./routes.js";
import { button, chip, picture } from "./widgets.js";

// A visit is told as a scene, but is none: it cannot be opened or read again.
const isVisit = (scene) => scene.scene_type === "visit";

const card = ({ scene }) =>
  isVisit(scene)
    ? h("div.card.hit", h("div.words"))
    : sceneLink("a.card.hit", scene, picture(scene, 560), h("div.words"));

const outdated = (newer) =>
  h(
    "div.stack.outdated",
    h("div.chips", chip("Outdated", ".warn"), h("span.muted.small", `since ${moment(newer.at)}`)),
    content(newer, ".clamp"),
  );

const words = ({ scene, confidence, why, outdated_by: newer }) => [
  h(
    "div.row",
    h("meter", { value: confidence, "aria-hidden": "true" }),
    h("strong", `${percent(confidence)} confident`),
  ),
  sceneWords(scene, moment),
  newer && outdated(newer),
  why.length > 0 && h("ul.reason", { "aria-label": "Why" }, why.map((w) => h("li", capital(w)))),
];

export function askBox(person) {
  const newest = newestOnly();
  const input = h("input", {
    dir: "auto",
    "aria-label": "Ask a question",
    placeholder: "Do you remember when…?",
    autocomplete: "off",
    enterkeyhint: "search",
    maxlength: 1000,
  });
  const verdict = h("div", { role: "status" });
  const list = h("div.stack.hits");
  const clear = button("Clear", () => {
    location.hash = amended({ q: null });
    input.focus();
  });
  const answer = h("section.answer.stack", { "aria-label": "Answer" });
  answer.append(h("div.spread", verdict, clear), list);
  let asked = null;
  let hits = [];

  function showHits(found) {
    hits = found;
    sync(
      list,
      hits,
      ({ scene }) => (isVisit(scene) ? scene.id + scene.description : scene.id),
      card,
      (node, hit) => redraw(node.lastChild, hit, words),
    );
  }

  function tell(found) {
    showHits(found);
    if (found.length) return fill(verdict, h("h2", count(found.length, "match", "matches")));
    const why = "No scene fits that question well enough, so none is offered.";
    fill(verdict, h("h2", "Nothing like that"), h("p.muted", why));
  }

  function ask(q) {
    asked = input.value = q;
    answer.hidden = !q;
    showHits([]);
    fill(verdict, h("p.muted", "Remembering…"));
    newest(q ? get(`${personPath(person)}/recall`, { q }) : [], tell, (error) =>
      fill(verdict, h("p.error", error.message)),
    );
  }

  function onsubmit(event) {
    event.preventDefault();
    ask(input.value.trim());
    location.hash = amended({ q: asked });
  }

  function navigate() {
    const q = current().query.q ?? "";
    if (q !== asked) ask(q);
  }

  // A study may log each question, so the scenes are read again and the question is not repeated.
  async function refresh() {
    const before = hits;
    const again = (scene) =>
      !scene || isVisit(scene)
        ? scene
        : get(scenePath(scene)).catch((error) => (error.status === 404 ? null : scene));
    const reread = async (hit) => ({
      ...hit,
      scene: await again(hit.scene),
      outdated_by: await again(hit.outdated_by),
    });
    const left = (await Promise.all(before.map(reread))).filter(({ scene }) => scene);
    if (hits === before) (left.length < before.length ? tell : showHits)(left);
  }

  const form = h("form.ask", { role: "search", onsubmit }, icon("search"), input);
  form.append(h("button.primary", "Ask"));
  return { node: h("div.stack", form, answer), navigate, refresh };
}
