// The health of all that it takes to remember. What is not known now is not shown as well.

import { get, newestOnly, server } from "../parts/api.js";
import { h, redraw } from "../parts/dom.js";
import { ago, moment, number } from "../parts/format.js";
import { fault, status } from "../parts/status.js";
import { KINDS } from "../parts/why.js";
import { chip, facts } from "../parts/widgets.js";

const STALLED = 5; // seconds without a frame

function cameraState(camera) {
  if (!camera) return ["None"];
  if (camera.trouble) return ["Failing", ".bad"];
  if (camera.frame_age === null) return ["Waiting", ".warn"];
  return camera.frame_age > STALLED ? ["Stalled", ".bad"] : ["Working", ".good"];
}

function storeState({ paused, trouble }) {
  if (trouble) return ["Failing", ".bad"];
  return paused ? ["Paused", ".warn"] : ["On", ".good"];
}

function brokerState(connected) {
  if (connected === null) return ["None"];
  return connected ? ["Connected", ".good"] : ["Disconnected", ".bad"];
}

const unknown = (error) => [
  ["Server", chip(error.status ? "Failing" : "Not answering", ".bad")],
  ...["Storing", "Camera", "Broker"].map((name) => [name, chip("Unknown", ".warn")]),
];

const known = ({ camera, policies, ...now }, lastScene) => [
  ["Server", chip("Answering", ".good")],
  ["Storing", chip(...storeState(now))],
  ["Camera", chip(...cameraState(camera))],
  ["Broker", chip(...brokerState(now.broker_connected))],
  ["Last frame", camera && ago(camera.frame_age)],
  ["Last turn", camera && ago(camera.affect_age)],
  ["Last scene", lastScene],
  ["Captions to do", number(now.captions_waiting)],
  ...Object.entries(KINDS).map(([kind, name]) => [
    name,
    policies[kind] ? `Judged by ${policies[kind]}` : "Not judged",
  ]),
  ["Consent", now.opt_in ? "Needed first" : "Not needed first"],
  ["Version", now.version],
];

export function health(signal) {
  const newest = newestOnly();
  const report = h("div");
  let lastScene = "…";

  function show() {
    if (!(fault || status)) return;
    redraw(report, [status, fault?.message, lastScene], () =>
      facts(fault ? unknown(fault) : known(status, lastScene)),
    );
  }

  function setLastScene(text) {
    lastScene = text;
    show();
  }

  const refresh = () =>
    newest(
      get("/status/last-scene"),
      (at) => setLastScene(at ? moment(at) : "None is stored"),
      () => setLastScene("Unknown"),
    );

  server.addEventListener("status", show, { signal });
  show();
  return { node: h("section.panel.stack", h("h2", "Health"), report), refresh };
}
