// Forms, the dialog and the toast: whatever acts says how it went, and a failure loses no input.

import { h, redraw } from "../lib/dom.js";
import { notice } from "./basics.js";

/**
 * @import { Child, Props } from "../lib/dom.js"
 * @typedef {(values: Record<string, string>) => Promise<unknown>} Submit
 */

const TOAST_MS = 5000;

/** @type {{ text: string, failed: boolean } | undefined} */
let toast;
let toastTimer = 0;

/** @type {Map<string, string>} by form, why it was last refused */
const problems = new Map();

/** @type {Set<string>} the forms that wait for their answer */
const busy = new Set();

/** @type {{ title: string, body: () => Child } | undefined} */
let dialog;

/** @param {unknown} error */
const messageOf = (error) => /** @type {Error} */ (error).message;

/**
 * @param {string} text
 * @param {boolean} [failed]
 */
export function say(text, failed = false) {
  toast = { text, failed };
  clearTimeout(toastTimer);
  toastTimer = setTimeout(
    () => {
      toast = undefined;
      redraw();
    },
    failed ? 3 * TOAST_MS : TOAST_MS,
  );
  redraw();
}

/**
 * @template T
 * @param {Promise<T>} action
 * @param {string | ((result: T) => string)} success
 */
export function report(action, success) {
  action.then(
    (result) => say(typeof success === "string" ? success : success(result)),
    (error) => say(messageOf(error), true),
  );
}

/**
 * @param {string} name
 * @param {HTMLFormElement} node
 * @param {Submit} submit
 */
async function send(name, node, submit) {
  if (busy.has(name)) return;
  busy.add(name);
  problems.delete(name);
  redraw();
  try {
    const sent = [...node.querySelectorAll("textarea")].map((area) => ({ area, text: area.value }));
    await submit(/** @type {any} */ (Object.fromEntries(new FormData(node))));
    // What was typed meanwhile stays.
    for (const { area, text } of sent)
      if (area.value.startsWith(text)) area.value = area.value.slice(text.length);
  } catch (error) {
    problems.set(name, messageOf(error));
  }
  busy.delete(name);
  redraw();
}

/**
 * @param {string} name unique on the page
 * @param {Submit} submit
 * @param {Child} fields
 * @param {Child} buttons
 */
export function form(name, submit, fields, buttons) {
  const onsubmit = (/** @type {any} */ event) => {
    event.preventDefault();
    const node = event.currentTarget;
    // To the browser, blanks fill a required field.
    for (const area of node.querySelectorAll("textarea[required]"))
      if (!area.value.trim()) area.value = "";
    if (node.reportValidity()) send(name, node, submit);
  };
  const onkeydown = (/** @type {any} */ event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey))
      event.currentTarget.requestSubmit();
  };
  return h(
    "form.form",
    { key: name, onsubmit, onkeydown, "aria-busy": busy.has(name) && "true" },
    fields,
    problems.has(name) && notice("bad", problems.get(name)),
    h("div.row.end", buttons),
  );
}

/**
 * @param {string} label
 * @param {Child} control
 * @param {Child} [hint]
 */
export const field = (label, control, hint) =>
  h("label.field", h("span", label), control, hint && h("small", hint));

/**
 * @param {Props} props
 * @param {string[]} values
 * @param {(value: string) => string} [label]
 */
export const select = (props, values, label = (value) => value) =>
  h(
    "select",
    props,
    values.map((value) => h("option", { key: value, value }, label(value))),
  );

/**
 * @param {string} label
 * @param {string} [look]
 */
export const submitButton = (label, look = "primary") => h("button.button", { class: look }, label);

export function closeDialog() {
  dialog = undefined;
  problems.delete("dialog");
  document.querySelector("dialog")?.close();
  redraw();
}

/**
 * @param {string} title
 * @param {() => Child} body
 */
export function openDialog(title, body) {
  dialog = { title, body };
  redraw();
}

/**
 * A dialog with a form, which stays open until `submit` succeeds.
 * @param {string} title
 * @param {() => Child} fields
 * @param {string} verb
 * @param {Submit} submit
 */
export function ask(title, fields, verb, submit) {
  openDialog(title, () =>
    form("dialog", (values) => submit(values).then(closeDialog), fields(), [
      h("button.button", { type: "button", onclick: closeDialog }, "Close"),
      submitButton(verb),
    ]),
  );
}

/** On leaving a page. */
export function forgetForms() {
  problems.clear();
  closeDialog();
}

export function overlays() {
  const onclose = (/** @type {any} */ event) => event.target.open || closeDialog();
  return [
    h(
      "dialog",
      { "aria-labelledby": "dialog-title", onclose },
      dialog && h("div", h("h2", { id: "dialog-title" }, dialog.title), dialog.body()),
    ),
    h(
      "div.toasts",
      { role: "status" },
      toast && h("div.toast", { class: toast.failed && "bad" }, toast.text),
    ),
  ];
}

/** After drawing. */
export function showDialog() {
  const node = document.querySelector("dialog");
  if (dialog && node && !node.open) node.showModal();
}
