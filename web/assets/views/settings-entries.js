// The entries of one kind, such as the model servers: adding, testing and removing them.

import { request } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { empty } from "../parts/basics.js";
import { ask, say } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { addButton, ownersButton } from "./settings-add.js";
import { forgetEdits, settingRow } from "./settings-row.js";
import { focusSoon, write } from "./settings-store.js";
import { explained } from "./settings-values.js";
import { mainFields, wordsFor } from "./settings-words.js";

/**
 * @import { Finding, Kind, KindEntry, Setting } from "../lib/types.js"
 * @import { Scope } from "./settings-store.js"
 */

/** By a finding's `health`. */
const HEALTHS = /** @type {const} */ ([
  ["good", "done"],
  ["warn", "alert"],
  ["bad", "failed"],
]);

/**
 * The last test of each entry, with the revision that it was made on.
 * @type {Map<string, { revision?: string, findings?: Finding[] }>}
 */
const tests = new Map();

/**
 * @param {Scope} scope
 * @param {Kind} kind
 * @param {string} name
 */
const idOf = (scope, kind, name) => `${scope.project}/${kind.key}.${name}`;

/**
 * @param {Scope} scope
 * @param {Kind} kind
 * @param {string} name
 */
async function test(scope, kind, name) {
  const trial = {};
  tests.set(idOf(scope, kind, name), trial);
  redraw();
  try {
    const { revision } = await scope.reread();
    const body = { kind: kind.key, name, project: scope.project || null };
    Object.assign(trial, { revision, findings: await request("api/settings/test", body) });
  } catch (error) {
    tests.delete(idOf(scope, kind, name));
    say(/** @type {Error} */ (error).message, true);
  }
  redraw();
}

/**
 * @param {Scope} scope
 * @param {string} id
 */
function outcome(scope, id) {
  const trial = tests.get(id);
  const line = (/** @type {Finding} */ { health, line: text }) =>
    h("div.finding", { class: HEALTHS[health][0] }, icon(HEALTHS[health][1]), h("span", text));
  if (trial && !trial.findings)
    return h("div.finding.busy", icon("running"), h("span", "Testing…"));
  return trial?.revision === scope.settings.revision && trial.findings?.map(line);
}

/**
 * @param {Scope} scope
 * @param {Kind} kind
 * @param {KindEntry} entry
 */
function remove(scope, kind, { name, inherited }) {
  const key = `${kind.key}.${name}`;
  const where = scope.project ? ` from the project ${scope.project}` : "";
  const consequence = () => h("p", `This removes it${where}, with all its settings.`);
  ask(`Remove the ${wordsFor(kind).one} ${name}?`, consequence, "Remove", async () => {
    // Only a written null takes away what a lower layer has.
    await write(scope, () => ({ key, value: inherited ? "null" : null }));
    forgetEdits(scope.project, `${key}.`);
    say(`Removed ${name}`);
    setTimeout(focusSoon, 0, kind.key);
  });
}

/**
 * @param {Setting[]} rows
 * @param {(row: Setting) => import("../lib/dom.js").Child} draw
 */
function more(rows, draw) {
  const set = rows.filter(({ origin }) => origin !== "default").length;
  const summary = `${count(rows.length, "more setting")}${set ? `, ${set} set` : ""}`;
  return h("details.more", h("summary", icon("chevron"), summary), h("div.list", rows.map(draw)));
}

/**
 * @param {Scope} scope
 * @param {Kind} kind
 * @param {KindEntry} entry
 */
function entryCard(scope, kind, entry) {
  const { name } = entry;
  const prefix = `${kind.key}.${name}.`;
  const nameOf = (/** @type {Setting} */ row) => row.key.slice(prefix.length);
  // The name of another entry may begin with this one's and a dot.
  const isOwn = (/** @type {Setting} */ row) =>
    row.key.startsWith(prefix) && kind.fields.some((own) => own.name === nameOf(row).split(".")[0]);
  const main = mainFields(kind).map((own) => own.name);
  const rows = scope.settings.rows.filter(isOwn);
  const others = rows.filter((row) => !main.includes(nameOf(row)));
  const draw = (/** @type {Setting} */ row) => settingRow(row, scope, nameOf(row));
  return h(
    "section.card",
    { key: prefix, id: prefix, tabindex: -1, "aria-label": `${wordsFor(kind).one} ${name}` },
    h(
      "header",
      h("h2.mono", name),
      h(
        "div.row",
        kind.testable &&
          ownersButton(scope, "play", "Test", () => test(scope, kind, name), "small"),
        !(scope.project && kind.central) &&
          ownersButton(scope, "cross", "Remove", () => remove(scope, kind, entry), "small danger"),
      ),
    ),
    h(
      "div.list",
      h("div.findings", { "aria-live": "polite" }, outcome(scope, idOf(scope, kind, name))),
      rows.filter((row) => !others.includes(row)).map(draw),
      others.length > 0 && more(others, draw),
    ),
  );
}

/**
 * @param {Scope} scope
 * @param {Kind} kind
 */
export function entries(scope, kind) {
  const { one, about } = wordsFor(kind);
  const fixed = scope.project && kind.central;
  const added = (/** @type {string} */ name) => {
    if (kind.testable) test(scope, kind, name);
    // After the dialog, which hands the focus back as it closes.
    setTimeout(focusSoon, 0, `${kind.key}.${name}.`);
  };
  return h(
    "div.stack",
    { key: kind.key },
    h(
      "div.toolbar.about",
      { id: kind.key, tabindex: -1 },
      h("p.faint.grow", explained(about), fixed && " These are the same for all projects."),
      !fixed && addButton(scope, kind, added),
    ),
    kind.entries.map((entry) => entryCard(scope, kind, entry)),
    !kind.entries.length && h("section.card", empty("settings", `No ${one} yet`)),
  );
}
