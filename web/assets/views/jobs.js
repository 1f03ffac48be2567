// All jobs, a page at a time.

import { query } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { href, replaceRoute, withParams } from "../lib/route.js";
import { choices, empty, loaded, pageHead, pager, searchBox } from "../parts/basics.js";
import { jobList, newJobButton } from "../parts/jobs.js";

/** @import { JobPage, View } from "../lib/types.js" */

const FILTERS = { "": "All", open: "Open", done: "Done", failed: "Failed", cancelled: "Cancelled" };

/**
 * @param {Record<string, string>} params
 * @param {Record<string, number>} counts
 */
function filters(params, counts) {
  const all = Object.values(counts).reduce((sum, value) => sum + value, 0);
  const items = Object.entries(FILTERS).map(([state, name]) => {
    const total = state ? counts[state] : all;
    return {
      name,
      href: href("jobs", { ...params, state, before: "" }),
      current: state === (params.state ?? ""),
      // The counts are of all jobs, and would mislead beside a search.
      count: total > 0 && !params.words && !params.session && number(total),
    };
  });
  return choices("segments", "State", items);
}

/**
 * @param {Record<string, string>} params
 * @param {JobPage} page
 */
function results(params, page) {
  if (page.jobs.length) return jobList(page.jobs);
  if (Object.keys(page.counts).length)
    return empty("search", "No job matches", h("a", { href: href("jobs") }, "Show all jobs"));
  return empty(
    "jobs",
    "No jobs yet",
    "Start one with New job, run ",
    h("code", 'geselle run "TASK"'),
    " in a project, or let your agent delegate.",
  );
}

/** @type {View} */
export function jobsView({ params }) {
  const page = query(withParams("jobs", params), ["job"], "jobs");
  const search = (/** @type {string} */ words) =>
    replaceRoute(href("jobs", { ...params, words, before: "" }));
  return [
    pageHead(params.session ? `Jobs of ${params.session}` : "Jobs", newJobButton()),
    h(
      "div.toolbar",
      filters(params, page.data?.counts ?? {}),
      searchBox("Search tasks and ids", params.words, search),
    ),
    h(
      "section.card",
      loaded(page, (data) => results(params, data)),
    ),
    pager("jobs", params, page.data?.next),
  ];
}
