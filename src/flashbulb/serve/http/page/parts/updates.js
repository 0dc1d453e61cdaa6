// When to refresh: on the server's events, and on a timer for what other processes write.

import { erased, rest, server } from "./api.js";

const EVERY = 5000;
const AT_MOST_EVERY = 500;

/** Calls `refresh`, one call at a time, while the tab is visible and `wanted()` holds. */
export function keepFresh(refresh, wanted) {
  let events = null;
  let running = false;
  let again = false;

  async function poke() {
    again = true;
    if (running) return;
    running = true;
    while (again && !document.hidden && wanted()) {
      again = false;
      await refresh().catch(reportError);
      await rest(AT_MOST_EVERY);
    }
    running = false;
  }

  function listen() {
    // A browser allows six connections to a server, so hidden tabs must not hold them.
    if (document.hidden || !wanted()) {
      events?.close();
      events = null;
    } else if (!events || events.readyState === EventSource.CLOSED) {
      events = new EventSource("/api/events");
      events.onmessage = ({ data }) => {
        const { kind, person } = JSON.parse(data);
        if (kind === "erased") erased(person);
        poke();
      };
      events.onerror = poke;
    }
  }

  function tick() {
    listen();
    poke();
  }

  setInterval(tick, EVERY);
  document.addEventListener("visibilitychange", tick);
  server.addEventListener("changed", poke);
  return listen;
}
