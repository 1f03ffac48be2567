// A job's conversation with its model, round by round, down to the one that is being generated.

import { h, once } from "../lib/dom.js";
import { duration, number } from "../lib/format.js";
import { live } from "../lib/live.js";
import { badge, button, empty, notes } from "../parts/basics.js";
import { replacement } from "../parts/diff.js";
import { report } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { activityOf, hasEnded } from "../parts/jobs.js";
import { approach, outcomeBadge } from "./job-attempts.js";
import { control, maySteer } from "./job-control.js";

/**
 * @import { Child, Props } from "../lib/dom.js"
 * @import { Job, Round, Turn, ToolCall, Visitor } from "../lib/types.js"
 */

/** How the result of a call that did not succeed begins. */
const ERROR = "error: ";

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
 * @param {Turn | undefined} answer
 * @param {Job} job
 */
function toolCall(call, answer, job) {
  const result = answer?.content;
  const args = JSON.parse(call.arguments);
  const subject = args[TELLING.find((name) => name in args) ?? Object.keys(args)[0]];
  const failed = result?.startsWith(ERROR);
  const change = changeOf(args);
  return fold(
    { class: "call", open: failed || "old" in args },
    [
      h("code.strong", call.name),
      h("code.line.grow", asText(subject)),
      answer?.declined ? badge("warn", "declined") : failed && badge("bad", "error"),
      !answer && badge("plain", hasEnded(job) ? "not run" : "waiting"),
    ],
    change || h("pre.arguments", call.arguments),
    result && h("pre", answer.declined ? result.replace(ERROR, "") : result),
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
 * Whether a message is part of an outside agent's work, which goes by turns of many calls each.
 * @param {Job} job
 * @param {Turn} turn
 */
const isAgents = (job, turn) => job.attempts[turn.attempt - 1]?.strategy === "agent";

/**
 * @param {Round} facts
 * @param {Job} job
 */
const roundNotes = (facts, job) =>
  notes(
    facts.read > 0 && `${number(facts.read)} read`,
    facts.written > 0 && `${number(facts.written)} written`,
    duration(facts.seconds),
    facts.model !== job.model && facts.model,
  );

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
function reply(job, place) {
  const { attempt, reasoning, content, calls = [] } = job.messages[place];
  const answerTo = (/** @type {number} */ i) => {
    const turn = job.messages[place + 1 + i];
    return turn?.attempt === attempt && turn.role === "tool" ? turn : undefined;
  };
  return [
    reasoning?.trim() && aside("Reasoning", reasoning),
    content && replyParts(content),
    calls.map((call, i) => toolCall(call, answerTo(i), job)),
  ];
}

/**
 * The places of an agent's calls from `first` on, and of the reply that ends its turn.
 * @param {Job} job
 * @param {number} first
 */
function placesOfTurn({ messages }, first) {
  const places = [first];
  for (
    let at = first;
    messages[at].calls?.length && messages[at + 2]?.role === "assistant";
    at += 2
  )
    places.push(at + 2);
  return places;
}

/**
 * @param {Job} job
 * @param {number} place of a reply among the messages
 */
function round(job, place) {
  const byAgent = isAgents(job, job.messages[place]);
  if (byAgent && job.messages[place - 1]?.role === "tool") return [];
  const places = byAgent ? placesOfTurn(job, place) : [place];
  const facts = job.messages[Math.max(...places)].round;
  const name = byAgent ? "Turn" : "Round";
  return step(
    { key: place },
    facts?.number || "·",
    facts?.number ? [h("h3", `${name} ${facts.number}`), roundNotes(facts, job)] : h("h3", name),
    places.map((at) => reply(job, at)),
  );
}

/**
 * @param {Job} job
 * @param {Turn} turn
 * @param {number} place
 */
function message(job, turn, place) {
  const { role, attempt, content = "" } = turn;
  if (role === "assistant") return round(job, place);
  if (role !== "user") return [];
  const before = job.messages[place - 1];
  const system = before?.role === "system" && before.content;
  const isBrief = system || before?.attempt !== attempt;
  return step(
    { key: place },
    icon("messages"),
    h("h3", isBrief ? "Brief" : `Told to the ${isAgents(job, turn) ? "agent" : "model"}`),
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

/**
 * @param {Job} job
 * @param {Visitor} visitor
 */
function roundUnderWay(job, visitor) {
  const again = () => report(control(job, "retry"), "The reply is dropped, and asked for again");
  const mayDrop = job.state === "running" && !job.pausing && maySteer(job, visitor);
  const draft = live.drafts.get(job.id);
  return step(
    { key: "now", class: "now" },
    icon(job.state === "running" ? "running" : "queued"),
    [
      h("h3", "Now"),
      notes(activityOf(job) ?? job.question ?? job.state),
      mayDrop && button("retry", "Ask again", again, "small"),
    ],
    draft?.reasoning && aside("Reasoning", draft.reasoning, true),
    draft?.content && h("div.prose", draft.content),
    draft?.call && h("pre.draft", draft.call),
  );
}

/**
 * @param {Job} job
 * @param {Visitor} visitor
 */
export function rounds(job, visitor) {
  if (hasEnded(job) && !job.messages.length)
    return !job.swept && empty("chip", "The model was never asked", "The log may say why.");
  return h("ol.steps", conversation(job), !hasEnded(job) && roundUnderWay(job, visitor));
}
