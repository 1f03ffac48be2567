// The first page: models, the queue, errors and usage.

import { query } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { bytes, compact, count, words } from "../lib/format.js";
import { live } from "../lib/live.js";
import { href, jobHref } from "../lib/route.js";
import {
  badge,
  card,
  empty,
  facts,
  loaded,
  meter,
  notes,
  pageHead,
  when,
} from "../parts/basics.js";
import { icon } from "../parts/icons.js";
import { hasEnded, jobList, newJobButton } from "../parts/jobs.js";
import { firstSteps } from "./overview-start.js";
import { usageSection } from "./overview-usage.js";

/** @import { Backend, Fault, JobPage, JobSummary, Share, View } from "../lib/types.js" */

const RECENT_JOBS = 4;

/** @param {Backend} backend */
function slots({ name, slots: total }) {
  const used = live.board.filter((standing) => standing.backend === name).length;
  return [`${used} of ${total} in use`, meter("Slots", used, total)];
}

/** @param {Backend} backend */
function backendCard(backend) {
  const { name, server, model, problem } = backend;
  const rate = (/** @type {number} */ value) =>
    value ? `${value.toFixed(value < 100 ? 1 : 0)} tokens/s` : h("span.faint", "not measured");
  const state = backend.loaded ? badge("good", "loaded") : badge("warn", "not loaded");
  return h(
    "section.card.backend",
    { key: name },
    h(
      "div.row.grow",
      h("span.emblem", icon("chip")),
      h(
        "div.grow",
        h("div.row", h("h2.mono", model ?? name), problem ? badge("bad", "unavailable") : state),
        problem ? h("p.faint", problem) : notes(name, server !== "other" && server),
      ),
    ),
    !problem &&
      facts({
        Writes: rate(backend.generation_rate),
        Reads: rate(backend.prompt_rate),
        Context: backend.context > 0 && `${compact(backend.context)} tokens`,
        Slots: slots(backend),
      }),
  );
}

/** @param {JobSummary[]} jobs */
function queue(jobs) {
  if (jobs.length) return jobList(jobs);
  return empty("queued", "Nothing is running", "Start a job, or let your agent delegate one.");
}

/** @param {JobPage} page */
function recent(page) {
  const ended = page.jobs.filter(hasEnded).slice(0, RECENT_JOBS);
  if (ended.length) return jobList(ended);
  return empty("jobs", "No job has ended yet", "Results show here, each with its diff.");
}

/** @param {Fault[]} faults */
function errors(faults) {
  const row = (/** @type {Fault} */ { time, count: times, source, job, kind, text }) =>
    h(
      job ? "a.item" : "div.item",
      { href: (job && jobHref(job)) || undefined },
      h("span.state.bad", icon("alert")),
      h(
        "div.grow",
        h("div.prose", text || words(kind)),
        notes(source, job, times > 1 && `${times} times`),
      ),
      h("span.figure", when(time)),
    );
  if (faults.length) return h("div.list", faults.map(row));
  return empty("check", "No errors", "Failed calls, failed jobs and outages show here.");
}

/** @param {Share[]} shares the total, then its parts */
function storage([total, ...parts]) {
  const figure = (/** @type {Share} */ { used, limit }) =>
    limit ? `${bytes(used)} of ${bytes(limit)}` : bytes(used);
  const row = (/** @type {Share} */ share) =>
    h("div.toolbar", h("span", share.name), h("span.faint", figure(share)));
  return h(
    "div.stack.tight.padded",
    h("span", h("b.big", bytes(total.used)), `of ${bytes(total.limit)}`),
    meter("Storage", total.used, total.limit),
    parts.map(row),
  );
}

/** @type {View} */
export function overviewView({ params }, visitor) {
  const { owner } = visitor;
  const open = live.board.length;
  const link = (/** @type {string} */ text, /** @type {string} */ state) =>
    h("a", { href: href("jobs", { state }) }, text);
  const backends = owner && query("backends", ["config", "spending", "error", "time"]);
  return [
    pageHead("Overview", newJobButton()),
    firstSteps(visitor),
    backends && loaded(backends, (all) => all.map(backendCard)),
    h(
      "div.columns",
      card(
        "Queue",
        open > 0 && link(count(open, "open job"), "open"),
        loaded(query("queue", ["job"]), queue),
      ),
      card("Recent jobs", link("All jobs", ""), loaded(query("jobs", ["job"]), recent)),
    ),
    usageSection(params.days),
    h(
      "div.columns",
      card("Recent errors", null, loaded(query("errors", ["error", "spending", "time"]), errors)),
      owner && card("Storage", null, loaded(query("storage", ["config"]), storage)),
    ),
  ];
}
