// The gateway's routes. A view asks for its data while it draws; it is drawn again when the data
// has come, and the data is fetched again when there is news on one of its topics.

import { redraw } from "./dom.js";
import { Refusal } from "./refusal.js";

/** @import { Reply } from "./types.js" */

/** Between two fetches of the same data, however much news there is. */
const REST_MS = 200;

/**
 * @param {string} path
 * @param {object} [body] makes it a POST
 * @returns {Promise<any>}
 */
export async function request(path, body) {
  const headers = { "Content-Type": "application/json", "X-Geselle": "dashboard" };
  const options = body && { method: "POST", headers, body: JSON.stringify(body) };
  const silence = () => {
    throw new Refusal({ message: "the gateway does not answer; see whether it runs" }, 0);
  };
  const response = await fetch(path, options).catch(silence);
  // A body that breaks off is an outage too, and no empty answer.
  const text = await response.text().catch(silence);
  const json = response.headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : null;
  if (response.ok) return json;
  // The gateway shows its log-in page at this same address.
  if (response.status === 401) location.reload();
  throw new Refusal(json?.error ?? { message: `HTTP status ${response.status}` }, response.status);
}

/**
 * Calls a tool through the gateway's gate. Empty arguments are left out.
 * @param {string} tool
 * @param {Record<string, unknown>} args
 * @param {string} [endpoint] by which a new job comes in
 * @returns {Promise<Reply>}
 */
export async function call(tool, args, endpoint) {
  const given = Object.entries(args).filter(([, value]) => value !== "");
  return request("api/call", { tool, endpoint, arguments: Object.fromEntries(given) });
}

/**
 * @template T
 * @typedef {{ data?: T, error?: Refusal }} Answer
 */

/** @typedef {Answer<any> & { path: string, topics: string[], stale: boolean, busy: boolean }} Query */

/** @type {Map<string, Query>} */
const queries = new Map();

/** @type {Set<string>} those that the drawing under way has asked for */
const used = new Set();

/** @param {Query} entry */
async function load(entry) {
  entry.stale = false;
  entry.busy = true;
  try {
    entry.data = await request(`api/${entry.path}`);
    entry.error = undefined;
  } catch (error) {
    entry.error = /** @type {Refusal} */ (error);
    // Through an outage the page keeps what it has.
    if (entry.error.status >= 400 && entry.error.status < 500) entry.data = undefined;
  }
  redraw();
  setTimeout(() => {
    entry.busy = false;
    if (entry.stale) redraw();
  }, REST_MS);
}

/**
 * What is known of a route by now.
 * @param {string} path beneath api/
 * @param {string[]} topics
 * @param {string} [slot] under the same one, the last path's data stays until this one's has come
 * @returns {Answer<any>}
 */
export function query(path, topics, slot = path) {
  const entry = queries.get(slot) ?? { path, topics, stale: true, busy: false };
  queries.set(slot, entry);
  used.add(slot);
  entry.stale ||= entry.path !== path;
  entry.path = path;
  if (entry.stale && !entry.busy) load(entry);
  return entry;
}

/** After drawing: forgets what was not asked for, and says whether all the rest has come. */
export function settleQueries() {
  for (const slot of queries.keys()) if (!used.has(slot)) queries.delete(slot);
  used.clear();
  return [...queries.values()].every((entry) => entry.data || entry.error);
}

/** @param {string} [topic] left out: everything */
export function outdate(topic) {
  for (const entry of queries.values()) entry.stale ||= !topic || entry.topics.includes(topic);
  redraw();
}
