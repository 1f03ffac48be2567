// How a job looks wherever it is listed.

import { h } from "../lib/dom.js";
import { compact, count, duration, number, ordinal, words } from "../lib/format.js";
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

/** @param {Pick<JobSummary, "state">} job */
export const hasEnded = (job) => ["done", "failed", "cancelled"].includes(job.state);

/**
 * Its place in the line for a model; 0 unless it stands in one.
 * @param {JobSummary} job
 */
const placeOf = (job) => (job.state === "queued" && standingOf(job.id)?.place) || 0;

/** @param {JobSummary} job */
export const isPausing = (job) => job.pausing && job.state === "running";

/** @param {JobSummary} job */
function lookOf(job) {
  if (job.question) return { symbol: icon("asking"), tone: TONES.asking, label: "needs approval" };
  if (isPausing(job)) return { symbol: icon("running"), tone: TONES.paused, label: "pausing" };
  const place = placeOf(job) ? `, ${ordinal(placeOf(job))} in line` : "";
  return { symbol: icon(job.state), tone: TONES[job.state] ?? "plain", label: job.state + place };
}

/** @param {JobSummary} job */
export function stateBadge(job) {
  const { symbol, tone, label } = lookOf(job);
  return badge(tone, symbol, label + (job.reason ? `: ${words(job.reason)}` : ""));
}

/**
 * What it is doing or waiting for, right now.
 * @param {JobSummary} job
 */
export const activityOf = (job) => (hasEnded(job) ? undefined : standingOf(job.id)?.activity);

/** @param {JobSummary} job */
export function progressText({ progress, state }) {
  if (!progress) return "";
  const { ended, all, seconds_left: seconds } = progress;
  const left = seconds >= 1 && state === "running" ? `, about ${duration(seconds)} left` : "";
  return `${number(ended)} of ${count(all, "file")}${left}`;
}

/** @param {JobSummary} job */
export const progressBar = ({ progress }) =>
  progress && h("progress", { max: progress.all, value: progress.ended, "aria-label": "Files" });

/** @param {JobSummary} job */
export function runningTime(job) {
  const seconds = Math.max(job.seconds, standingOf(job.id)?.seconds ?? 0);
  return seconds > 0 && duration(seconds);
}

/**
 * How an unfinished job stands.
 * @param {JobSummary} job
 */
function status(job) {
  const { tone, label } = lookOf(job);
  const news = job.question ?? (progressText(job) || (!placeOf(job) && activityOf(job)));
  return [h("p.standing", h("b", { class: tone }, label), news && ` ${news}`), progressBar(job)];
}

/** @param {JobSummary} job */
function jobRow(job) {
  const { symbol, tone, label } = lookOf(job);
  return h(
    "a.item.job-row",
    { key: job.id, href: jobHref(job.id) },
    h("span.state", { class: tone, role: "img", "aria-label": label, title: label }, symbol),
    h(
      "div.grow",
      h("div.title.strong", { class: job.command && "mono" }, job.title),
      notes(
        h("span.mono", job.id),
        job.reason
          ? h("span", { class: tone }, words(job.reason))
          : job.state === "cancelled" && label,
        job.type ?? (job.command && "command"),
        job.project,
        job.user !== "owner" && job.user,
        job.holds && h("span.warn", "not applied"),
        job.undone && "undone",
      ),
      !hasEnded(job) && status(job),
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
