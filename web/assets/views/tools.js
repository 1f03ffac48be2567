// The tools, and the health of the upstreams and modules that bring them.

import { call, outdate, query, request } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { href, replaceRoute } from "../lib/route.js";
import {
  badge,
  button,
  card,
  choices,
  described,
  empty,
  loaded,
  notes,
  notice,
  pageHead,
  searchBox,
} from "../parts/basics.js";
import { say } from "../parts/forms.js";

/**
 * @import { Child } from "../lib/dom.js"
 * @import { Catalog, ModuleFile, Tool, Upstream, View } from "../lib/types.js"
 * @import { Tone } from "../parts/basics.js"
 */

const LISTED_TOOLS = 300;

/** @type {Record<string, Tone>} */
const TONES = { ready: "good", starting: "busy", failed: "bad" };

/**
 * @param {string} name
 * @param {Child} state
 * @param {Child[]} more
 */
const source = (name, state, ...more) =>
  h(
    "div.item",
    { key: name },
    h("div.grow", h("div.toolbar", h("code.strong", name), state), more),
  );

/** @param {Upstream} upstream */
const upstreamRow = (upstream) =>
  source(
    upstream.name,
    badge(TONES[upstream.state] ?? "plain", upstream.state),
    notes(
      upstream.transport,
      count(upstream.tools, "tool"),
      upstream.version,
      upstream.starts > 1 && count(upstream.starts, "start"),
      h("span.mono", upstream.target),
    ),
    upstream.problem && h("p.problem.bad", upstream.problem),
    upstream.notes?.map((note) => h("p.problem.warn", note)),
  );

/** @param {ModuleFile} file */
function moduleState({ problem, faults }) {
  if (problem) return badge("bad", "broken");
  return faults?.length ? badge("bad", "cannot run") : badge("good", "loaded");
}

/** @param {ModuleFile} file */
const faultsOf = ({ problem, faults = [] }) => (problem ? [problem, ...faults] : faults);

/** @param {ModuleFile} file */
const moduleRow = (file) =>
  source(
    file.name,
    moduleState(file),
    notes(
      file.problem && file.serves && "its last good version still serves",
      h("span.mono", file.path),
    ),
    faultsOf(file).map((fault) => h("p.problem.bad", fault)),
  );

/** @param {Catalog} catalog */
function sources({ upstreams, modules }) {
  const settings = h("a", { href: href("settings", { section: "upstreams" }) }, "the settings");
  const noUpstream = ["Add other MCP servers in ", settings, "."];
  const noModule = ["A file in ", h("code", "modules/"), " turns any program into a tool."];
  return h(
    "div.columns",
    card(
      "Upstreams",
      null,
      upstreams.length
        ? h("div.list", upstreams.map(upstreamRow))
        : empty("tools", "No upstreams", noUpstream),
    ),
    card(
      "Modules",
      null,
      modules.length
        ? h("div.list", modules.map(moduleRow))
        : empty("terminal", "No modules", noModule),
    ),
  );
}

/** @param {Tool} tool */
const toolRow = ({ name, module, doc, writes, network }) =>
  h(
    "div.item.tool",
    { key: name },
    h("div", h("code.strong", name), notes(module)),
    h("p.grow.faint", described(doc)),
    h("div.row.end", writes && badge("warn", "writes"), network && badge("busy", "network")),
  );

/**
 * @param {Catalog} catalog
 * @param {Record<string, string>} params
 */
function toolList({ tools, endpoints }, { endpoint, words = "" }) {
  const offered = new Set(endpoints.find(({ name }) => name === endpoint)?.tools);
  const wanted = words.toLowerCase().split(/\s+/);
  const matches = (/** @type {Tool} */ { name, module, doc }) =>
    (!endpoint || offered.has(name)) &&
    wanted.every((word) => `${name} ${module} ${doc}`.toLowerCase().includes(word));
  const found = tools.filter(matches);
  const rest = found.length - LISTED_TOOLS;
  if (!found.length) return empty("search", "No tool matches", "Try another word or endpoint.");
  return h(
    "div.list",
    found.slice(0, LISTED_TOOLS).map(toolRow),
    rest > 0 && h("p.item.faint", `and ${count(rest, "more tool")}; search to find them`),
  );
}

/**
 * @param {Catalog} catalog
 * @param {Record<string, string>} params
 */
function filters({ tools, endpoints }, params) {
  const items = [{ name: "", tools }, ...endpoints].map(({ name, tools: offered }) => ({
    name: name || "All",
    href: href("tools", { ...params, endpoint: name }),
    current: name === (params.endpoint ?? ""),
    count: offered?.length,
  }));
  const search = (/** @type {string} */ words) => replaceRoute(href("tools", { ...params, words }));
  return h(
    "div.toolbar.section-head",
    choices("segments", "Endpoint", items),
    searchBox("Search tools", params.words, search),
  );
}

/** A reload succeeds though a module or an upstream is faulty, so this asks how they are. */
async function reload() {
  try {
    await call("reload_modules", {});
    /** @type {Catalog} */
    const { modules, upstreams } = await request("api/tools");
    const [first, ...rest] = [
      ...modules.flatMap(faultsOf),
      ...upstreams.flatMap(({ name, problem }) => (problem ? `upstream ${name}: ${problem}` : [])),
    ];
    const more = rest.length ? ` (and ${count(rest.length, "more fault")})` : "";
    say(first ? `Not everything works: ${first}${more}` : "Reloaded", Boolean(first));
  } catch (error) {
    say(/** @type {Error} */ (error).message, true);
  }
  outdate("tools");
}

/** @type {View} */
export function toolsView({ params }) {
  return [
    pageHead("Tools", button("retry", "Reload", reload)),
    loaded(query("tools", ["tools", "config", "time"]), (/** @type {Catalog} */ catalog) => [
      h(
        "div.stack",
        catalog.remarks?.map((remark) => notice("warn", remark)),
        sources(catalog),
      ),
      filters(catalog, params),
      h("section.card", toolList(catalog, params)),
    ]),
  ];
}
