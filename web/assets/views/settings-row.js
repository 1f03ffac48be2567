// One setting, and changing it.

import { outdate, request } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { withParams } from "../lib/route.js";
import { badge, described, notice } from "../parts/basics.js";
import { say, select } from "../parts/forms.js";
import { icon } from "../parts/icons.js";

/**
 * @import { Setting } from "../lib/types.js"
 * @typedef {{ project: string, revision: string, unlocked: boolean }} Scope
 */

/**
 * A change that is not saved yet. It keeps the revision on which it began, so that it cannot
 * silently replace what somebody else has saved since.
 * @typedef {{ text: string, revision: string, typed: boolean, problem?: string }} Edit
 */

/** @type {Map<string, Edit>} by project and key */
const edits = new Map();

/**
 * @param {Scope} scope
 * @param {string} key
 */
const idOf = (scope, key) => `${scope.project}/${key}`;

const OTHER = "\nother";

/**
 * A value as a person types it.
 * @param {string} [json]
 */
const typed = (json = "") => (json.startsWith('"') ? String(JSON.parse(json)) : json);

/** @param {Setting} setting */
function optionsOf({ type, value, choices, alternatives }) {
  if (type === "boolean") return ["true", "false"];
  if (choices && type === "string") return value ? choices : ["", ...choices];
  return alternatives?.length ? [...[value, ...alternatives].map(typed), OTHER] : undefined;
}

/**
 * An empty `value` removes the key from the file.
 * @param {Scope} scope
 * @param {string} key
 * @param {string} value
 */
export async function change({ project, revision }, key, value) {
  const body = { key, revision, value: value || null, project: project || null };
  const next = await request("api/settings", body);
  // One's own change is no conflict for the other rows that one is editing.
  for (const edit of edits.values()) if (edit.revision === revision) edit.revision = next;
  outdate("config");
}

/**
 * @param {Scope} scope
 * @param {string} key
 */
async function save(scope, key) {
  const edit = edits.get(idOf(scope, key));
  if (!edit) return;
  try {
    await change({ ...scope, revision: edit.revision }, key, edit.text);
    edits.delete(idOf(scope, key));
    say(`Saved ${key}`);
  } catch (error) {
    const path = withParams("api/settings", { project: scope.project });
    const now = await request(path).catch(() => undefined);
    const value = now?.rows.find((/** @type {Setting} */ row) => row.key === key)?.value;
    const conflicts = now && now.revision !== edit.revision;
    edit.problem = conflicts
      ? `The settings changed while you were editing. This one is now ${value ?? "not set"}. ` +
        "Save again to replace that."
      : /** @type {Error} */ (error).message;
    if (conflicts) edit.revision = now.revision;
  }
  redraw();
}

/**
 * @param {Setting} setting
 * @param {Scope} scope
 * @param {boolean} disabled
 */
function control(setting, scope, disabled) {
  const id = idOf(scope, setting.key);
  const edit = edits.get(id);
  const options = edit?.typed ? undefined : optionsOf(setting);
  // What is shown with a part left out must not be saved that way.
  const partial = /\[hidden]|\[masked:/.test(setting.value ?? "");
  const oninput = (/** @type {any} */ { target: { value } }) => {
    const [text, revision] = [value === OTHER ? "" : value, edit?.revision ?? scope.revision];
    edits.set(id, { text, revision, typed: !options || value === OTHER });
    redraw();
  };
  const value = edit?.text ?? (partial ? "" : typed(setting.value));
  const props = { id: setting.key, value, disabled, oninput };
  const label = (/** @type {string} */ option) =>
    option === OTHER ? "Other…" : option || "not set";
  if (options) return select(props, options, label);
  // A field of one line would drop the line ends of a prompt.
  const long = /\n|.{40}/.test(typed(setting.value));
  return h(long ? "textarea.mono" : "input.mono", {
    ...props,
    rows: long && 3,
    placeholder: edit ? "back to the inherited value" : partial ? setting.value : "not set",
    spellcheck: "false",
    autocomplete: "off",
    autocapitalize: "off",
  });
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
 * @param {Setting} setting
 * @param {Scope} scope
 * @param {string} name what to call it
 */
export function settingRow(setting, scope, name) {
  const { key, origin, doc, restart } = setting;
  const edit = edits.get(idOf(scope, key));
  const lock = lockOf(setting, scope);
  const setHere = origin === (scope.project ? "project" : "central");
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    save(scope, key);
  };
  const discard = () => edits.delete(idOf(scope, key)) && redraw();
  const reset = () => {
    edits.set(idOf(scope, key), { text: "", revision: scope.revision, typed: true });
    redraw();
  };
  const buttons = [
    h("button.button.small", { type: "button", onclick: discard }, "Discard"),
    h("button.button.small.primary", "Save"),
  ];
  return h(
    "form.item.setting",
    { key, onsubmit },
    h(
      "div.grow",
      h(
        "div.row",
        h("label.mono.strong", { for: key }, name),
        badge(origin === "default" ? "plain" : origin === "project" ? "good" : "busy", origin),
        lock && h("span.faint", { title: lock, role: "img", "aria-label": lock }, icon("lock")),
        setHere && !lock && h("button.link", { type: "button", onclick: reset }, "Reset"),
      ),
      h("p.faint", described(doc), restart && " Takes effect at the next start."),
    ),
    h(
      "div.stack.tight.value",
      control(setting, scope, Boolean(lock)),
      edit?.problem && notice("bad", edit.problem),
      edit && h("div.row.end", buttons),
    ),
  );
}
