// The overview's figures: who spent which tokens, and how the tools fare.

import { query } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { compact, duration, number } from "../lib/format.js";
import { href } from "../lib/route.js";
import { card, choices, empty, loaded } from "../parts/basics.js";
import { columnChart, legend, shareBar, sum } from "../parts/chart.js";

/**
 * @import { Series } from "../parts/chart.js"
 * @import { Point, Spending, ToolUsage, Usage } from "../lib/types.js"
 */

const LISTED_TOOLS = 6;
const HOUR_SECONDS = 3600;

/** @type {Record<string, string>} by their days */
const SPANS = { 1: "24 hours", 7: "7 days", 30: "30 days" };

const HOURS = new Intl.DateTimeFormat([], { hour: "2-digit", minute: "2-digit" });
const DAYS = new Intl.DateTimeFormat([], { month: "short", day: "numeric" });

const TOKENS = [
  { name: "Local", colour: "local" },
  { name: "Masters", colour: "master" },
];
const CALLS = [
  { name: "Succeeded", colour: "neutral" },
  { name: "Failed", colour: "faulty" },
];
const LOCAL = [
  { name: "Written", colour: "local" },
  { name: "Read", colour: "local paler" },
  { name: "From the cache", colour: "local palest" },
];
const MASTER = [
  { name: "Briefs", colour: "master" },
  { name: "Receipts", colour: "master paler" },
  { name: "Waits", colour: "master palest" },
];

/** @param {Spending} spent */
const localOf = (spent) => [spent.written, spent.read - spent.cached, spent.cached];

/** @param {Spending} spent */
const masterOf = (spent) => [spent.briefs, spent.receipts, spent.waits];

/**
 * @param {string} title
 * @param {Usage} usage
 * @param {Series[]} series
 * @param {(point: Point) => number[]} valuesOf
 */
function chart(title, usage, series, valuesOf) {
  const [first, second] = usage.series;
  const clock = second.time - first.time === HOUR_SECONDS ? HOURS : DAYS;
  const columns = usage.series.map((point) => ({
    label: clock.format(point.time * 1000),
    values: valuesOf(point),
  }));
  return card(title, legend(series), columnChart(series, columns));
}

/** @param {Usage} usage */
function ledger({ all, lost, done, failed, cancelled }) {
  const whole = Math.max(sum(localOf(all)), sum(masterOf(all)));
  /** @type {(name: string, series: Series[], partsOf: typeof localOf) => any} */
  const side = (name, series, partsOf) =>
    h(
      "div.stack.tight",
      h(
        "div.toolbar",
        h("span", h("b.big", compact(sum(partsOf(all)))), name),
        h("span.faint", `${compact(sum(partsOf(lost)))} on jobs that did not end well`),
      ),
      shareBar(series, partsOf(all), whole),
    );
  return card(
    "Token ledger",
    `${number(done)} done · ${number(failed)} failed · ${number(cancelled)} cancelled`,
    h(
      "div.stack.padded.ledger",
      side("by local models", LOCAL, localOf),
      side("by masters, estimated", MASTER, masterOf),
    ),
  );
}

/** @param {ToolUsage[]} tools */
function toolTable(tools) {
  const titles = ["Tool", "Calls", "Errors", "Median", "p95"].map((title) => h("th", title));
  const row = (/** @type {ToolUsage} */ { name, calls, errors, median, p95 }) =>
    h(
      "tr",
      h(
        "td",
        h(
          "code",
          name.split(/(?<=_)/).map((part) => [part, h("wbr")]),
        ),
      ),
      h("td", number(calls)),
      h("td", { class: errors ? "bad" : "faint" }, number(errors)),
      h("td", duration(median)),
      h("td", duration(p95)),
    );
  return h("table", h("thead", h("tr", titles)), h("tbody", tools.slice(0, LISTED_TOOLS).map(row)));
}

/** @param {Usage} usage */
function figures(usage) {
  const advice = ["Connect a client with ", h("code", "geselle connect"), ", or start a job."];
  if (!usage.tools.length) return h("div.card", empty("overview", "No calls in this time", advice));
  return h(
    "div.columns",
    chart("Tokens", usage, TOKENS, (point) => [point.local, point.master]),
    chart("Calls", usage, CALLS, (point) => [point.calls - point.errors, point.errors]),
    ledger(usage),
    h("section.card.scrolls.tool-figures", toolTable(usage.tools)),
  );
}

/**
 * When each column begins, in Unix seconds: the last 24 hours, or days of the viewer's calendar.
 * @param {number} days
 */
function listStarts(days) {
  const now = new Date();
  const hour = Math.floor(+now / 1000) - 60 * now.getMinutes() - now.getSeconds();
  const midnight = (/** @type {number} */ ago) =>
    +new Date(now.getFullYear(), now.getMonth(), now.getDate() - ago) / 1000;
  if (days === 1) return Array.from({ length: 24 }, (_, i) => hour - (23 - i) * HOUR_SECONDS);
  return Array.from({ length: days }, (_, i) => midnight(days - 1 - i));
}

/** @param {string} asked the days of one of the spans */
export function usageSection(asked = "") {
  const days = Object.hasOwn(SPANS, asked) ? asked : "1";
  const spans = Object.entries(SPANS).map(([span, name]) => ({
    name,
    href: href("", { days: span }),
    current: span === days,
  }));
  return [
    h("div.toolbar.section-head", h("h2", "Usage"), choices("segments", "Time span", spans)),
    loaded(
      query(`usage?starts=${listStarts(Number(days))}`, ["spending", "time"], "usage"),
      figures,
    ),
  ];
}
