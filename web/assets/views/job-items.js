// The files of a job with `each`: how far it has come, and how each one went.

import { h } from "../lib/dom.js";
import { duration } from "../lib/format.js";
import { jobHref } from "../lib/route.js";
import { badge, card, empty, notes } from "../parts/basics.js";
import { hasEnded, progressBar, progressText } from "../parts/jobs.js";

/**
 * @import { Item, Job } from "../lib/types.js"
 * @import { Tone } from "../parts/basics.js"
 */

/** In the order in which they are listed. @type {Record<string, Tone>} */
const TONES = { failed: "bad", running: "busy", done: "good", waiting: "plain", skipped: "plain" };

/** @param {Job} job */
export const itemsProgress = (job) =>
  job.progress && card(progressText(job), null, h("div.padded", progressBar(job)));

/**
 * @param {Job} job
 * @param {Item} item
 */
function itemBadge(job, { state }) {
  if (state === "waiting" && hasEnded(job)) return badge("plain", "not tried");
  if (state === "running" && job.state === "paused") return badge("warn", "paused");
  return badge(TONES[state], state);
}

/**
 * @param {Job} job
 * @param {Item} item
 */
const itemRow = (job, item) =>
  h(
    item.job ? "a.item" : "div.item",
    { key: item.path, href: item.job && jobHref(item.job) },
    h(
      "div.grow",
      h("div.mono.prose", item.path),
      item.problem && h("div.prose.faint", item.problem),
      notes(
        item.state === "done" && duration(item.seconds),
        item.escalated && `escalated to ${job.escalated_to}`,
      ),
    ),
    itemBadge(job, item),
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
