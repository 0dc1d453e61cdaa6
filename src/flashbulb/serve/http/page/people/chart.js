// Scores over time, against the threshold.

import { fill, h, svg } from "../parts/dom.js";
import { clock, count, exactClock, moment, score, shortDay } from "../parts/format.js";
import { timescale } from "./timescale.js";

const [HEIGHT, TOP, BOTTOM, LEFT] = [300, 14, 256, 38];
const LABEL_WIDTH = 76;
const REACH = 30; // pixels from the pointer to a point

const OUTCOMES = {
  kept: "Kept",
  skipped: "Skipped",
  gained: "Would be picked",
  lost: "Would be passed over",
};

export function outcome({ kept, passed_over: passed, would_keep: would, would_choose: picked }) {
  if (kept !== would) return would ? "gained" : "lost";
  if ((kept && !passed) !== picked) return picked ? "gained" : "lost";
  return kept ? "kept" : "skipped";
}

const y = (value) => BOTTOM - Math.min(1, Math.max(0, value)) * (BOTTOM - TOP);

// The shapes differ as well as the colours.
function mark(kind, x, y, r, byPolicy = true) {
  const selector = `path.mark.${kind}`;
  const tip = (kind === "gained" ? -1.4 : 1.4) * r;
  if (kind === "gained" || kind === "lost") {
    return svg(selector, { d: `M${x} ${y + tip}l${1.3 * r} ${-1.6 * tip}h${-2.6 * r}z` });
  }
  if (byPolicy) return svg(`circle.mark.${kind}`, { cx: x, cy: y, r });
  return svg(selector, { d: `M${x - r} ${y - r}h${2 * r}v${2 * r}h${-2 * r}z` });
}

function legend() {
  const key = (shape, label) =>
    h("li", svg("svg", { viewBox: "0 0 18 18", "aria-hidden": "true" }, shape), label);
  return h(
    "ul.legend",
    Object.entries(OUTCOMES).map(([kind, label]) => key(mark(kind, 9, 9, 5), label)),
    key(mark("skipped", 9, 9, 5, false), "Decided by another rule"),
    key(svg("path.threshold", { d: "M0 9h18" }), "Threshold"),
    key(svg("path.logged", { d: "M0 9h18" }), "Threshold at the time"),
  );
}

function timeLabels(bursts, width) {
  const labels = [];
  let free = 0;
  for (const { x, width: across, first, last } of bursts) {
    if (x < free || x + LABEL_WIDTH > width + 12) continue;
    const wide = across > 3 * LABEL_WIDTH && last > first;
    const time = wide && last - first < 600_000 ? exactClock : clock;
    labels.push(svg("text.strong", { x, y: BOTTOM + 22 }, shortDay(first)));
    labels.push(svg("text", { x, y: BOTTOM + 38 }, time(first)));
    if (wide) labels.push(svg("text.end", { x: x + across, y: BOTTOM + 38 }, time(last)));
    free = x + (wide ? across : LABEL_WIDTH);
  }
  return labels;
}

/** A threshold can move from one decision to the next. */
function steps(kind, key, points, right) {
  const scored = points.filter(({ decision }) => decision[key] !== null);
  if (!scored.length) return null;
  const line = scored.map(({ x, decision }) => `H${x}V${y(decision[key])}`).join("");
  return svg(`path.${kind}`, { d: `M${LEFT} ${y(scored[0].decision[key])}${line}H${right}` });
}

export function chart(signal) {
  const plot = svg("svg.chart", { role: "img", height: HEIGHT });
  const hint = "Point at a decision for its reason. Silences over ten minutes are cut out.";
  const readout = h("p.readout.muted.small", hint);
  const node = h("div.stack", plot, legend(), readout);
  let replay = null;
  let points = [];

  function draw() {
    const width = node.clientWidth;
    if (!replay || !width) return;
    const made = replay.decisions.toSorted((a, b) => Date.parse(a.at) - Date.parse(b.at));
    const { places, bursts } = timescale(
      made.map(({ at }) => Date.parse(at)),
      LEFT,
      width,
    );
    const radius = width / made.length > 12 ? 6 : 3.5;
    points = made.map((decision, index) => {
      const [x, level] = [places[index], y(decision.would_score)];
      const size = ["gained", "lost"].includes(outcome(decision)) ? radius + 1.5 : radius;
      const shape = mark(outcome(decision), x, level, size, decision.by_policy);
      return { decision, x, level, shape };
    });
    const what = `The scores of ${count(made.length, "decision")} over time`;
    plot.setAttribute("aria-label", `${what}. The table below lists them.`);
    fill(
      plot,
      bursts.map(({ x, width }) =>
        svg("rect.burst", { x, width, y: TOP - 10, height: BOTTOM - TOP + 18, rx: 6 }),
      ),
      [0, 0.25, 0.5, 0.75, 1].map((value) => [
        svg("path.rule", { d: `M${LEFT} ${y(value)}H${width}` }),
        svg("text.end", { x: LEFT - 8, y: y(value) + 4 }, String(value)),
      ]),
      timeLabels(bursts, width),
      replay.oneKind && steps("threshold", "would_need", points, width),
      replay.oneKind && steps("logged", "threshold", points, width),
      points.map(({ shape }) => shape),
    );
  }

  function point(event) {
    const { left, top } = plot.getBoundingClientRect();
    const far = ({ x, level }) => Math.hypot(x + left - event.clientX, level + top - event.clientY);
    const [nearest] = points.filter((one) => far(one) < REACH).sort((a, b) => far(a) - far(b));
    for (const one of points) one.shape.classList.toggle("pointed", one === nearest);
    if (!nearest) return fill(readout, hint);
    const { at, kept, memorability, reason } = nearest.decision;
    const verdict = `${kept ? "Kept" : "Skipped"} at ${score(memorability)}`;
    fill(readout, h("strong", verdict), ` on ${moment(at)}: ${reason}`);
  }

  plot.addEventListener("pointermove", point);
  plot.addEventListener("pointerdown", point);
  const observer = new ResizeObserver(draw);
  observer.observe(plot);
  signal.addEventListener("abort", () => observer.disconnect());

  /** Thresholds are drawn only for `oneKind`, since each has its own. */
  function show(decisions, oneKind) {
    const next = { decisions, oneKind };
    if (JSON.stringify(next) === JSON.stringify(replay)) return;
    replay = next;
    draw();
  }
  return { node, show };
}
