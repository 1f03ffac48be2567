// The settings in force, centrally or for a project, a section at a time.

import { query } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { href, replaceRoute, withParams } from "../lib/route.js";
import {
  button,
  card,
  empty,
  loaded,
  logInHint,
  notes,
  notice,
  pageHead,
  searchBox,
} from "../parts/basics.js";
import { ask, field, select } from "../parts/forms.js";
import { change, settingRow } from "./settings-row.js";

/**
 * @import { Setting, Settings, View } from "../lib/types.js"
 * @import { Scope } from "./settings-row.js"
 */

const GENERAL = "general";

/** @param {Setting} setting */
const sectionOf = ({ key }) => (key.includes(".") ? key.slice(0, key.indexOf(".")) : GENERAL);

/** @param {Setting} setting */
const parentOf = ({ key }) => key.slice(0, key.lastIndexOf(".") + 1);

/**
 * @param {Setting[]} rows
 * @param {Scope} scope
 */
function groups(rows, scope) {
  const group = (/** @type {string} */ parent) =>
    card(
      parent.slice(0, -1) || GENERAL,
      null,
      h(
        "div.list",
        rows
          .filter((row) => parentOf(row) === parent)
          .map((row) => settingRow(row, scope, row.key.slice(parent.length))),
      ),
    );
  if (!rows.length) return empty("search", "No setting matches", "Try another word.");
  return [...new Set(rows.map(parentOf))].map(group);
}

/** @param {Scope} scope */
function add(scope) {
  const input = (/** @type {string} */ name, /** @type {string} */ placeholder) =>
    h("input.mono", { name, placeholder, required: true, spellcheck: "false" });
  const fields = () => [
    field("Key", input("key", "backends.gpu.url")),
    field("Value", input("value", "http://127.0.0.1:8080/v1"), "JSON, or plain text."),
  ];
  ask("Add a setting", fields, "Save", ({ key, value }) => change(scope, key, value));
}

/**
 * @param {Settings} settings
 * @param {Record<string, string>} params
 */
function filters({ projects = [] }, params) {
  const onchange = (/** @type {any} */ event) =>
    (location.hash = href("settings", { ...params, project: event.target.value }));
  const search = (/** @type {string} */ words) =>
    replaceRoute(href("settings", { ...params, words }));
  return h(
    "div.toolbar",
    select(
      { class: "fit", "aria-label": "Project", value: params.project ?? "", onchange },
      ["", ...projects],
      (name) => (name ? `Project ${name}` : "All projects"),
    ),
    searchBox("Search settings", params.words, search),
  );
}

/**
 * @param {Settings} settings
 * @param {Record<string, string>} params
 * @param {Scope} scope
 */
function browser({ rows }, { section = GENERAL, words, project }, scope) {
  const matches = (/** @type {Setting} */ row) =>
    words
      ? `${row.key} ${row.doc}`.toLowerCase().includes(words.toLowerCase())
      : sectionOf(row) === section;
  const link = (/** @type {string} */ name) =>
    h(
      "a",
      {
        href: href("settings", { project, section: name }),
        "aria-current": !words && name === section && "true",
      },
      name,
    );
  return h(
    "div.columns.settings",
    h("nav.sections", { "aria-label": "Sections" }, [...new Set(rows.map(sectionOf))].map(link)),
    h("div.stack", groups(rows.filter(matches), scope)),
  );
}

/** @type {View} */
export function settingsView({ params }, { logged_in: unlocked }) {
  const { project = "" } = params;
  const answer = query(withParams("settings", { project }), ["config", "time"]);
  const scope = { project, revision: answer.data?.revision, unlocked };
  return [
    pageHead("Settings", unlocked && answer.data && button("plus", "Add", () => add(scope))),
    loaded(answer, (/** @type {Settings} */ settings) => [
      settings.problem &&
        notice("bad", "A file is invalid, so the last good settings stay: ", settings.problem),
      filters(settings, params),
      h(
        "div.toolbar",
        notes(h("span.mono", settings.path), `revision ${settings.revision}`),
        !unlocked && logInHint("change locked settings"),
      ),
      browser(settings, params, scope),
    ]),
  ];
}
