// The control in which a setting is edited: a list, a drop-down or a field.

import { h } from "../lib/dom.js";
import { select } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { focusSoon } from "./settings-store.js";
import { draftOf, isList, isPartial, textOf } from "./settings-values.js";

/**
 * @import { Setting } from "../lib/types.js"
 * @import { Draft } from "./settings-values.js"
 *
 * @typedef {object} Editing
 * @property {Draft} [draft] absent while the value in force is shown
 * @property {boolean} [typed] in a field, though the setting has options
 * @property {boolean} disabled
 * @property {(draft: Draft, typed?: boolean) => void} change
 */

const OTHER = "\nother";
const VERBATIM = { spellcheck: "false", autocomplete: "off", autocapitalize: "off" };

/** @param {Setting} setting */
function optionsOf({ type, value, choices, alternatives = [] }) {
  if (type === "boolean") return ["true", "false"];
  if (choices && type === "string") return value ? choices : ["", ...choices];
  return alternatives.length ? [...[value, ...alternatives].map(textOf), OTHER] : undefined;
}

/**
 * @param {Setting} setting
 * @param {string[]} items
 * @param {Editing} editing
 */
function list({ key, name, path }, items, { disabled, change }) {
  const idOf = (/** @type {number} */ place) => `${key}/${place}`;
  /** @type {(place: number, removed: number, added: string[]) => void} */
  const splice = (place, removed, added) => {
    change([...items.slice(0, place), ...added, ...items.slice(place + removed)]);
    focusSoon(added.length ? idOf(place + added.length - 1) : key);
  };
  const item = (/** @type {string} */ value, /** @type {number} */ place) => {
    const oninput = (/** @type {any} */ { target }) =>
      change(items.map((old, i) => (i === place ? target.value : old)));
    // A field of one line would run the lines together.
    const onpaste = (/** @type {any} */ event) => {
      const lines = event.clipboardData
        .getData("text")
        .trim()
        .split(/[\r\n]+/);
      if (lines.length < 2) return;
      event.preventDefault();
      splice(value ? place + 1 : place, value ? 0 : 1, lines);
    };
    const label = `${name} ${place + 1}`;
    const props = { id: idOf(place), "aria-label": label, value, disabled, oninput, onpaste };
    const onclick = () => splice(place, 1, []);
    return h(
      "div.list-item",
      h("input.mono", { ...props, ...VERBATIM, placeholder: path && "~/src/app" }),
      !disabled &&
        h(
          "button.button",
          { type: "button", "aria-label": `Remove ${value || label}`, onclick },
          icon("cross"),
        ),
    );
  };
  const onclick = () => splice(items.length, 0, [""]);
  return h(
    "div.stack.tight",
    items.map(item),
    h(
      "div.row",
      { key: "add" },
      !items.length && h("span.faint.grow", "none"),
      !disabled &&
        h(
          "button.button.small",
          { id: key, type: "button", "aria-label": `Add to ${name}`, onclick },
          icon("plus"),
          path ? "Add a folder" : "Add",
        ),
    ),
  );
}

/**
 * @param {Setting} setting
 * @param {Editing} editing
 */
export function control(setting, editing) {
  const { draft, typed, disabled, change } = editing;
  const inForce = draftOf(setting, setting.value);
  if (isList(setting)) return list(setting, /** @type {string[]} */ (draft ?? inForce), editing);
  const options = typed ? undefined : optionsOf(setting);
  const oninput = (/** @type {any} */ { target: { value } }) => {
    change(value === OTHER ? "" : value, !options || value === OTHER);
    if (value === OTHER) focusSoon(setting.key);
  };
  const props = { id: setting.key, value: draft ?? inForce, disabled, oninput };
  const label = (/** @type {string} */ option) =>
    option === OTHER ? "Other…" : option || "not set";
  if (options) return select(props, options, label);
  const rows = { prose: 5, object: 2 }[setting.type];
  const unset = setting.secret ? "a secret's name, not its value" : "not set";
  const placeholder = draft === "" ? "back to the inherited value" : unset;
  return [
    h(rows ? "textarea.mono" : "input.mono", { ...props, ...VERBATIM, rows, placeholder }),
    !disabled &&
      isPartial(setting.value) &&
      h("p.faint", "A part in brackets is hidden. To save a change, type that part again."),
  ];
}
