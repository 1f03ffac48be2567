// The files of a job with `each`: how far it has come, and how each one went.

import { h } from "../lib/dom.js";
import { count, duration, number } from "../lib/format.js";
import { jobHref } from "../lib/route.js";
import { badge, card, empty, notes } from "../parts/basics.js";
import { hasEnded } from "../parts/jobs.js";

/**
 * @import { Item, Job } from "../lib/types.js"
 * @import { Tone } from "../parts/basics.js"
 */

/** In the order in which they are listed. @type {Record<string, Tone>} */
const TONES = { failed: "bad", running: "busy", done: "good", waiting: "plain", skipped: "plain" };

/** @param {Job} job */
export function itemsProgress(job) {
  const all = job.items.length;
  const ended = job.items.filter(({ state }) => !["waiting", "running"].includes(state)).length;
  const left = job.expected_seconds >= 1 ? `, about ${duration(job.expected_seconds)} left` : "";
  return (
    all > 0 &&
    !hasEnded(job) &&
    card(
      `${number(ended)} of ${count(all, "file")}${left}`,
      null,
      h("progress", { max: all, value: ended, "aria-label": "Files" }),
    )
  );
}

/**
 * @param {Job} job
 * @param {Item} item
 */
const itemRow = (job, { path, state, problem, seconds, job: id }) =>
  h(
    id ? "a.item" : "div.item",
    { key: path, href: id && jobHref(id) },
    h(
      "div.grow",
      h("div.mono.prose", path),
      problem ? h("div.prose.faint", problem) : state === "done" && notes(duration(seconds)),
    ),
    badge(TONES[state], state === "waiting" && hasEnded(job) ? "not tried" : state),
  );

/** @param {Job} job */
export function items(job) {
  const rows = Object.keys(TONES)
    .flatMap((state) => job.items.filter((item) => item.state === state))
    .map((item) => itemRow(job, item));
  return rows.length
    ? h("div.card.list", rows)
    : empty("terminal", "No files yet", "They are listed when the job before this one has ended.");
}
