// The server's state, and the banners and buttons that show it on every view.

import { call, changed, request, rest, server } from "./api.js";
import { h, redraw } from "./dom.js";
import { setZone, zone } from "./format.js";
import { icon } from "./icons.js";
import { toast } from "./widgets.js";

const EVERY = 2000;
export const PATIENCE = 4000;

/** The last answer of /api/status, or null before the first. */
export let status = null;
/** Why that answer is out of date, if it is. */
export let fault = null;

const [pause, signOut, banners, footer] = ["pause", "sign-out", "banners", "zone"].map((id) =>
  document.getElementById(id),
);
let pausing = false;
let presses = 0;

function show() {
  const trouble = status?.trouble ?? status?.camera?.trouble;
  const lines = [
    status?.paused && !fault && ["p.banner", "pause", "Paused.", "Nothing is stored for anyone."],
    fault && ["p.banner.bad", "warning", "Not up to date.", fault.message],
    !fault && trouble && ["p.banner.bad", "warning", "Trouble.", trouble],
  ].filter(Boolean);
  redraw(banners, lines, () =>
    lines.map(([kind, symbol, title, text]) =>
      h(kind, icon(symbol), h("span", h("strong", title), " ", text)),
    ),
  );
  pause.hidden = signOut.hidden = !status;
  pause.classList.toggle("primary", Boolean(status?.paused));
  redraw(pause, Boolean(status?.paused), (paused) =>
    paused ? [icon("play"), "Resume"] : [icon("pause"), "Pause"],
  );
  footer.textContent = status ? `Days and times are in ${zone()}.` : "";
  server.dispatchEvent(new Event("status"));
}

function accept(answer) {
  [status, fault] = [answer, null];
  if (answer) setZone(answer.timezone);
  show();
}

export async function refreshStatus() {
  const before = presses;
  try {
    const answer = await (await request("GET", "/status", { patience: PATIENCE })).json();
    if (before === presses && !pausing) accept(answer);
  } catch (error) {
    if (error.status === 401) return accept(null);
    fault = error;
    show();
  }
}

/** Apart from the views, whose requests may hang. */
export async function watchStatus(wanted) {
  for (;;) {
    await rest(EVERY);
    if (!document.hidden && wanted()) await refreshStatus();
  }
}

async function togglePause() {
  if (pausing) return;
  pausing = true;
  try {
    accept(await call("PUT", "/pause", { json: { paused: !status.paused }, patience: 15_000 }));
    changed();
  } catch (error) {
    const done = status.paused ? "resumed" : "paused";
    toast(`${error.status ? "Not" : "Perhaps not"} ${done}. ${error.message}`);
  } finally {
    pausing = false;
    presses++;
  }
}

async function leave() {
  try {
    await call("DELETE", "/session");
    history.replaceState(null, "", "/");
    location.reload(); // which lets go of all that the page holds
  } catch (error) {
    toast(`Not signed out. ${error.message}`);
  }
}

pause.addEventListener("click", togglePause);
signOut.addEventListener("click", leave);
