// Naming a person by their id.

import { get, newestOnly, personPath } from "./api.js";
import { choice } from "./dialog.js";
import { h, redraw } from "./dom.js";
import { field, throttled, uniqueId } from "./widgets.js";

/** A box for an id, which suggests people as one types. */
export function personField(label, hint, attributes = {}) {
  const list = h("datalist", { id: uniqueId() });
  const newest = newestOnly();
  const options = (people) => people.map(({ id, name }) => h("option", { value: id }, name));
  const suggest = () =>
    newest(get("/people", { q: input.value.trim(), limit: 20, order: "name" }), (people) =>
      redraw(list, people, options),
    );
  const input = h("input", {
    list: list.id,
    dir: "auto",
    autocomplete: "off",
    autocapitalize: "none",
    onfocus: suggest,
    oninput: throttled(suggest),
    ...attributes,
  });
  const node = field(label, input, hint);
  node.append(list);
  return { node, input };
}

/** Their profile, or null for an id that nobody has. */
export const profileOf = (id) =>
  get(personPath(id)).catch((error) => (error.status === 404 ? null : Promise.reject(error)));

/** For an id that nobody has: the id that is meant, or null if the user thinks better of it. */
export async function askWhoIsMeant(id, { mayBeNew }) {
  const [near] = await get("/people", { like: id });
  const named = near && (near.name === near.id ? near.id : `${near.name} (${near.id})`);
  const answers = [mayBeNew && ["Add a new person", id], near && [`Use ${named}`, near.id]];
  const text = ["Nobody has the id ", h("bdi", h("q", id)), "."];
  return choice(
    mayBeNew ? "Is this someone new?" : "No such person",
    text,
    answers.filter(Boolean),
  );
}
