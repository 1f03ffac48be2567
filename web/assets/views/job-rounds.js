// A job's conversation with its model, round by round, down to the one that is being generated.

import { h, once } from "../lib/dom.js";
import { duration, number } from "../lib/format.js";
import { live } from "../lib/live.js";
import { badge, empty, notes } from "../parts/basics.js";
import { replacement } from "../parts/diff.js";
import { icon } from "../parts/icons.js";
import { activityOf, hasEnded } from "../parts/jobs.js";
import { approach, outcomeBadge } from "./job-attempts.js";

/**
 * @import { Child, Props } from "../lib/dom.js"
 * @import { Job, Round, Turn, ToolCall } from "../lib/types.js"
 */

/** The arguments that say best what a call is about. */
const TELLING = ["command", "pattern", "path", "query", "url", "expression", "article"];

/**
 * @param {Props} props
 * @param {Child} summary
 * @param {Child[]} body
 */
const fold = (props, summary, ...body) =>
  h("details.fold", props, h("summary", icon("chevron"), summary), body);

/**
 * @param {string} label
 * @param {string} text
 * @param {boolean} [open]
 */
const aside = (label, text, open) =>
  fold(
    { class: "aside", open },
    [h("span.label", label), h("span.line.gist", text.slice(0, 200))],
    h("div.prose", text),
  );

/** @param {unknown} value */
const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/** @param {Record<string, unknown>} args */
function changeOf({ old, new: fresh, content }) {
  if (typeof old === "string" && typeof fresh === "string") return replacement(old, fresh);
  return typeof content === "string" && replacement("", content);
}

/**
 * @param {ToolCall} call
 * @param {string | undefined} result
 * @param {Job} job
 */
function toolCall(call, result, job) {
  const args = JSON.parse(call.arguments);
  const subject = args[TELLING.find((name) => name in args) ?? Object.keys(args)[0]];
  const failed = result?.startsWith("error: ");
  const change = changeOf(args);
  return fold(
    { class: "call", open: failed || "old" in args },
    [
      h("code.strong", call.name),
      h("code.line.grow", asText(subject)),
      failed && badge("bad", "error"),
      result === undefined && badge("plain", hasEnded(job) ? "not run" : "waiting"),
    ],
    change || h("pre.arguments", call.arguments),
    result && h("pre", result),
  );
}

/**
 * @param {Props} props
 * @param {Child} mark
 * @param {Child} head
 * @param {Child[]} body
 */
const step = (props, mark, head, ...body) =>
  h("li.step", props, h("span.mark", mark), h("div.stack.tight", h("header", head), body));

/**
 * @param {Round} facts
 * @param {Job} job
 */
const roundHead = (facts, job) => [
  h("h3", `Round ${facts.number}`),
  notes(
    facts.read > 0 && `${number(facts.read)} read`,
    `${number(facts.written)} written`,
    duration(facts.seconds),
    facts.model !== job.model && facts.model,
  ),
];

/**
 * A reply, with what stands between fences set as code.
 * @param {string} content
 */
const replyParts = (content) =>
  content
    .split(/^```[^`\n]*(?:\n|$)/m)
    .map((part, i) => part.trim() && (i % 2 ? h("pre.draft", part) : h("div.prose", part.trim())));

/**
 * @param {Job} job
 * @param {number} place of a reply among the messages
 */
function round(job, place) {
  const { round: facts, attempt, reasoning, content, calls = [] } = job.messages[place];
  const resultOf = (/** @type {number} */ i) => {
    const turn = job.messages[place + 1 + i];
    return turn?.attempt === attempt ? turn.content : undefined;
  };
  return step(
    { key: place },
    facts?.number || "·",
    facts?.number ? roundHead(facts, job) : h("h3", "Round"),
    reasoning?.trim() && aside("Reasoning", reasoning),
    content && replyParts(content),
    calls.map((call, i) => toolCall(call, resultOf(i), job)),
  );
}

/**
 * @param {Job} job
 * @param {Turn} turn
 * @param {number} place
 */
function message(job, { role, attempt, content = "" }, place) {
  if (role === "assistant") return round(job, place);
  if (role !== "user") return [];
  const before = job.messages[place - 1];
  const system = before?.role === "system" && before.content;
  const isBrief = system || before?.attempt !== attempt;
  return step(
    { key: place },
    icon("messages"),
    h("h3", isBrief ? "Brief" : "Told to the model"),
    system && aside("System", system),
    isBrief ? aside("Prompt", content) : h("div.prose", content),
  );
}

/**
 * Stands before the first message of each attempt, if there are several.
 * @param {Job} job
 * @param {number} place
 */
function attemptHead(job, place) {
  const attempt = job.attempts[job.messages[place].attempt - 1];
  if (job.attempts.length < 2 || !attempt || job.messages[place - 1]?.attempt === attempt.number)
    return [];
  return step({ key: `attempt ${attempt.number}`, class: "attempt" }, icon("retry"), [
    h("h3", `Attempt ${attempt.number}`),
    notes(approach(attempt)),
    outcomeBadge(job, attempt),
  ]);
}

const conversation = once((/** @type {Job} */ job) =>
  job.messages.map((turn, place) => [attemptHead(job, place), message(job, turn, place)]),
);

/** @param {Job} job */
function roundUnderWay(job) {
  const draft = live.drafts.get(job.id);
  return step(
    { key: "now", class: "now" },
    icon(job.state === "running" ? "running" : "queued"),
    [h("h3", "Now"), notes(activityOf(job) ?? job.question ?? job.state)],
    draft?.reasoning && aside("Reasoning", draft.reasoning, true),
    draft?.content && h("div.prose", draft.content),
    draft?.call && h("pre.draft", draft.call),
  );
}

/** @param {Job} job */
export function rounds(job) {
  if (hasEnded(job) && !job.messages.length)
    return empty("chip", "The model was never asked", "The log may say why.");
  return h("ol.steps", conversation(job), !hasEnded(job) && roundUnderWay(job));
}
