// Calls of the server's API.

import { advised } from "./advice.js";

export class Problem extends Error {
  /** The status is 0 when no answer came. */
  constructor(message, status = 0, field = null) {
    super(message);
    Object.assign(this, { status, field });
  }
}

/**
 * It fires `unauthorised` on a 401, `status` when that is known anew, `changed` when the page has
 * altered the store, and `erased` with the id of someone who has lost anything.
 */
export const server = new EventTarget();
export const changed = () => server.dispatchEvent(new Event("changed"));
export const erased = (detail) => server.dispatchEvent(new CustomEvent("erased", { detail }));

export const personPath = (id) => `/people/${encodeURIComponent(id)}`;
export const scenePath = ({ person, id }) =>
  `${personPath(person)}/scenes/${encodeURIComponent(id)}`;

const SILENT = "The server does not answer. Check that flashbulb is still running.";

const given = (fields) => Object.entries(fields).filter(([, value]) => (value ?? "") !== "");

/** `patience` is in milliseconds. A read always has some, or it could hold up every refresh. */
export async function request(method, path, { query = {}, json, form, patience, keepalive } = {}) {
  const options = { method, keepalive };
  if (json) {
    options.headers = { "Content-Type": "application/json" };
    options.body = JSON.stringify(json);
  } else if (form) {
    options.body = new FormData();
    for (const [name, values] of given(form)) {
      for (const value of [values].flat()) options.body.append(name, value);
    }
  }
  if (patience || method === "GET") options.signal = AbortSignal.timeout(patience ?? 120_000);
  const search = String(new URLSearchParams(given(query)));
  const response = await fetch(`/api${path}${search && "?"}${search}`, options).catch(() => {
    throw new Problem(SILENT);
  });
  if (response.ok) return response;
  if (response.status === 401) server.dispatchEvent(new Event("unauthorised"));
  const body = await response.json().catch(() => ({}));
  // With no message of ours, it is a proxy that answers in the server's place.
  if (!body.error) throw new Problem(`${SILENT} (${response.status})`);
  const file = body.field === "image" && form?.image.name ? `${form.image.name}: ` : "";
  throw new Problem(file + advised(body.error, response.status), response.status, body.field);
}

export async function call(method, path, options) {
  const response = await request(method, path, options);
  return response.status === 204 ? null : response.json();
}

export const get = (path, query) => call("GET", path, { query });

/** One page of a list, counted from 1. A page past the end gives the last one. */
export async function getPage(path, page, size, query = {}) {
  const paging = { limit: size, offset: (page - 1) * size };
  const response = await request("GET", path, { query: { ...query, ...paging } });
  const total = Number(response.headers.get("X-Total-Count"));
  const body = await response.json();
  const pages = Math.max(1, Math.ceil(total / size));
  return page > pages ? getPage(path, pages, size, query) : { body, total, page, pages };
}

/** Gives a function that awaits work, and drops its outcome if later work has begun since. */
export function newestOnly() {
  let turn = 0;
  return async (work, show, fail = () => {}) => {
    const mine = ++turn;
    const [outcome] = await Promise.allSettled([work]);
    if (mine !== turn) return;
    if (outcome.status === "fulfilled") show(outcome.value);
    else fail(outcome.reason);
  };
}

export const rest = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));
