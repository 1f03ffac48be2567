// One job: how it stands, and tabs for what it did.

import { query } from "../lib/api.js";
import { h, once } from "../lib/dom.js";
import { compact, count, duration, number, stamp } from "../lib/format.js";
import { href, jobHref } from "../lib/route.js";
import {
  badge,
  card,
  choices,
  empty,
  facts,
  loaded,
  meter,
  notice,
  when,
} from "../parts/basics.js";
import { form, submitButton } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { activityOf, hasEnded, runningTime, stateBadge } from "../parts/jobs.js";
import { actions, armedRevert, pauseUnderWay, question } from "./job-actions.js";
import { attempts } from "./job-attempts.js";
import { changes, heldChange } from "./job-changes.js";
import { control, maySteer } from "./job-control.js";
import { failure } from "./job-failure.js";
import { items, itemsProgress } from "./job-items.js";
import { rounds } from "./job-rounds.js";

/**
 * @import { Child } from "../lib/dom.js"
 * @import { Check, Job, View, Visitor } from "../lib/types.js"
 */

/** For a server that does not count the prompt. */
const BYTES_PER_TOKEN = 4;

/**
 * @param {string} id
 * @param {string} [part]
 */
const queryJob = (id, part) => query(`jobs/${id}${part ? `?part=${part}` : ""}`, [`job ${id}`]);

/** @param {Job} job */
function log(job) {
  const advice = job.type ? "Each step adds to it." : "A command's output shows when it has ended.";
  return loaded(queryJob(job.id, "log"), ({ text = "", output = "" }) =>
    text || output
      ? h("pre.card.whole", text, output)
      : empty("terminal", "Nothing is logged", advice),
  );
}

/**
 * @param {Job} job
 * @param {Visitor} visitor
 */
function journal(job, visitor) {
  const entry = (/** @type {Job["journal"][0]} */ { time, kind, text }) =>
    h(
      "div.item.entry",
      h("span.kind", badge("plain", kind)),
      h("div.prose.grow", { class: ["check", "result", "undo"].includes(kind) && "mono" }, text),
      h("span.figure", when(time)),
    );
  const note = h("textarea", {
    name: "text",
    rows: 2,
    required: true,
    "aria-label": "Record",
    placeholder: 'A decision, "commit: HASH" or "release: NAME"',
  });
  const record = (/** @type {Record<string, string>} */ { text }) => control(job, "record", text);
  return [
    h("div.card.list", job.journal.map(entry)),
    maySteer(job, visitor) && form("record", record, note, submitButton("Record", "")),
  ];
}

/** @type {Record<string, { name: string, draw: (job: Job, visitor: Visitor) => Child }>} */
const TABS = {
  items: { name: "Files", draw: items },
  rounds: { name: "Rounds", draw: rounds },
  attempts: { name: "Attempts", draw: attempts },
  diff: { name: "Changes", draw: changes },
  log: { name: "Log", draw: log },
  journal: { name: "Journal", draw: journal },
};

/**
 * A single attempt is the job itself, and needs no tab.
 * @param {Job} job
 */
function tabsOf({ type, each, changes: changed, attempts: made }) {
  if (!type) return ["log", ...(changed ? ["diff"] : []), "journal"];
  return [
    each ? "items" : "rounds",
    ...(made.length > 1 ? ["attempts"] : []),
    "diff",
    "log",
    "journal",
  ];
}

/**
 * Whether an outside agent has done all of its work.
 * @param {Job} job
 */
const goesByTurns = (job) => job.agent && !job.escalated_to;

/**
 * @param {Job} job
 * @param {Visitor} visitor
 * @param {string} wanted
 */
function tabs(job, visitor, wanted) {
  const keys = tabsOf(job);
  const current = keys.includes(wanted) ? wanted : job.holds ? "diff" : keys[0];
  /** @type {Record<string, number>} */
  const counts = {
    items: job.items.length,
    rounds: job.rounds,
    attempts: job.attempts.length,
    diff: job.changes,
  };
  const links = keys.map((key) => ({
    name: key === "rounds" && goesByTurns(job) ? "Turns" : TABS[key].name,
    href: `${jobHref(job.id)}/${key}`,
    current: key === current,
    count: counts[key],
  }));
  return [
    choices("tabs", "Parts of the job", links),
    h("div.stack", { key: current }, TABS[current].draw(job, visitor)),
  ];
}

/** @param {Check} check */
function checkCard({ command, before, now, output }) {
  const tone = (/** @type {string} */ result) => (result === "passed" ? "good" : "bad");
  return h(
    "section.card",
    h(
      "header",
      h("h2", "Check", h("code.faint", command)),
      h(
        "div.row",
        before && badge(tone(before), `${before} before`),
        before && now && icon("arrow"),
        now && badge(tone(now), now === "passed" ? "passes now" : "fails now"),
        !before && !now && badge("plain", "not run"),
      ),
    ),
    output && h("pre", output),
  );
}

