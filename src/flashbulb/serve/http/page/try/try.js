// Playing the robot: someone says something, perhaps in view, and the memory decides.

import { server } from "../parts/api.js";
import { h } from "../parts/dom.js";
import { current } from "../parts/routes.js";
import { eyesPanel } from "./eyes.js";
import { tryLog } from "./log.js";
import { talkPanel } from "./talk.js";
import { whoPanel } from "./who.js";

function build() {
  const isShown = () => node.isConnected;
  const log = tryLog();
  const who = whoPanel(log);
  const eyes = eyesPanel(who, log, isShown);
  const talk = talkPanel(eyes, log, isShown);
  const lead = "Play the robot: tell it something or show it something, and see what it decides.";
  const node = h(
    "div.view",
    h("header", h("h1", "Try it"), h("p.muted", lead)),
    h("div.bench", who.node, eyes.node, talk.node, log.node),
  );

  function stop() {
    eyes.stop();
    talk.stop();
  }

  server.addEventListener("erased", ({ detail: person }) => {
    log.forget(person);
    who.forget(person);
  });
  addEventListener("pagehide", stop);
  return { node, who, eyes, log, stop };
}

// It is kept while other views are shown, so that Back loses no work.
let bench = null;

server.addEventListener("unauthorised", () => (bench = null));

export function tryView(signal) {
  bench ??= build();
  const { node, who, eyes, log, stop } = bench;

  function navigate() {
    const { person } = current().query;
    if (!person) return;
    who.set(person);
    history.replaceState(null, "", "#/try"); // or Back would undo a later change of the box
  }

  function refresh() {
    who.refresh();
    eyes.refresh();
    return log.refresh();
  }

  signal.addEventListener("abort", stop);
  navigate();
  return { node, title: "Try it", refresh, navigate };
}
