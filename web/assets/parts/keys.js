// Keyboard shortcuts. Everything is also within reach of Tab.

import { h } from "../lib/dom.js";
import { href } from "../lib/route.js";
import { closeDialog, openDialog } from "./forms.js";

/** @param {string} path */
const visit = (path) => () => (location.hash = href(path));

/** @param {number} step */
function moveAmongRows(step) {
  const rows = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("a.item, summary")]);
  const place = rows.findIndex((row) => row === document.activeElement);
  rows[Math.max(0, place + step)]?.focus();
}

function focusSearch() {
  /** @type {HTMLElement | null} */ (document.querySelector("input[type=search]"))?.focus();
}

/** @type {Record<string, [string, () => void]>} */
const SHORTCUTS = {
  "g o": ["Overview", visit("")],
  "g j": ["Jobs", visit("jobs")],
  "g m": ["Sessions and messages", visit("sessions")],
  "g t": ["Tools", visit("tools")],
  "g s": ["Settings", visit("settings")],
  n: ["New job", visit("new")],
  "/": ["Search", focusSearch],
  j: ["Next row", () => moveAmongRows(1)],
  k: ["Previous row", () => moveAmongRows(-1)],
  "?": ["This list", showShortcuts],
};

export function showShortcuts() {
  const row = (/** @type {string} */ keys, /** @type {string} */ name) =>
    h(
      "div.toolbar",
      name,
      h(
        "span.row",
        keys.split(" ").map((key) => h("kbd", key)),
      ),
    );
  openDialog("Keyboard shortcuts", () =>
    h(
      "div.stack.tight",
      Object.entries(SHORTCUTS).map(([keys, [name]]) => row(keys, name)),
      row("Ctrl Enter", "Send a form"),
      h("div.row.end", h("button.button", { onclick: closeDialog }, "Close")),
    ),
  );
}

let previous = "";

/** @param {KeyboardEvent} event */
export function onKey(event) {
  const typing = /** @type {Element} */ (event.target).closest("input, textarea, select, dialog");
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const shortcut = SHORTCUTS[`${previous} ${event.key}`] ?? SHORTCUTS[event.key];
  previous = event.key;
  if (!shortcut) return;
  event.preventDefault();
  shortcut[1]();
}
