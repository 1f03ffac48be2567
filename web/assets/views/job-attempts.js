// The attempts of a job: how each went about it, and how it ended.

import { h } from "../lib/dom.js";
import { compact, count, duration } from "../lib/format.js";
import { badge, card, notes } from "../parts/basics.js";
import { hasEnded } from "../parts/jobs.js";

/**
 * @import { Attempt, Job } from "../lib/types.js"
 * @import { Tone } from "../parts/basics.js"
 */

/** @type {Record<string, string>} */
const STRATEGIES = {
  direct: "A direct edit",
  sample: "Another edit",
  repair: "A repair",
  wider: "An edit with more of the code in view",
  reasoning: "An edit with reasoning",
  tools: "Work with tools",
  read: "A reading",
  agent: "Work by an outside agent",
};

/** @type {Record<string, [Tone, string]>} */
const OUTCOMES = {
  won: ["good", "succeeded"],
  failed: ["bad", "check fails"],
  empty: ["plain", "no change"],
  repeat: ["plain", "same as before"],
  broken: ["bad", "syntax error"],
  unearned: ["warn", "pass proves nothing"],
  stopped: ["plain", "gave up"],
};

/**
 * @param {Job} job
 * @param {Attempt} attempt
 */
export function outcomeBadge(job, { outcome, number }) {
  const running = !hasEnded(job) && number === job.attempts.length;
  const [tone, label] = OUTCOMES[outcome] ?? (running ? ["busy", "running"] : ["plain", "stopped"]);
  return badge(tone, label);
}

/** @param {Attempt} attempt */
export const approach = ({ strategy, parent, slave }) =>
  `${STRATEGIES[strategy] ?? strategy}${parent ? `, from attempt ${parent}` : ""}` +
  (slave ? `, escalated to ${slave}` : "");

/** @param {Attempt["files"]} files */
const filesNote = (files) =>
  files.length === 1
    ? h("span.mono", files[0].path)
    : files.length > 0 && count(files.length, "file");

/**
 * @param {Job} job
 * @param {Attempt} attempt
 */
const attemptRow = (job, attempt) =>
  h(
    "div.item.attempt",
    { key: attempt.number },
    h("span.strong", attempt.number),
    h(
      "div.grow",
      h("div", approach(attempt)),
      notes(
        filesNote(attempt.files),
        attempt.tokens > 0 && `${compact(attempt.tokens)} tokens`,
        duration(attempt.seconds),
        attempt.progress && "fewer failures than before",
      ),
      attempt.cause && h("div.prose.faint", attempt.cause),
    ),
    h("div.row", attempt.kept && badge("plain", "kept"), outcomeBadge(job, attempt)),
  );

/**
 * A single attempt is the job itself, and needs no list.
 * @param {Job} job
 */
export const attempts = (job) =>
  job.attempts.length > 1 &&
  card(
    "Attempts",
    null,
    h(
      "div.list",
      job.attempts.map((attempt) => attemptRow(job, attempt)),
    ),
  );
