// What a person can do to a job.

import { h } from "../lib/dom.js";
import { reveal, stamp } from "../lib/format.js";
import { button, logInHint, notice } from "../parts/basics.js";
import { unifiedDiff } from "../parts/diff.js";
import { ask, report, say } from "../parts/forms.js";
import { hasEnded, isPausing } from "../parts/jobs.js";
import { correctButton, retryButton } from "./job-again.js";
import { undo } from "./job-changes.js";
import { control, decision, maySteer, textField } from "./job-control.js";

/** @import { Job, Visitor } from "../lib/types.js" */

/** @param {Job} job */
function amend(job) {
  const effect = job.each
    ? "It holds for the files that have not begun."
    : "The model reads it at its next round.";
  const send = (/** @type {Record<string, string>} */ { text }) =>
    control(job, "amend", text).then(() => say(`Added to the task. ${effect}`));
  ask("Amend the task", () => textField("Addition", effect, true), "Send", send);
}

/** @param {Job} job */
const pause = (job) =>
  report(control(job, "pause"), ({ state }) => (state === "paused" ? "Paused" : "Pausing"));

/** @param {Job} job */
const cancel = (job) =>
  report(control(job, "cancel"), ({ state }) => {
    if (state === "done" || state === "failed") return "It had ended already";
    return state === "cancelled" ? "Cancelled" : "Cancelling";
  });

/**
 * All stay where they are while the job is unfinished, so that none moves under the pointer.
 * @param {Job} job
 */
function openButtons(job) {
  const prioritize = () => report(control(job, "prioritize"), "It is next in line");
  const resume = () => report(control(job, "resume"), "Resumed");
  const rests = job.state === "paused" && !job.question;
  return [
    job.type && [
      button("pen", "Amend", () => amend(job)),
      button("up", "Prioritize", job.state === "queued" && prioritize),
      button("pause", "Pause", !job.pausing && job.state !== "paused" && (() => pause(job))),
      button("play", "Resume", (job.pausing || rests) && resume),
    ],
    button("cross", "Cancel", () => cancel(job), "danger"),
  ];
}

/**
 * A job that did not end well has its buttons beside the cause.
 * @param {Job} job
 * @param {Visitor} visitor
 */
const endedButtons = (job, visitor) => [
  job.type &&
    job.state === "done" && [
      (!job.each || job.undone) && correctButton(job, visitor),
      job.undone && retryButton(job),
    ],
  job.changes > job.held.length && button("undo", "Undo", () => undo(job)),
];

/**
 * @param {Job} job
 * @param {Visitor} visitor
 */
export const pauseUnderWay = (job, visitor) =>
  isPausing(job) &&
  notice(
    "warn",
    h(
      "div.toolbar",
      "It pauses when this round has ended, so that what the model has written is not lost.",
      maySteer(job, visitor) &&
        !job.parent &&
        button("pause", "Pause now", () => pause(job), "small"),
    ),
  );

/**
 * @param {Job} job
 * @param {Visitor} visitor
 */
export function actions(job, visitor) {
  if (!maySteer(job, visitor)) return logInHint("steer this job");
  return h("div.row.actions", hasEnded(job) ? endedButtons(job, visitor) : openButtons(job));
}

/**
 * @param {Job} job
 * @param {Visitor} visitor
 */
export function question(job, { owner, logged_in }) {
  const { question: text, question_details: details, question_number: number } = job;
  // The number keeps an answer from reaching a later question than the one shown.
  const answer = (/** @type {string} */ reply) => control(job, "confirm", `q${number} ${reply}`);
  const reason = () => textField("Reason", "Optional. The model is told.", false);
  const decline = () =>
    ask("Decline this step", reason, "Decline", (values) =>
      answer(values.text.trim() ? `no: ${values.text}` : "no").then(() => say("Declined")),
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
