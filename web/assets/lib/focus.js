// Keeps the keyboard's place when a redraw takes away what had the focus, such as a button that has
// done its work. The focus goes to what was around it, and never to another button, which a key
// that is still held down would press.

/** @type {HTMLElement[]} what last had the focus in the page's content, and all around that */
let trail = [];

/** @param {FocusEvent} event */
export function noteFocus(event) {
  const path = event.composedPath().filter((node) => node instanceof HTMLElement);
  if (!path[0]?.closest("dialog")) trail = path.filter((node) => node.closest("main"));
}

/** @param {HTMLElement} node */
const isShown = (node) => node.isConnected && node.checkVisibility();

/** After drawing. */
export function rescueFocus() {
  if (!trail.length || isShown(trail[0]) || document.querySelector("dialog[open]")) return;
  const around = trail.find(isShown);
  trail = [];
  if (around && !around.hasAttribute("tabindex")) {
    around.tabIndex = -1;
    around.addEventListener("blur", () => around.removeAttribute("tabindex"), { once: true });
  }
  around?.focus({ preventScroll: true });
}
