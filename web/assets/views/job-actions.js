// What a person can do to a job.

import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { reveal, stamp } from "../lib/format.js";
import { button, logInHint } from "../parts/basics.js";
import { unifiedDiff } from "../parts/diff.js";
import { ask, field, report } from "../parts/forms.js";
import { hasEnded } from "../parts/jobs.js";
import { undo } from "./job-changes.js";
import { control, decision, maySteer } from "./job-control.js";

/** @import { Job, Visitor } from "../lib/types.js" */

/**
 * @param {string} label
 * @param {string} hint
 * @param {boolean} required
 */
const textField = (label, hint, required) => () =>
  field(label, h("textarea", { name: "text", rows: 4, required }), hint);

/** @param {Job} job */
function amend(job) {
  const fields = textField("Addition", "The model reads it at its next round.", true);
  ask("Amend the task", fields, "Send", ({ text }) => control(job, "amend", text));
}

/**
 * A correction is a delegation, and so wants an endpoint that has all of the job's rights.
 * @param {Job} job
 * @param {Visitor} visitor
 */
function correct(job, { owner, logged_in }) {
  const caveat = logged_in ? "" : " For a folder outside the configured roots, log in first.";
  const fields = textField(
    "Correction",
    `The job goes on in the same conversation.${caveat}`,
    true,
  );
  const endpoint = owner && logged_in ? "terminal" : job.endpoint.replace(/^terminal$/, "default");
  ask("Send a correction", fields, "Send", ({ text }) =>
    call("delegate_to_slave", { task: text, continue_job: job.id, background: true }, endpoint),
  );
}

/** @param {Job} job */
function retry(job) {
  const fields = textField("Hint", "Optional. It is added to the task.", false);
  ask("Retry this job", fields, "Retry", ({ text }) => control(job, "retry", text));
}

/** @param {Job} job */
function openButtons(job) {
  const run = (/** @type {string} */ action, /** @type {string} */ success) => () =>
    report(control(job, action), success);
  const running = job.state === "running";
  const pausing = running && job.pausing;
  const cancel = button("cross", "Cancel", run("cancel", "Cancelled"), "danger");
  if (!job.type) return cancel;
  return [
    button("pen", "Amend", () => amend(job)),
    job.state === "queued" && button("up", "Prioritize", run("prioritize", "It is next in line")),
    running && button("retry", "Retry", run("retry", "Asking the model again")),
    job.state !== "paused" &&
      button("pause", pausing ? "Pause now" : "Pause", run("pause", "Pausing")),
    job.pausing && button("play", "Resume", run("resume", "Resumed")),
    cancel,
  ];
}

/**
 * @param {Job} job
 * @param {Visitor} visitor
 */
const endedButtons = (job, visitor) => [
  job.type && button("pen", "Correct", () => correct(job, visitor)),
  job.type && (job.state !== "done" || job.undone) && button("retry", "Retry", () => retry(job)),
  job.changes > job.held.length && button("undo", "Undo", () => undo(job)),
];

/**
 * @param {Job} job
 * @param {Visitor} visitor
 */
export function actions(job, visitor) {
  if (!maySteer(job, visitor)) return logInHint("steer this job");
  return h("div.row", hasEnded(job) ? endedButtons(job, visitor) : openButtons(job));
}

/**
 * @param {Job} job
 * @param {Visitor} visitor
 */
export function question(job, { owner, logged_in }) {
  const { question: text, question_details: details, question_number: number } = job;
  // The number keeps an answer from reaching a later question than the one shown.
  const answer = (/** @type {string} */ reply) => control(job, "confirm", `q${number} ${reply}`);
  const reason = textField("Reason", "Optional. The model is told.", false);
  const decline = () =>
    ask("Decline this step", reason, "Decline", (values) =>
      answer(values.text.trim() ? `no: ${values.text}` : "no"),
    );
  // The second half of a double click would fall on the next question.
  const approve = (/** @type {MouseEvent} */ event) =>
    event.detail > 1 || report(answer("yes"), "Approved");
  const buttons = h(
    "div.row",
    { key: number },
    button("cross", "Decline", decline),
    button("check", "Approve", approve, "primary"),
  );
  const shown = reveal(details ?? "");
  const body = shown && (shown.startsWith("--- ") ? unifiedDiff(shown) : h("pre", shown));
  const refusal = owner ? logInHint("answer") : h("p.faint", "The owner answers this.");
  return text && decision(reveal(text), body, owner && logged_in ? buttons : refusal);
}

/**
 * @param {Job} job
 * @param {Visitor} visitor
 */
export function armedRevert(job, visitor) {
  const keep = () => report(control(job, "confirm", "keep"), "The change stays");
  if (!job.revert_at || job.revert_outcome || job.revert_at * 1000 < Date.now()) return false;
  return decision(
    `Unless you keep the change, this reverts it at ${stamp(job.revert_at)}`,
    h("pre", job.revert),
    maySteer(job, visitor)
      ? button("check", "Keep the change", keep, "primary")
      : logInHint("keep it"),
  );
}
