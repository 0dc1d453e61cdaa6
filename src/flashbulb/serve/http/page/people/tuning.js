// For each kind of decision, the settings that decide it, and what other values would have kept.

import { h, redraw, sync } from "../parts/dom.js";
import { number } from "../parts/format.js";
import { KINDS } from "../parts/why.js";
import { button, field, toast } from "../parts/widgets.js";

const SETTINGS = {
  arousal_threshold: ["Least strength of a feeling"],
  intensity_threshold: ["Least intensity of a feeling"],
  memorability_threshold: ["Least score of a frame"],
  keep_fraction: ["Share of turns to pick"],
  novelty_threshold: ["Least novelty of a view"],
  frames_per_hour: ["Most frames in an hour", 60, 1],
};

function than(would, was) {
  const change = `${number(Math.abs(would - was))} ${would > was ? "more" : "fewer"} than`;
  return `${would === was ? "as many as" : change} at the time`;
}

function prediction({ kind, total, kept, would_keep: would, chosen, would_choose: picked }) {
  const about = kind === "frame" ? "about " : ""; // each frame that is kept changes what is new
  const headline = (verb, now, then) => [
    h("strong.figure", `Would ${verb} ${about}${number(now)} of ${number(total)}`),
    h("span.muted.small", `That is ${than(now, then)}.`),
  ];
  if (kept === chosen && would === picked) return headline("keep", would, kept);
  const rest = `Only those can get a picture. With words alone, ${number(would)} would be kept.`;
  return [headline("pick", picked, chosen), h("span.muted.small", rest)];
}

/** `tried` holds the values that differ from those in force. `moved` hears of each change. */
export function tuning(tried, moved) {
  const cards = h("div.grid");
  const snippet = h("pre");
  const sliders = new Set();
  let inForce = {};

  function show() {
    for (const slider of sliders) {
      if (!slider.input.isConnected) continue;
      slider.input.value = slider.shown.textContent = tried[slider.name] ?? inForce[slider.name];
    }
    const values = Object.keys(tried).length ? tried : inForce;
    const lines = Object.entries(values).map(([name, value]) => `  ${name}: ${value}`);
    redraw(snippet, ["selective_memory:", ...lines].join("\n"), String);
    footer.hidden = !lines.length;
  }

  function change(work) {
    work();
    show();
    cards.ariaBusy = true;
    moved();
  }

  function slider(name) {
    const [label, most = 1, step = 0.01] = SETTINGS[name];
    const max = Math.max(most, inForce[name]);
    const input = h("input", { type: "range", min: 0, max, step });
    const shown = h("span.figure", { "aria-hidden": "true" });
    input.addEventListener("input", () =>
      change(() => {
        tried[name] = input.valueAsNumber;
        if (tried[name] === inForce[name]) delete tried[name];
      }),
    );
    sliders.add({ name, input, shown });
    return h("div.inline", field(label, input), shown);
  }

  function card({ kind, policy, in_force: settings }) {
    const names = Object.keys(settings);
    const judged = policy ? `Judged by the ${policy} policy.` : "No policy judges them here.";
    return h(
      "section.panel.stack.tuning",
      { "aria-label": KINDS[kind] },
      h(
        "div",
        h("h2", KINDS[kind]),
        h(
          "p.muted.small",
          judged,
          kind === "frame" && " A first meeting is kept besides.",
          !names.length && " There is nothing to try.",
        ),
      ),
      names.map(slider),
      h("p.counts", { role: "status" }),
    );
  }

  async function copy() {
    try {
      await navigator.clipboard.writeText(`${snippet.textContent}\n`);
      toast("Copied. Put it in your settings file, and restart.");
    } catch {
      getSelection().selectAllChildren(snippet); // over plain HTTP, a page has no clipboard
      toast("The setting is selected. Copy it from there.");
    }
  }

  const reset = () =>
    change(() => {
      for (const name of Object.keys(tried)) delete tried[name];
    });
  const footer = h(
    "div.snippet",
    h("div", snippet, h("p.muted.small", "Nothing changes until this is in your settings file.")),
    h("div.row", button("Reset", reset), button("Copy", copy)),
  );

  /** `current` says whether the counts are those of the sliders as they stand. */
  function refresh(controls, current) {
    inForce = Object.assign({}, ...controls.map((control) => control.in_force));
    for (const name of Object.keys(tried)) if (!(name in inForce)) delete tried[name];
    const key = ({ kind, policy, in_force: settings }) => JSON.stringify([kind, policy, settings]);
    sync(cards, controls, key, card, (node, control) =>
      redraw(node.lastChild, control, prediction),
    );
    cards.ariaBusy = !current;
    show();
  }
  return { node: h("div.stack", cards, footer), refresh };
}
