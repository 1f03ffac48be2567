// A job that did not end well: why, what to do about it, and the two ways to go on.

import { h } from "../lib/dom.js";
import { href, jobHref } from "../lib/route.js";
import { described, logInHint } from "../parts/basics.js";
import { icon } from "../parts/icons.js";
import { correctButton, correctionMeans, retryButton, retryMeans } from "./job-again.js";
import { maySteer } from "./job-control.js";

/**
 * @import { Child } from "../lib/dom.js"
 * @import { Job, Visitor } from "../lib/types.js"
 */

const settings = (/** @type {string} */ words) =>
  h("a", { href: href("settings", { words }) }, "Settings");

const GIVE_HINT = "Use Correct to give the model a hint, or start a smaller task.";
const GO_ON = "Use Correct to let it go on with a fresh allowance, or split the task.";

/** @type {Record<string, () => Child>} by the reason for which it failed */
const NEXT_STEPS = {
  agent: () => ["Test the agent under ", settings("agents"), ", and then Retry."],
  backend: () => ["Test the model server under ", settings("backends"), ", and then Retry."],
  budget: () => GO_ON,
  cage: () =>
    "Change the setting that is named above and Retry, or start a job with another check.",
  check_failed: () => `Read the check's output below. ${GIVE_HINT}`,
  client_gone: () => "The client that waited for it has left. Retry goes on without it.",
  conflict: () => "Retry does the task again on your files as they are now.",
  context: () => "Split the task, or load the model with a larger context and Retry.",
  declined: () => "Use Correct to say what the model should do instead.",
  dependency: () => "Put the job before this one right, and then Retry.",
  empty: () => "Retry. If the model stays silent, choose another one for this type.",
  items_alike: () => "The task or the check is probably at fault. Read below how the files failed.",
  items_failed: () =>
    "Open a failed file below to see why. Retry with a hint, or edit it yourself.",
  login: () => "Log in to the agent with its own program, and then Retry.",
  model_not_loaded: () => "Load the model in your model server, and then Retry.",
  no_change: () => "Use Correct to say where the change belongs.",
  not_applied: () => "Remove the cause, and then apply the change that the job holds.",
  reasoning_only: () => [
    "Start a smaller task, or lower the reasoning under ",
    settings("reasoning"),
    ".",
  ],
  refused: () => "Start a job that words the task differently, or do it yourself.",
  round_limit: () => GO_ON,
  stalled: () => GIVE_HINT,
  syntax: () => GIVE_HINT,
  timeout: () => GO_ON,
  tool_only: () => "Use Correct to tell the model which files to read.",
  truncated: () => "Use Correct to ask for a smaller change.",
  unknown_model: () => ["Correct this type's model under ", settings("model"), ", and then Retry."],
  unreadable: () => "Ask again about other files, or another command.",
};

/** @param {Job} job */
function nextStep({ parent, type, reason = "" }) {
  if (parent)
    return [
      "This is one file of ",
      h("a", { href: jobHref(parent) }, "a larger job"),
      ". Retry it there.",
    ];
  if (!type) return "Its log shows how far it came. Whoever started it can run it again.";
  return NEXT_STEPS[reason]?.();
}

/**
 * @param {Child} button
 * @param {string} meaning
 */
const way = (button, meaning) => h("div.way", button, h("p.faint", meaning));

/**
 * @param {Job} job
 * @param {Visitor} visitor
 */
const ways = (job, visitor) =>
  maySteer(job, visitor)
    ? [
        way(retryButton(job), retryMeans(job)),
        way(correctButton(job, visitor), correctionMeans(job)),
      ]
    : logInHint("go on with this job");

/**
 * @param {Job} job
 * @param {Visitor} visitor
 */
export function failure(job, visitor) {
  if (job.state !== "failed" && job.state !== "cancelled") return false;
  const step = nextStep(job);
  return h(
    "section.card.failure",
    { class: job.state },
    h(
      "header",
      h("h2", icon(job.state), job.state === "failed" ? "What went wrong" : "It was cancelled"),
    ),
    (job.cause || step) &&
      h(
        "div.stack.tight.padded",
        job.cause && h("p.prose", h("b", "Cause: "), described(job.cause)),
        step && h("p", h("b", "Next: "), step),
      ),
    job.type && !job.parent && h("footer", ways(job, visitor)),
  );
}
