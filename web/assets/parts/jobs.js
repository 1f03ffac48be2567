// How a job looks wherever it is listed.

import { h } from "../lib/dom.js";
import { compact, duration, words } from "../lib/format.js";
import { standingOf } from "../lib/live.js";
import { href, jobHref } from "../lib/route.js";
import { badge, notes, when } from "./basics.js";
import { icon } from "./icons.js";

/**
 * @import { JobSummary } from "../lib/types.js"
 * @import { Tone } from "./basics.js"
 */

/** @type {Record<string, Tone>} */
const TONES = { running: "busy", paused: "warn", asking: "warn", done: "good", failed: "bad" };

/** @param {JobSummary} job */
export const hasEnded = (job) => ["done", "failed", "cancelled"].includes(job.state);

/** @param {JobSummary} job */
function lookOf(job) {
  const state = job.question ? "asking" : job.state;
  const label = job.question ? "needs approval" : job.state;
  return { symbol: icon(state), tone: TONES[state] ?? "plain", label };
}

/** @param {JobSummary} job */
export function stateBadge(job) {
  const { symbol, tone, label } = lookOf(job);
  return badge(tone, symbol, label, job.reason && `: ${words(job.reason)}`);
}

/**
 * What it is doing or waiting for, right now.
 * @param {JobSummary} job
 */
export const activityOf = (job) => (hasEnded(job) ? undefined : standingOf(job.id)?.activity);

/** @param {JobSummary} job */
export function runningTime(job) {
  const seconds = Math.max(job.seconds, standingOf(job.id)?.seconds ?? 0);
  return seconds > 0 && duration(seconds);
}

/** @param {JobSummary} job */
function jobRow(job) {
  const { symbol, tone, label } = lookOf(job);
  const news = job.question ?? activityOf(job);
  return h(
    "a.item.job-row",
    { key: job.id, href: jobHref(job.id) },
    h("span.state", { class: tone, role: "img", "aria-label": label, title: label }, symbol),
    h(
      "div.grow",
      h("div.line.strong", { class: job.command && "mono" }, job.title),
      notes(
        h("span.mono", job.id),
        job.reason && h("span", { class: tone }, words(job.reason)),
        job.type ?? (job.command && "command"),
        job.project,
        job.user !== "owner" && job.user,
        job.holds && h("span.warn", "not applied"),
        job.undone && "undone",
      ),
      news && h("div.notes", h("span", { class: tone }, news)),
    ),
    h("span.figure", job.tokens > 0 && `${compact(job.tokens)} tokens`),
    h("span.figure", runningTime(job)),
    h("span.figure.age", when(job.created)),
  );
}

/** @param {JobSummary[]} jobs */
export const jobList = (jobs) => h("div.list", jobs.map(jobRow));

export const newJobButton = () =>
  h("a.button.primary", { href: href("new") }, icon("plus"), "New job");
