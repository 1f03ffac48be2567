// The attempts of a job, side by side: how each went about it, what it changed, and how it ended.

import { query } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { compact, count, duration, reveal } from "../lib/format.js";
import { badge, card, described, loaded, notes } from "../parts/basics.js";
import { hasEnded } from "../parts/jobs.js";
import { fileDiff } from "./job-changes.js";

/**
 * @import { Attempt, AttemptResult, Job } from "../lib/types.js"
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

/**
 * @param {Job} job
 * @param {Attempt} attempt
 * @param {AttemptResult} [result] absent for one that has only just begun
 */
function attemptCard(job, attempt, { files, failure } = { files: [] }) {
  const unshown = attempt.files.length - files.length;
  return card(
    `Attempt ${attempt.number}`,
    [attempt.kept && badge("plain", "kept"), outcomeBadge(job, attempt)],
    h(
      "div.padded",
      h("div", approach(attempt)),
      notes(
        attempt.tokens > 0 && `${compact(attempt.tokens)} tokens`,
        attempt.seconds > 0 && duration(attempt.seconds),
        attempt.progress && "fewer failures than before",
      ),
      attempt.cause && h("div.prose.faint", described(attempt.cause)),
    ),
    files.map((file) => h("div.part", h("h3.mono", reveal(file.path)), fileDiff(file))),
    unshown > 0 && h("div.part", h("h3", `and ${count(unshown, "more file")}`)),
    failure && h("div.part", h("h3", "The check said"), h("pre", failure)),
  );
}

/** @param {Job} job */
export const attempts = (job) =>
  loaded(query(`jobs/${job.id}?part=attempts`, [`job ${job.id}`]), (results) =>
    h(
      "div.attempts",
      job.attempts.map((attempt, i) => attemptCard(job, attempt, results[i])),
    ),
  );
