// Who a frame shows: boxes over the picture, and the same in words.

import { fill, h, placed } from "./dom.js";
import { count, percent } from "./format.js";
import { personLink } from "./routes.js";

function box(face) {
  const label = face.person
    ? [h("bdi", face.name), ` ${percent(face.confidence)}`]
    : (face.flaw ?? "Unknown");
  const node = placed(h(face.person ? "div.face.known" : "div.face", h("span", label)), face.box);
  // The name must stay inside the picture.
  const [left, top, width, height] = face.box;
  node.classList.toggle("right", left + width / 2 > 0.5);
  node.classList.toggle("low", top + height > 0.85);
  return node;
}

/** A picture or a video, with room for boxes that fit it at any size. */
export function stage(media) {
  const boxes = h("div.boxes");
  const node = h("div.stage", { hidden: true }, h("div.fitted", media, boxes));
  return { node, mark: (sighting) => fill(boxes, sighting?.faces.map(box)) };
}

/** Only what changes seldom, so that a screen reader is not told of every frame. */
export const gist = (sighting) =>
  sighting && {
    person: sighting.person,
    name: sighting.name,
    faces: sighting.faces.length,
    stranger: sighting.standing === "stranger",
    inView: sighting.faces.some((face) => face.person === sighting.person),
    named: sighting.standing === "known" && !sighting.faces.length,
  };

export function inWords({ person, name, faces, stranger, inView, named }) {
  const link = person && h("a", { href: personLink(person) }, h("bdi", name));
  const seen = faces > 0 && ` · ${count(faces, "face")} in view`;
  if (person && named) return ["Filed under ", link, ", whoever is in view"];
  if (person && inView) return ["With ", link, seen];
  const now = stranger
    ? "A stranger, for whom nothing is stored"
    : faces
      ? "Not recognised"
      : "Nobody in view";
  return [now, seen, person && [" · ", link, " was here last"]];
}
