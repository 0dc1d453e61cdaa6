// A person's days, the newest first: each with its conversation, its pictures and its visits.

import { get, getPage, newestOnly, personPath } from "../parts/api.js";
import { h, redraw, sync } from "../parts/dom.js";
import { eraseDays } from "../parts/erase.js";
import { clock, count, daysAfter, longDate, nearDate, number } from "../parts/format.js";
import { icon } from "../parts/icons.js";
import { amended, current, personLink, tryLink } from "../parts/routes.js";
import { blank, button, failure, loading } from "../parts/widgets.js";
import { askBox } from "./ask.js";
import { calendar } from "./calendar.js";
import { sceneViewer } from "./scene.js";
import { byline, content, picture, sceneLink } from "./turns.js";

const [DAYS, OF_A_DAY, IN_VIEW, MORE] = [7, 40, 100, 200];
const LONGEST_LIST = 1000; // that the server gives

/** As many of the days as make a page. */
function fitting(days) {
  let scenes = 0;
  return days.filter((day) => {
    scenes += Math.min(day.scenes, OF_A_DAY);
    return scenes <= IN_VIEW;
  });
}

function visitLine({ place, start, end }) {
  const times =
    clock(start) === clock(end) ? `at ${clock(start)}` : `${clock(start)} to ${clock(end)}`;
  return [
    icon("person"),
    h("span", "Seen ", times, place !== "default" && [" · ", h("bdi", place)]),
  ];
}

function showTurns(list, { scenes, visits, earlier }) {
  const from = earlier ? Date.parse(scenes[0].at) : -Infinity;
  const time = (item) => Date.parse(item.start ?? item.at);
  const items = [...visits.filter(({ end }) => Date.parse(end) >= from), ...scenes];
  const side = ({ speaker }) => (speaker === "agent" ? ".agent" : speaker ? ".other" : "");
  sync(
    list,
    items.sort((a, b) => time(a) - time(b)),
    (item) => item.image_url ?? item.id ?? item.start + item.place, // words can gain a picture
    (item) =>
      item.id
        ? sceneLink(`a.turn${side(item)}`, item, picture(item, 560), h("div.words"))
        : h("p.visit"),
    (node, item) =>
      item.id
        ? redraw(node.lastChild, item, () => [content(item, ".clamp"), byline(item, clock, false)])
        : redraw(node, item, visitLine),
  );
}

export function daysTab(person, signal) {
  const newest = newestOnly();
  const path = personPath(person);
  const viewer = sceneViewer(person, signal, (id) => ask.boxOf(id));
  const ask = askBox(person);
  const month = calendar(person);
  const list = h("div.view.timeline", { tabindex: -1 });
  const state = h("div", loading());
  const steps = h("nav.pager", { "aria-label": "Other days" });
  const wanted = new Map(); // how many scenes of a day, once more have been asked for
  let until;
  let withdrawn = false;

  async function withScenes(day) {
    const most = Math.min(day.scenes, wanted.get(day.day) ?? OF_A_DAY);
    const scenes = [];
    for (let offset = 0; offset < most; offset += LONGEST_LIST) {
      const part = { limit: Math.min(LONGEST_LIST, most - offset), offset, order: "newest" };
      scenes.push(...(await get(`${path}/scenes`, { since: day.day, until: day.day, ...part })));
    }
    const earlier = scenes.length && day.scenes - most;
    return { ...day, total: day.scenes, earlier, scenes: scenes.reverse() };
  }

  async function fetchDays() {
    const [found, later] = await Promise.all([
      getPage(`${path}/days`, 1, DAYS, { order: "newest", until }),
      until ? get(`${path}/days`, { since: daysAfter(until, 1), limit: DAYS }) : [],
    ]);
    const days = await Promise.all(fitting(found.body).map(withScenes));
    const older = days.length < found.total && daysAfter(days.at(-1).day, -1);
    return { days, older, newer: fitting(later).at(-1)?.day };
  }

  function section({ day }) {
    const erase = button([icon("erase"), "Erase this day"], () => eraseDays(person, day), ".quiet");
    const more = button(
      "",
      async () => {
        wanted.set(day, (wanted.get(day) ?? OF_A_DAY) + MORE);
        await load();
        if (more.hidden) more.nextSibling.querySelector("a")?.focus();
      },
      ".more",
    );
    const head = h("header.spread", h("h2.day"), erase);
    return h(
      "section.stack",
      { "aria-label": longDate(day) },
      head,
      more,
      h("div.turns"),
      h("p.muted.small"),
    );
  }

  function showDay(node, day) {
    const [head, more, turns, rest] = node.children;
    redraw(head.firstChild, nearDate(day.day) ?? "", (near) => [
      near && `${near} · `,
      longDate(day.day),
    ]);
    more.hidden = !day.earlier;
    more.textContent = `Show earlier that day (${number(day.earlier)} more)`;
    showTurns(turns, day);
    const logged = h(
      "a",
      { href: personLink(person, "decisions") },
      count(day.decisions, "decision"),
    );
    redraw(
      rest,
      [day.total, day.decisions],
      () => !day.total && ["No scenes. The log holds ", logged, "."],
    );
  }

  function nothing() {
    if (withdrawn) return blank("lock", "Their days are hidden", "Their export still holds them.");
    if (until) return blank("search", "Nothing up to that day", "Their memory begins later.");
    const start = h("a.button.primary", { href: tryLink(person) }, "Talk as them");
    return blank("photo", "Nothing yet", "What is worth keeping appears here, day by day.", start);
  }

  function show({ days, older, newer }) {
    sync(list, days, ({ day }) => day, section, showDay);
    redraw(state, [days.length > 0, withdrawn, until], () => !days.length && nothing());
    const link = (label, day) =>
      day && h("a.button", { href: amended({ day, scene: null }) }, label);
    redraw(steps, [older, newer], () => [link("Newer days", newer), link("Older days", older)]);
    month.show(days.map(({ day }) => day));
  }

  function load() {
    until = chosenDay();
    return newest(
      fetchDays(),
      show,
      (error) => list.firstChild || redraw(state, error.message, () => failure(error, load)),
    );
  }

  async function navigate() {
    viewer.navigate(true);
    if (until === chosenDay()) return;
    await load();
    list.focus({ preventScroll: true });
    list.scrollIntoView();
  }

  function refresh(profile) {
    withdrawn = profile.consent === "withdrawn";
    month.node.hidden = withdrawn;
    return Promise.all([load(), ask.refresh(profile), viewer.refresh()]);
  }

  viewer.navigate(false);
  const body = h("div.days", month.node, h("div.view", state, list, steps));
  return { node: h("div.view", ask.node, body), refresh, navigate, close: viewer.close };
}

function chosenDay() {
  const { day } = current().query;
  return /^[1-9]\d{3}-\d\d-\d\d$/.test(day) && Date.parse(day) ? day : undefined;
}
