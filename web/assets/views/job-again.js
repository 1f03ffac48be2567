// The two ways to put an ended job back to work.

import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { button } from "../parts/basics.js";
import { ask, say } from "../parts/forms.js";
import { control, textField } from "./job-control.js";

/** @import { Job, Visitor } from "../lib/types.js" */

/** @param {Job} job */
export function retryMeans({ each, undone, swept, attempts }) {
  if (each) return "Runs the files again that are not done, with a hint if you like.";
  return attempts.at(-1)?.outcome === "open" && !undone && !swept
    ? "Goes on with the same task from where it stopped."
    : "Tries the same task again, in a new conversation.";
}

/** @param {Job} job */
export function correctionMeans({ each, undone, swept }) {
  if (each) return "Adds your words to the task, and runs the files again that are not done.";
  return undone || swept
    ? "Adds your words to the task, and starts it anew."
    : "Tells the model what to do differently. It goes on from its work so far.";
}

/** @param {Job} job */
export function retryButton(job) {
  const fields = () => [
    h("p", retryMeans(job)),
    textField("Hint", "Optional. It is added to the task.", false),
  ];
  const send = (/** @type {Record<string, string>} */ { text }) =>
    control(job, "retry", text.trim()).then(() => say("The job is back at work"));
  return button("retry", "Retry", () => ask("Retry this job", fields, "Retry", send));
}

/**
 * A correction is a delegation, and so wants an endpoint that has all of the job's rights.
 * @param {Job} job
 * @param {Visitor} visitor
 */
export function correctButton(job, { owner, logged_in }) {
  const caveat = !logged_in && "For a folder outside the configured roots, log in first.";
  const fields = () => [h("p", correctionMeans(job)), textField("Correction", caveat, true)];
  const endpoint = owner && logged_in ? "terminal" : job.endpoint.replace(/^terminal$/, "default");
  const send = async (/** @type {Record<string, string>} */ { text: task }) => {
    await call("delegate_to_slave", { task, continue_job: job.id, background: true }, endpoint);
    say("The job goes on with your correction");
  };
  return button("pen", "Correct", () => ask("Send a correction", fields, "Send", send));
}
