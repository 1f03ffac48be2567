// A job's changes to files: reading them, and applying, discarding or undoing them.

import { query } from "../lib/api.js";
import { h, once } from "../lib/dom.js";
import { count, reveal } from "../lib/format.js";
import { badge, button, card, empty, loaded, logInHint } from "../parts/basics.js";
import { unifiedDiff } from "../parts/diff.js";
import { ask, report, say } from "../parts/forms.js";
import { hasEnded } from "../parts/jobs.js";
import { control, decision, maySteer } from "./job-control.js";

/**
 * @import { Answer } from "../lib/api.js"
 * @import { ChangedFile, Job, Visitor } from "../lib/types.js"
 */

/**
 * @param {Job} job
 * @returns {Answer<{ files: ChangedFile[] }>}
 */
const queryFiles = ({ id }) => query(`jobs/${id}?part=diff`, [`job ${id}`]);

/**
 * When files have changed since the check, the job goes on, and its page shows how that ends.
 * @param {Job} job
 * @param {string} [path] left out: all
 */
const apply = (job, path) =>
  report(control(job, "apply", path), ({ state, failed }) => {
    if (failed) return "Not applied: it did not pass when it was tried again";
    return state && hasEnded({ state }) ? "Applied" : "The check has to pass again first";
  });

/**
 * @param {Job} job
 * @param {string} [path] left out: all
 */
function discard(job, path) {
  const what = path ? ["The change to ", h("code", reveal(path))] : "The held change";
  const text = () => h("p", what, " is dropped. Your files stay as they are.");
  ask("Discard this change?", text, "Discard", () =>
    control(job, "discard", path).then(() => say("Discarded")),
  );
}

/**
 * @param {Job} job
 * @param {string} [path] left out: all
 */
const verdicts = (job, path) => [
  button("cross", path ? "Discard" : "Discard all", () => discard(job, path)),
  button(
    "check",
    path ? "Apply" : "Apply all",
    // The second half of a double click would fall on the next file.
    (event) => event.detail > 1 || apply(job, path),
    path ? undefined : "primary",
  ),
];

/**
 * @param {Job} job
 * @param {Visitor} visitor
 */
export function heldChange(job, visitor) {
  const why =
    job.state === "done"
      ? "The job has finished, and its change waits for your review."
      : "The job did not end well. This is the best that it made, and you can still take it.";
  return (
    job.holds &&
    decision(
      `Not applied: ${count(job.held.length, "file")}`,
      h("p.padded", why),
      maySteer(job, visitor) ? h("div.row", verdicts(job)) : logInHint("apply it"),
    )
  );
}

/**
 * @param {ChangedFile} file
 * @param {number} place
 */
const undoChoice = ({ path, by_command }, place) =>
  h(
    "label.row",
    { key: place },
    h("input", { type: "checkbox", name: place, value: path, checked: !by_command }),
    h("code", reveal(path)),
    by_command && badge("plain", "by a command"),
  );

/**
 * The files whose changes are in the project, each once.
 * @param {ChangedFile[]} files
 */
const undoable = (files) =>
  files
    .filter(({ held }) => !held)
    .filter(({ path }, place, all) => all.findIndex((other) => other.path === path) === place);

/** @param {Job} job */
export function undo(job) {
  const fields = () => [
    h("p", "The chosen files go back to how they were. Later edits by others stay."),
    loaded(queryFiles(job), ({ files }) => h("div.choice-list", undoable(files).map(undoChoice))),
  ];
  ask("Undo this job's changes?", fields, "Undo changes", async (values) => {
    const chosen = Object.values(values);
    const own = undoable(queryFiles(job).data?.files ?? []).filter((file) => !file.by_command);
    // Naming no file means all of the job's own, also those that the page has no room for.
    const all = chosen.length === own.length && own.every(({ path }) => chosen.includes(path));
    if (!chosen.length) throw new Error("Choose at least one file.");
    await control(job, "undo", all ? "" : chosen.join("\n"));
    say(all ? "Undone" : `Undone: ${count(chosen.length, "file")}`);
  });
}

export const fileDiff = once((/** @type {ChangedFile} */ { diff, problem }) =>
  diff === undefined
    ? h("p.padded.faint", problem ?? "This diff is too long for the page.")
    : unifiedDiff(reveal(diff)),
);

/**
 * @param {Job} job
 * @param {ChangedFile} file
 * @param {boolean} decides
 */
function changedFile(job, file, decides) {
  const { path, held, by_command, added, removed, fate, problem } = file;
  return card(
    h("code", reveal(path)),
    [
      held && badge("warn", "not applied"),
      by_command && badge("plain", "by a command"),
      fate && badge("plain", fate),
      !problem && [h("code.good", `+${added}`), h("code.bad", `−${removed}`)],
      held && decides && h("div.row", { key: path }, verdicts(job, path)),
    ],
    fileDiff(file),
  );
}

/**
 * @param {Job} job
 * @param {Visitor} visitor
 */
export function changes(job, visitor) {
  const why = job.undone ? "They were undone." : "What the job edits shows here, as a diff.";
  const decides = job.holds && maySteer(job, visitor);
  if (!job.changes) return empty("pen", "No changes on disk", why);
  return loaded(queryFiles(job), ({ files }) => [
    files.map((file) => changedFile(job, file, decides)),
    files.length < job.changes &&
      h("p.faint", `and ${count(job.changes - files.length, "more file")}`),
    (files.length < job.changes ||
      files.some(({ diff, problem }) => diff === undefined && !problem)) &&
      h(
        "p.faint",
        "In a terminal, ",
        h("code", `geselle jobs diff ${job.id}`),
        " prints all of it.",
      ),
  ]);
}
