// Draws the view that the address names, whenever the address or the data changes.

import { outdate, query, settleQueries } from "./lib/api.js";
import { h, onRedraw, patchChildren, redraw } from "./lib/dom.js";
import { noteFocus, rescueFocus } from "./lib/focus.js";
import { connect, live } from "./lib/live.js";
import { currentRoute, href } from "./lib/route.js";
import { empty, loaded, notice } from "./parts/basics.js";
import { forgetForms, overlays, showDialog } from "./parts/forms.js";
import { onKey } from "./parts/keys.js";
import { sidebar } from "./parts/sidebar.js";
import { jobView } from "./views/job.js";
import { jobsView } from "./views/jobs.js";
import { newJobView } from "./views/new-job.js";
import { overviewView } from "./views/overview.js";
import { countOwnersMessages, sessionsView } from "./views/sessions.js";
import { settingsView } from "./views/settings.js";
import { toolsView } from "./views/tools.js";

/**
 * @import { Tree } from "./lib/dom.js"
 * @import { View, Visitor } from "./lib/types.js"
 * @import { Place } from "./parts/sidebar.js"
 */

/** How often to fetch what changes without news, and to draw times such as "2 min ago" anew. */
const TIME_MS = 15000;

/** @type {Map<string, View>} */
const VIEWS = new Map([
  ["", overviewView],
  ["jobs", (route, visitor) => (route.path[1] ? jobView : jobsView)(route, visitor)],
  ["new", newJobView],
  ["sessions", sessionsView],
  ["tools", toolsView],
  ["settings", settingsView],
]);

const lost = () => empty("search", "No such page", h("a", { href: href("") }, "To the overview"));

/** @type {Tree[]} */
let drawn = [];

/** What the address was at the last change, less its tab and parameters. */
let page = "";

/** @type {number | undefined} where to scroll to, once a new page has its data */
let arrival = 0;

/**
 * @param {Visitor} [visitor]
 * @returns {Place[]}
 */
function places(visitor) {
  const asks = live.board.some(({ question }) => question);
  const mail = visitor?.owner ? countOwnersMessages() : 0;
  /** @type {Place[]} */
  const all = [
    { path: "", name: "Overview", symbol: "overview" },
    { path: "jobs", name: "Jobs", symbol: "jobs", count: live.board.length, urgent: asks },
    { path: "sessions", name: "Sessions", symbol: "messages", count: mail, urgent: true },
    { path: "tools", name: "Tools", symbol: "tools" },
    { path: "settings", name: "Settings", symbol: "settings" },
  ];
  return visitor?.owner === false ? all.slice(0, 3) : all;
}

const pageOf = () => currentRoute().path.slice(0, 2).join("/");

const focusContent = () =>
  /** @type {HTMLElement} */ (
    document.querySelector("main [autofocus]") ?? document.querySelector("main")
  ).focus({ preventScroll: true });

function describe() {
  const route = currentRoute();
  const [name = ""] = route.path;
  const visitor = query("visitor", ["visitor", "config"]);
  return [
    h("button.button.skip", { onclick: focusContent }, "Skip to content"),
    sidebar(places(visitor.data), name === "new" ? "jobs" : name, visitor.data),
    h(
      "main.stack",
      { key: pageOf(), tabindex: -1 },
      live.status === "offline" &&
        notice("warn", "The gateway does not answer. This page catches up when it is back."),
      loaded(visitor, (data) => (VIEWS.get(name) ?? lost)(route, data)),
    ),
    ...overlays(),
  ];
}

/** A visitor who has scrolled to the end of a running job stays at its end. */
function isFollowing() {
  const { scrollTop, scrollHeight, clientHeight } = document.documentElement;
  const atEnd = scrollTop > 0 && scrollHeight - scrollTop - clientHeight < 8;
  return atEnd && document.querySelector("[data-follow] .steps");
}

function draw() {
  const following = isFollowing();
  const trees = describe();
  const questions = live.board.filter(({ question }) => question).length;
  patchChildren(/** @type {Element} */ (document.getElementById("app")), trees, drawn);
  drawn = trees;
  showDialog();
  rescueFocus();
  const title = document.querySelector("h1")?.textContent?.slice(0, 60);
  document.title = `${questions ? `(${questions}) ` : ""}${title ? `${title} · ` : ""}Geselle`;
  if (settleQueries() && arrival !== undefined) arrive(arrival);
  else if (following) scrollTo(0, document.documentElement.scrollHeight);
}

/** @param {number} top */
function arrive(top) {
  arrival = undefined;
  scrollTo(0, top);
  if (!document.activeElement?.closest("main, dialog")) focusContent();
}

function onNavigate() {
  const turned = pageOf() !== page || currentRoute().params.before;
  page = pageOf();
  arrival = history.state?.top ?? (turned ? 0 : undefined);
  forgetForms();
  redraw();
}

onRedraw(draw);
history.scrollRestoration = "manual";
addEventListener("click", () => history.replaceState({ top: scrollY }, ""), { capture: true });
addEventListener("hashchange", onNavigate);
addEventListener("keydown", onKey);
addEventListener("focusin", noteFocus);
document.addEventListener("visibilitychange", connect);
setInterval(() => document.hidden || outdate("time"), TIME_MS);
page = pageOf();
connect();
redraw();
