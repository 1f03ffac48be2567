// The navigation, with the connection, the visitor and the theme.

import { request } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { live } from "../lib/live.js";
import { href } from "../lib/route.js";
import { icon } from "./icons.js";
import { showShortcuts } from "./keys.js";

/**
 * @import { Visitor } from "../lib/types.js"
 * @import { IconName } from "./icons.js"
 * @typedef {{ path: string, name: string, symbol: IconName, count?: number, urgent?: boolean }} Place
 */

/** @type {("system" | "light" | "dark")[]} */
const THEMES = ["system", "light", "dark"];
const STATUS = { connecting: "Connecting", live: "Live", offline: "Offline" };

let theme = THEMES.find((name) => name === localStorage.getItem("theme")) ?? "system";
document.documentElement.dataset.theme = theme;

function nextTheme() {
  theme = THEMES[(THEMES.indexOf(theme) + 1) % THEMES.length];
  document.documentElement.dataset.theme = theme;
  localStorage.setItem("theme", theme);
  redraw();
}

function logOut() {
  sessionStorage.clear();
  request("logout", {}).finally(() => location.reload());
}

/**
 * @param {IconName} symbol
 * @param {string} label
 * @param {() => void} onclick
 */
const iconButton = (symbol, label, onclick) =>
  h(
    "button.quiet",
    { class: `for-${symbol}`, title: label, "aria-label": label, onclick },
    icon(symbol),
  );

/** @param {Visitor} visitor */
const account = ({ user, logged_in }) =>
  logged_in
    ? iconButton("leave", `Log out ${user}`, logOut)
    : h("a.quiet", { href: "login", title: "Log in", "aria-label": "Log in" }, icon("lock"));

/**
 * @param {Place[]} places
 * @param {string} current
 * @param {Visitor} [visitor]
 */
export function sidebar(places, current, visitor) {
  const link = (/** @type {Place} */ { path, name, symbol, count, urgent }) =>
    h(
      "a",
      { key: path, href: href(path), "aria-current": path === current && "page" },
      icon(symbol),
      h("span.grow", name),
      !!count && h("span.count", { class: urgent && "urgent" }, count),
    );
  return h(
    "header.sidebar",
    h(
      "a.brand",
      { href: href("") },
      h("img", { src: "assets/icon.svg", alt: "" }),
      "Geselle",
      h("small", visitor?.version),
    ),
    h("nav", { "aria-label": "Main" }, places.map(link)),
    h(
      "div.foot",
      h("span.status.grow", { class: live.status, role: "status" }, STATUS[live.status]),
      iconButton("keys", "Keyboard shortcuts", showShortcuts),
      iconButton(theme, `Theme: ${theme}`, nextTheme),
      visitor && account(visitor),
    ),
  );
}
