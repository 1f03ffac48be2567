// The settings in force, centrally or for a project, a section at a time.

import { h } from "../lib/dom.js";
import { href, replaceRoute } from "../lib/route.js";
import {
  card,
  empty,
  loaded,
  logInHint,
  notes,
  notice,
  pageHead,
  searchBox,
} from "../parts/basics.js";
import { select } from "../parts/forms.js";
import { entries } from "./settings-entries.js";
import { projects } from "./settings-projects.js";
import { settingRow } from "./settings-row.js";
import { querySettings } from "./settings-store.js";
import { FIRST_SECTIONS, GENERAL, PROJECTS, titleOf } from "./settings-words.js";

/**
 * @import { Setting, Settings, View } from "../lib/types.js"
 * @import { Scope } from "./settings-store.js"
 */

const FOLDERS = ["root", "roots", "read_roots"];

/** @param {Setting} setting */
const sectionOf = ({ key }) => (key.includes(".") ? key.split(".")[0] : GENERAL);

/** @param {Setting} setting */
const parentOf = ({ key }) => key.slice(0, key.lastIndexOf(".") + 1);

/** @param {Setting} setting */
const groupOf = (setting) =>
  FOLDERS.includes(setting.key) ? "Folders" : parentOf(setting).slice(0, -1) || "Gateway";

/**
 * @param {Setting[]} rows
 * @param {Scope} scope
 */
function groups(rows, scope) {
  const draw = (/** @type {Setting} */ row) =>
    settingRow(row, scope, row.key.slice(parentOf(row).length));
  const group = (/** @type {string} */ name) =>
    card(name, null, h("div.list", rows.filter((row) => groupOf(row) === name).map(draw)));
  const folders = rows.filter(({ key }) => FOLDERS.includes(key));
  return [...new Set([...folders, ...rows].map(groupOf))].map(group);
}

/**
 * The rows that have every word, in any order.
 * @param {Scope} scope
 * @param {string} words
 */
function found(scope, words) {
  const wanted = words.toLowerCase().split(/\s+/);
  const rows = scope.settings.rows.filter((row) => {
    const text = `${titleOf(sectionOf(row))} ${row.key} ${row.doc}`.toLowerCase();
    return wanted.every((word) => text.includes(word));
  });
  return rows.length
    ? groups(rows, scope)
    : empty("search", "No setting matches", "Try another word.");
}

/**
 * @param {Scope} scope
 * @param {string} name
 */
function section(scope, name) {
  if (name === PROJECTS) return projects(scope);
  const kinds = scope.settings.kinds.filter(({ key }) => key.split(".")[0] === name);
  const rows = scope.settings.rows.filter(
    (row) => sectionOf(row) === name && !kinds.some(({ key }) => row.key.startsWith(`${key}.`)),
  );
  return [groups(rows, scope), kinds.map((kind) => entries(scope, kind))];
}

/**
 * @param {Settings} settings
 * @param {string} project
 * @param {string} [current]
 */
function sections({ rows, kinds }, project, current) {
  const all = [PROJECTS, ...rows.map(sectionOf), ...kinds.map(({ key }) => key.split(".")[0])];
  const first = Object.keys(FIRST_SECTIONS).filter((name) => all.includes(name));
  const rest = [...new Set(all)].filter((name) => !first.includes(name)).sort();
  const link = (/** @type {string} */ name) =>
    h(
      "a",
      {
        href: href("settings", { project: name === PROJECTS ? "" : project, section: name }),
        "aria-current": name === current && "true",
      },
      titleOf(name),
    );
  return h("nav.sections", { "aria-label": "Sections" }, first.map(link), h("hr"), rest.map(link));
}

/**
 * @param {Settings} settings
 * @param {Record<string, string>} params
 */
function filters(settings, params) {
  const kept = params.section === PROJECTS ? {} : params;
  const onchange = (/** @type {any} */ event) =>
    (location.hash = href("settings", { ...kept, project: event.target.value }));
  const search = (/** @type {string} */ words) =>
    replaceRoute(href("settings", { ...params, words }));
  return h(
    "div.toolbar",
    select(
      { class: "fit", "aria-label": "Project", value: params.project ?? "", onchange },
      ["", ...settings.projects.map(({ name }) => name)],
      (name) => (name ? `Project ${name}` : "All projects"),
    ),
    searchBox("Search settings", params.words, search),
  );
}

/** @type {View} */
export function settingsView({ params }, { logged_in: unlocked }) {
  const { project = "", section: name = GENERAL } = params;
  const words = params.words?.trim();
  const answer = querySettings(project);
  const draw = (/** @type {Settings} */ settings) => {
    const scope = { project, unlocked, settings, reread: answer.reread };
    return [
      settings.problem &&
        notice("bad", "A file is invalid, so the last good settings stay: ", settings.problem),
      filters(settings, params),
      h(
        "div.toolbar",
        notes(h("span.mono", settings.path)),
        !unlocked && logInHint("add entries and change locked settings"),
      ),
      h(
        "div.columns.settings",
        sections(settings, project, words ? undefined : name),
        h("div.stack", words ? found(scope, words) : section(scope, name)),
      ),
    ];
  };
  return [pageHead("Settings"), loaded(answer, draw)];
}
