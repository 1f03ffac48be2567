// The stream of news. Most of it only says what is out of date, so that catching up after a break
// is the same as starting: fetch everything again.

import { outdate } from "./api.js";
import { redraw } from "./dom.js";

/** @import { Draft, Standing } from "./types.js" */

const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 5000;

/** The gateway says something every few seconds. */
const SILENCE_MS = 30000;

export const live = {
  /** @type {"connecting" | "live" | "offline"} */
  status: "connecting",
  /** @type {Standing[]} the unfinished jobs, in the order of the queue */
  board: [],
  /** @type {Map<string, Draft>} by job, the reply that is being generated */
  drafts: new Map(),
};

/** @type {EventSource | undefined} */
let source;
let timer = 0;
let retryMs = FIRST_RETRY_MS;

/** @param {string} id */
export function standingOf(id) {
  return live.board.find((standing) => standing.id === id);
}

/** @param {string} id */
function outdateJob(id) {
  outdate("job");
  outdate(`job ${id}`);
}

/** @param {Standing[]} board */
function takeBoard(board) {
  for (const { id, state, question } of board) {
    const known = standingOf(id);
    if (known?.state !== state || known.question !== question) outdateJob(id);
  }
  live.board = board;
}

/** @param {{ subject: string, part?: keyof Draft, text?: string }} news */
function takeStream({ subject, part, text }) {
  const draft = live.drafts.get(subject) ?? { reasoning: "", content: "", call: "" };
  if (part) live.drafts.set(subject, { ...draft, [part]: draft[part] + text });
  else live.drafts.delete(subject);
}

function begin() {
  live.status = "live";
  live.drafts.clear();
  retryMs = FIRST_RETRY_MS;
  outdate();
}

/** @param {MessageEvent} event */
function take(event) {
  const news = JSON.parse(event.data);
  restartTimer(retry, SILENCE_MS);
  if (news.kind === "beat") return;
  if (news.kind === "begin") begin();
  else if (news.kind === "behind") connect();
  else if (news.kind === "board") takeBoard(news.jobs);
  else if (news.kind === "stream") takeStream(news);
  else if (news.kind === "job") outdateJob(news.subject);
  else outdate(news.kind);
  redraw();
}

/**
 * @param {() => void} action
 * @param {number} milliseconds
 */
function restartTimer(action, milliseconds) {
  clearTimeout(timer);
  timer = setTimeout(action, milliseconds);
}

function retry() {
  source?.close();
  live.status = "offline";
  restartTimer(connect, retryMs);
  retryMs = Math.min(2 * retryMs, LAST_RETRY_MS);
  // An event source does not tell a lost log-in from a lost gateway.
  outdate("visitor");
}

/** A hidden tab lets go, since a browser has only six connections for all of a host's tabs. */
export function connect() {
  source?.close();
  clearTimeout(timer);
  if (document.hidden) return;
  source = new EventSource("api/events");
  source.onmessage = take;
  source.onerror = retry;
}
