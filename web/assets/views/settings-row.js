// One setting, and changing it.

import { h, redraw } from "../lib/dom.js";
import { badge, notice } from "../parts/basics.js";
import { ask, field, say } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { control } from "./settings-control.js";
import { focusSoon, storeSecret, write } from "./settings-store.js";
import { explained, isList, isPartial, textOf, valueOf } from "./settings-values.js";

/**
 * @import { Setting, Settings } from "../lib/types.js"
 * @import { Scope } from "./settings-store.js"
 * @import { Draft } from "./settings-values.js"
 */

/**
 * A change that is not saved yet.
 * @typedef {object} Edit
 * @property {Draft} [draft] absent: back to the inherited value
 * @property {string} [base] the value on which it began, so that it cannot silently replace what
 *   somebody else has saved since
 * @property {boolean} [typed]
 * @property {string} [problem]
 */

/** @type {Map<string, Edit>} by project and key */
const edits = new Map();

/**
 * @param {Scope} scope
 * @param {string} key
 */
const idOf = (scope, key) => `${scope.project}/${key}`;

/**
 * @param {Settings} settings
 * @param {string} key
 */
const rowOf = ({ rows }, key) => rows.find((row) => row.key === key);

/**
 * Drops what was typed into the rows of an entry or a project that has been removed.
 * @param {string} project
 * @param {string} prefix of their keys
 */
export function forgetEdits(project, prefix) {
  for (const id of edits.keys()) if (id.startsWith(`${project}/${prefix}`)) edits.delete(id);
}

/**
 * @param {Edit} edit
 * @param {Setting} [row] as it is now
 */
function checkBase(edit, row) {
  if (!row) throw new Error("This entry has been removed. Add it again first.");
  if (row.value === edit.base) return;
  edit.base = row.value;
  throw new Error(
    `This setting changed while you were editing, and is now ${row.value ?? "not set"}. ` +
      "Save again to replace that.",
  );
}

/**
 * @param {Setting} setting
 * @param {Scope} scope
 */
async function save(setting, scope) {
  const { key } = setting;
  const edit = edits.get(idOf(scope, key));
  if (!edit) return;
  const { draft } = edit;
  edit.problem = undefined;
  try {
    const value = draft === undefined ? null : valueOf(setting, draft);
    const result = await write(scope, (now) => {
      checkBase(edit, rowOf(now, key));
      return { key, value };
    });
    edit.base = rowOf(result, key)?.value;
    // What was typed meanwhile stays, as the next change.
    if (edit.draft === draft && edits.get(idOf(scope, key)) === edit)
      edits.delete(idOf(scope, key));
    say(`Saved ${key}`);
  } catch (error) {
    edit.problem = /** @type {Error} */ (error).message;
  }
  focusSoon(key, true);
}

/**
 * @param {Setting} setting
 * @param {Scope} scope
 */
function lockOf({ tunable, central }, { project, unlocked }) {
  if (project && central) return "No project can set this";
  return !tunable && !unlocked && "Log in to change this";
}

/**
 * @param {Scope} scope
 * @param {string} name
 * @param {boolean} replace
 */
function secretButton(scope, name, replace) {
  const verb = replace ? "Replace" : "Store";
  const props = { name: "value", type: "password", required: true, autocomplete: "off" };
  const hint = replace && "The old value is lost.";
  const fields = () => field("Value", h("input", props), hint);
  const onclick = () =>
    ask(`${verb} the secret ${name}`, fields, verb, async ({ value }) => {
      await storeSecret(scope, name, value, replace);
      say(`Stored ${name}`);
    });
  return scope.unlocked && h("button.link", { type: "button", onclick }, `${verb} its value`);
}

/**
 * The folders and secrets that the value names, and that are not there.
 * @param {Setting} setting
 * @param {Scope} scope
 */
function remarks({ absent, secret, type, value }, scope) {
  const warn = (/** @type {string} */ name) =>
    secret
      ? notice("warn", `The secret ${name} is not stored. `, secretButton(scope, name, false))
      : notice("warn", h("code", name), " is not there. Create it, or correct the path.");
  if (absent) return absent.map(warn);
  const isStored = secret && type === "string" && value && !isPartial(value);
  return isStored && h("div.row", secretButton(scope, textOf(value), true));
}

/**
 * @param {Setting} setting
 * @param {Scope} scope
 * @param {string} name what to call it
 */
export function settingRow(setting, scope, name) {
  const { key, origin, doc, restart } = setting;
  const id = idOf(scope, key);
  const edit = edits.get(id);
  const lock = lockOf(setting, scope);
  const setHere = origin === (scope.project ? "project" : "central");
  /** @type {(draft?: Draft, typed?: boolean) => void} */
  const change = (draft, typed) => {
    edits.set(id, Object.assign(edits.get(id) ?? { base: setting.value }, { draft, typed }));
    redraw();
  };
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    save(setting, scope);
  };
  const discard = () => {
    edits.delete(id);
    focusSoon(key);
  };
  const resets = edit && edit.draft === undefined;
  const reset = () => change(undefined, true);
  const blank = isList(setting) ? [] : "";
  const draft = resets ? blank : edit?.draft;
  return h(
    "form.item.setting",
    { key, "data-key": key, onsubmit },
    h(
      "div.grow",
      h(
        "div.row",
        h("label.mono.strong", { for: blank === "" && key }, name),
        badge(origin === "default" ? "plain" : origin === "project" ? "good" : "busy", origin),
        lock && h("span.faint", { title: lock, role: "img", "aria-label": lock }, icon("lock")),
        setHere && !lock && h("button.link", { type: "button", onclick: reset }, "Reset"),
      ),
      h("p.faint", explained(doc), restart && " Takes effect at the next start."),
    ),
    h(
      "div.stack.tight.value",
      control(setting, { draft, typed: edit?.typed, disabled: Boolean(lock), change }),
      resets && blank !== "" && h("p.faint", "Saving goes back to the inherited list."),
      h("div.stack.tight", { key: "remarks" }, remarks(setting, scope)),
      edit?.problem && notice("bad", edit.problem),
      edit &&
        h(
          "div.row.end",
          h("button.button.small", { type: "button", onclick: discard }, "Discard"),
          h("button.button.small.primary", "Save"),
        ),
    ),
  );
}
