// A month, with the days on which something is held.

import { get, newestOnly, personPath } from "../parts/api.js";
import { h, redraw } from "../parts/dom.js";
import { count, dateOf, daysAfter, initialOf, longDate, monthOf } from "../parts/format.js";
import { icon } from "../parts/icons.js";
import { amended } from "../parts/routes.js";
import { field } from "../parts/widgets.js";

const firstOf = (date) => `${date.slice(0, 7)}-01`;
const lastOf = (first) => daysAfter(firstOf(daysAfter(first, 31)), -1);

function cells(first, held, shown) {
  const lead = (new Date(first).getUTCDay() + 6) % 7; // weeks start on Monday
  const dates = (start, length) => Array.from({ length }, (_, index) => daysAfter(start, index));
  const days = new Map(held.map((one) => [one.day, one]));
  const cell = (day) => {
    const number = String(Number(day.slice(8)));
    if (!days.has(day)) return h("span", number);
    const label = `${longDate(day)}: ${count(days.get(day).scenes, "scene")}`;
    const current = shown.includes(day) && "date";
    const href = amended({ day, scene: null });
    return h("a", { href, title: label, "aria-label": label, "aria-current": current }, number);
  };
  return [
    dates(daysAfter(first, -lead), 7).map((day) =>
      h("b", { "aria-hidden": "true" }, initialOf(day)),
    ),
    dates(first, lead).map(() => h("span")),
    dates(first, Number(lastOf(first).slice(8))).map(cell),
  ];
}

export function calendar(person) {
  const newest = newestOnly();
  const title = h("h2", { "aria-live": "polite" });
  const grid = h("div.month");
  let first = firstOf(dateOf(Date.now()));
  let shown = [];

  function load() {
    const [month, marked] = [first, shown];
    const days = get(`${personPath(person)}/days`, { since: month, until: lastOf(month) });
    return newest(days, (held) => {
      redraw(title, monthOf(month), String);
      redraw(grid, [month, held.map(({ day, scenes }) => [day, scenes]), marked], () =>
        cells(month, held, marked),
      );
    });
  }

  function step(label, symbol, days) {
    const onclick = () => {
      first = firstOf(daysAfter(first, days));
      load();
    };
    return h(
      "button.round.repeats",
      { type: "button", "aria-label": label, onclick },
      icon(symbol),
    );
  }

  const date = h("input", { type: "date", required: true, min: "1000-01-01", max: "9998-12-31" });
  const onsubmit = (event) => {
    event.preventDefault();
    location.hash = amended({ day: date.value });
  };
  const node = h(
    "details.panel.calendar",
    { open: matchMedia("(min-width: 54rem)").matches },
    h("summary", "Calendar"),
    h(
      "div.spread",
      step("The month before", "back", -1),
      title,
      step("The month after", "forth", 31),
    ),
    grid,
    h("form.inline", { onsubmit }, field("Go to a day", date), h("button", "Go")),
  );

  /** `days` are those in view, the newest first. */
  function show(days) {
    if (days[0] && days[0] !== shown[0]) first = firstOf(days[0]);
    shown = days;
    return load();
  }
  return { node, show };
}
