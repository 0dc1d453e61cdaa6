// Building and updating nodes. A string only ever becomes text, never markup.

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function furnish(node, classes, parts) {
  const attributes = parts[0]?.constructor === Object ? parts.shift() : {};
  node.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...present(parts));
  return node;
}

/** `h("p.note", {attributes}, ...children)`. The attributes are optional. */
export function h(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  return furnish(document.createElement(tag), classes, parts);
}

export function svg(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, parts);
}

export function fill(node, ...children) {
  node.replaceChildren(...present(children));
}

/** Lay a node over a part of a picture: left, top, width and height, as shares of it. */
export function placed(node, box) {
  ["left", "top", "width", "height"].forEach((side, index) => {
    node.style[side] = `${box[index] * 100}%`;
  });
  return node;
}

const drawn = new WeakMap();

/** Fill a node only if its data changed, so that a refresh disturbs no focus or selection. */
export function redraw(node, data, build) {
  const state = JSON.stringify(data);
  if (drawn.get(node) === state) return;
  drawn.set(node, state);
  fill(node, build(data));
}

const keys = new WeakMap();

/** Give each item one child. A child whose key stays is never replaced, so it keeps the focus. */
export function sync(parent, items, keyOf, create, update) {
  const wanted = new Set(items.map(keyOf));
  const old = new Map();
  for (const child of [...parent.children]) {
    if (wanted.has(keys.get(child))) old.set(keys.get(child), child);
    else child.remove();
  }
  let place = parent.firstElementChild;
  for (const item of items) {
    const child = old.get(keyOf(item)) ?? create(item);
    keys.set(child, keyOf(item));
    if (child === place) place = place.nextElementSibling;
    else parent.insertBefore(child, place);
    update(child, item);
  }
}
