// What a new owner does first: a model server, a folder and a client.

import { query } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { href } from "../lib/route.js";
import { card, logInHint } from "../parts/basics.js";
import { icon } from "../parts/icons.js";

/**
 * @import { Child } from "../lib/dom.js"
 * @import { Backend, Visitor } from "../lib/types.js"
 *
 * @typedef {object} Step
 * @property {string} name
 * @property {string} title
 * @property {boolean} done
 * @property {boolean} [optional]
 * @property {boolean} [locked] its setting takes a log-in
 * @property {Child} advice
 */

/** @param {Step} step */
const storageKey = ({ name }) => `skipped-${name}`;

/** @param {Step} step */
const isOpen = (step) => !step.done && !localStorage.getItem(storageKey(step));

/** @param {Step} step */
function row(step) {
  const open = isOpen(step);
  const skip = () => {
    localStorage.setItem(storageKey(step), "yes");
    redraw();
  };
  const state = step.done ? "done" : open ? "to do" : "skipped";
  return h(
    "li.item",
    { key: step.name },
    h(
      "span.state",
      { class: step.done ? "good" : "faint", role: "img", "aria-label": state },
      icon(step.done ? "done" : open ? "arrow" : "cancelled"),
    ),
    h("div.grow", h("h3", { class: !open && "faint" }, step.title), open && h("p", step.advice)),
    open && step.optional && h("button.link", { type: "button", onclick: skip }, "Skip"),
  );
}

/**
 * @param {Backend[]} backends
 * @param {Visitor} visitor
 * @param {boolean} hasClient
 * @returns {Step[]}
 */
function steps(backends, { endpoints }, hasClient) {
  const link = (/** @type {string} */ text, /** @type {string} */ section) =>
    h("a", { href: href("settings", { section }) }, text);
  return [
    {
      name: "model",
      title: "Start a model server",
      locked: true,
      done: backends.some(({ problem }) => !problem),
      advice: [
        "No model answers. Start LM Studio, llama.cpp or Ollama with a model, or ",
        link("set the server's address", "backends"),
        ".",
      ],
    },
    {
      name: "root",
      title: "Choose a folder to work in",
      locked: true,
      done: endpoints.some(({ roots }) => roots?.length),
      optional: true,
      advice: [
        link("Add a folder to the roots", "general"),
        " for jobs from this page and for clients over HTTP. A coding client brings its own.",
      ],
    },
    {
      name: "client",
      title: "Connect a client",
      done: hasClient,
      optional: true,
      advice: [
        "No client has called yet. In your project, run ",
        h("code", "geselle connect opencode --write"),
        ", or the same with claude or codex. Then ask your agent to delegate something.",
      ],
    },
  ];
}

/**
 * Nothing once all steps are done or skipped.
 * @param {Visitor} visitor
 */
export function firstSteps(visitor) {
  if (!visitor.owner) return null;
  const backends = query("backends", ["config", "spending", "error", "time"]).data;
  const start = query("start", ["job", "time"]).data;
  const all = backends && start ? steps(backends, visitor, start.has_client) : [];
  if (!all.some(isOpen)) return null;
  const done = all.filter((step) => step.done).length;
  const needsLogIn = !visitor.logged_in && all.some((step) => step.locked && isOpen(step));
  return h(
    "div.first-steps",
    card(
      "First steps",
      `${done} of ${all.length} done`,
      h("ol.list", all.map(row)),
      needsLogIn && h("footer", logInHint("set an address or a folder")),
    ),
  );
}