/** @param {Job} job */
function additions(job) {
  const rows = job.journal
    .filter(({ kind }) => kind === "amendment" || kind === "correction")
    .map(({ text, time }) =>
      h("div.item", h("div.prose.grow", text), h("span.figure", when(time))),
    );
  return rows.length > 0 && card("Added to the task", null, h("div.list", rows));
}

/** @param {Job} job */
const outcome = (job) => [
  itemsProgress(job),

  job.warnings?.map((warning) => notice("warn", warning)),
  job.swept && notice("plain", "The conversation and the log were old, and have been removed."),
  job.task.trim() !== job.title &&
    card(job.command ? "Command" : "Task", null, h(job.command ? "pre" : "pre.prose", job.task)),
  additions(job),
  !job.type && activityOf(job) && card("Now", null, h("pre", activityOf(job))),
  job.answer && !job.command && card("Answer", null, h("pre.prose", job.answer)),
  job.check && checkCard(job.check),
];

const contextFill = once((/** @type {Job} */ { messages, agent }) => {
  const last = messages.filter(({ attempt }) => attempt === messages.at(-1)?.attempt);
  const round = last.findLast((turn) => turn.round?.number)?.round;
  // An agent keeps its own conversation, of which ours is no measure.
  if (!round || (agent && !round.read)) return false;
  const used = round.read
    ? round.read + round.written
    : Math.round(
        JSON.stringify(last.map(({ content, calls }) => [content, calls])).length / BYTES_PER_TOKEN,
      );
  const limit = round.context ? ` of ${compact(round.context)}` : "";
  return [
    `${round.read ? "" : "about "}${compact(used)}${limit} tokens`,
    round.context > 0 && meter("Context", used, round.context),
  ];
});

/** @param {Job} job */
const agentFacts = ({ agent }) =>
  agent && {
    Agent: agent.name,
    "Agent's model": agent.model
      ? [h("code", agent.model), " ", badge("good", "confirmed")]
      : "not confirmed",
    "Substitute for": agent.substitute_for && h("code", agent.substitute_for),
    "Agent's tokens":
      agent.read + agent.written > 0 &&
      `${number(agent.read)} read, ${number(agent.written)} written`,
    Threads: agent.threads > 1 && number(agent.threads),
  };

/** @param {Job} job */
function aside(job) {
  const work = facts({
    Model: job.model && h("code", job.model),
    "Escalated to": job.escalated_to,
    ...agentFacts(job),
    Context: contextFill(job),
    Work:
      job.rounds > 0 &&
      `${count(job.rounds, goesByTurns(job) ? "turn" : "round")}, ${count(job.calls, "tool call")}`,
    Generated: job.tokens > 0 && `${number(job.tokens)} tokens`,
    Read: job.coverage && `${number(job.coverage.read)} of ${count(job.coverage.lines, "line")}`,
    Folded: job.coverage?.folded && count(job.coverage.folded, "repeated line"),
    Result: job.ending,
    Revert: job.revert_outcome,
    "Running time": runningTime(job),
    "Time left":
      !job.each && job.expected_seconds >= 1 && `about ${duration(job.expected_seconds)}`,
    Started: stamp(job.created),
  });
  const terms = facts({
    Type: job.type,
    Host: job.host,
    Folder: job.cwd && h("code", job.cwd),
    "May change": job.edit?.length && job.edit.map((file) => h("div", h("code", file))),
    Files: job.files?.length && job.files.map((file) => h("div", h("code", file))),
    "Each of": job.each?.map((glob) => h("div", h("code", glob))),
    "Output of": job.output_of && h("code", job.output_of),
    "Item of": job.parent && h("a.mono", { href: jobHref(job.parent) }, job.parent),
    After: job.after && h("a.mono", { href: jobHref(job.after) }, job.after),
    Session:
      job.session && h("a.mono", { href: href("sessions", { party: job.session }) }, job.session),
    Endpoint: job.endpoint,
    User: job.user !== "owner" && job.user,
  });
  return h("aside.card", work, terms);
}

/**
 * @param {Job} job
 * @param {Visitor} visitor
 */
const head = (job, visitor) =>
  h(
    "header.job-head",
    h("h1", { class: job.command && "mono" }, job.title),
    h(
      "div.toolbar",
      h("div.row", stateBadge(job), job.undone && badge("plain", icon("undo"), "undone")),
      !job.parent && actions(job, visitor),
    ),
  );

/** @type {View} */
export function jobView({ path: [, id, tab] }, visitor) {
  return [
    h("nav.crumbs", h("a", { href: href("jobs") }, "Jobs"), icon("chevron"), h("code", id)),
    loaded(queryJob(id), (job) => [
      head(job, visitor),
      h(
        "div.columns.job",
        { "data-follow": !hasEnded(job) },
        h(
          "div.stack",
          h(
            "div.stack",
            pauseUnderWay(job, visitor),
            question(job, visitor),
            failure(job, visitor),
            armedRevert(job, visitor),
            heldChange(job, visitor),
            outcome(job),
          ),
          tabs(job, visitor, tab),
        ),
        aside(job),
      ),
    ]),
  ];
}
