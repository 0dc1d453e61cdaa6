// The question box, and what it brings back. A question never enters the address, which the
// browser's history would keep beyond any erasure.

import { get, newestOnly, personPath, scenePath } from "../parts/api.js";
import { fill, h, redraw } from "../parts/dom.js";
import { capital, count, moment, percent } from "../parts/format.js";
import { icon } from "../parts/icons.js";
import { button, chip } from "../parts/widgets.js";
import { byline, content, picture, sceneLink, speaker } from "./turns.js";

// A visit is told as a scene, but is none: it cannot be opened or read again.
const isVisit = (scene) => scene.scene_type === "visit";

const aside = (scene) =>
  scene.utterance &&
  sceneLink("a.context.clamp", scene, speaker(scene), ": ", h("bdi", scene.utterance));

const outdated = (newer, box) =>
  sceneLink(
    "a.outdated",
    newer,
    box && picture(newer, 240),
    h(
      "div.words",
      h("div.chips", chip("Outdated", ".warn"), h("span.muted.small", `since ${moment(newer.at)}`)),
      box ? h("p", "It was no longer there.") : content(newer, ".clamp"),
    ),
  );

function card({ scene, confidence, why, context, outdated_by: newer, box, place, beside }) {
  const sides = Map.groupBy(context, ({ at }) => Date.parse(at) <= Date.parse(scene.at));
  const where =
    box && [beside && `by the ${beside}`, place && `at ${place}`].filter(Boolean).join(", ");
  const own = [
    content(scene, ".clamp"),
    where && h("p.small", `Seen ${where}`),
    byline(scene, moment),
  ];
  return h(
    "article.card.hit",
    picture(scene, 720, { box }),
    h(
      "div.words",
      h(
        "div.row",
        h("meter", { value: confidence, "aria-hidden": "true" }),
        h("strong", `${percent(confidence)} confident`),
      ),
      sides.get(true)?.map(aside),
      isVisit(scene) ? h("div.match", own) : sceneLink("a.match", scene, own),
      sides.get(false)?.map(aside),
      newer && outdated(newer, box),
      why.length > 0 &&
        h(
          "ul.reason",
          { "aria-label": "Why" },
          why.map((w) => h("li", capital(w))),
        ),
    ),
  );
}

// A study may log each question, so the scenes are read again and the question is not repeated.
async function reread(hits) {
  const again = (scene) =>
    !scene || isVisit(scene) ? scene : get(scenePath(scene)).catch(() => null);
  const fresh = async (hit) => ({
    ...hit,
    scene: isVisit(hit.scene) ? null : await again(hit.scene),
    context: (await Promise.all(hit.context.map(again))).filter(Boolean),
    outdated_by: await again(hit.outdated_by),
  });
  return (await Promise.all(hits.map(fresh))).filter(({ scene }) => scene);
}

export function askBox(person) {
  const newest = newestOnly();
  const input = h("input", {
    dir: "auto",
    "aria-label": "Ask a question",
    placeholder: "Ask as they would: Where did I leave my keys?",
    autocomplete: "off",
    enterkeyhint: "search",
    maxlength: 1000,
  });
  const verdict = h("div", { role: "status" });
  const list = h("div.stack.hits");
  const dismiss = button("Clear", () => {
    clear();
    input.focus();
  });
  const answer = h("section.answer.stack", { "aria-label": "Answer", hidden: true });
  answer.append(h("div.spread", verdict, dismiss), list);
  let hits = [];
  let revision;

  function show(found, ...words) {
    hits = found;
    redraw(list, hits, () => hits.map(card));
    fill(verdict, words);
  }

  function tell(found) {
    if (found.length) return show(found, h("h2", count(found.length, "match", "matches")));
    const why = "No scene fits that question well enough, so none is offered.";
    show([], h("h2", "Nothing like that"), h("p.muted", why));
  }

  function clear() {
    input.value = "";
    answer.hidden = true;
    newest([], show); // which also drops an answer that is on its way
  }

  function onsubmit(event) {
    event.preventDefault();
    const q = input.value.trim();
    if (!q) return clear();
    answer.hidden = false;
    show([], h("p.muted", "Remembering…"));
    newest(get(`${personPath(person)}/recall`, { q }), tell, (error) =>
      show([], h("p.error", error.message)),
    );
  }

  async function refresh(profile) {
    const erased = revision !== undefined && revision !== profile.revision;
    revision = profile.revision;
    form.hidden = Boolean(profile.not_recalled);
    if (form.hidden) clear();
    else if (erased && hits.length)
      await newest(reread(hits), (left) => (left.length ? tell(left) : clear()));
  }

  const form = h("form.ask", { role: "search", onsubmit }, icon("search"), input);
  form.append(h("button.primary", "Ask"));
  const boxOf = (id) => hits.find(({ scene }) => scene.id === id)?.box;
  return { node: h("div.stack", form, answer), refresh, boxOf };
}
