// The small parts that every view is made of.

import { h } from "../lib/dom.js";
import { ago, stamp } from "../lib/format.js";
import { href } from "../lib/route.js";
import { icon } from "./icons.js";

/**
 * @import { Answer } from "../lib/api.js"
 * @import { Child } from "../lib/dom.js"
 * @import { IconName } from "./icons.js"
 * @typedef {"good" | "bad" | "warn" | "busy" | "plain"} Tone
 */

/**
 * @param {string} title
 * @param {Child[]} tools
 */
export const pageHead = (title, ...tools) =>
  h("header.page-head", h("h1", title), h("div.row", tools));

/**
 * @param {Child} title
 * @param {Child} aside
 * @param {Child[]} body
 */
export const card = (title, aside, ...body) =>
  h("section.card", h("header", h("h2", title), h("div.row.faint", aside)), body);

/**
 * @param {Tone} tone
 * @param {Child[]} text
 */
export const badge = (tone, ...text) => h("span.badge", { class: tone }, text);

/**
 * @param {Tone} tone
 * @param {Child[]} text
 */
export const notice = (tone, ...text) =>
  h("div.notice", { class: tone, role: tone === "bad" && "alert" }, icon("alert"), h("div", text));

/**
 * @param {IconName} symbol
 * @param {string} title
 * @param {Child[]} advice what to do about it
 */
export const empty = (symbol, title, ...advice) =>
  h("div.empty", icon(symbol), h("h3", title), h("p", advice));

/**
 * @param {IconName} symbol
 * @param {string} label
 * @param {((event: MouseEvent) => void) | false} onclick false disables it, and it keeps the focus
 * @param {string} [look]
 */
export const button = (symbol, label, onclick, look) =>
  h(
    "button.button",
    {
      key: label,
      type: "button",
      class: look,
      onclick: onclick || undefined,
      "aria-disabled": !onclick && "true",
    },
    icon(symbol),
    label,
  );

/** @param {number} time in Unix seconds */
export const when = (time) => h("time", { title: stamp(time) }, ago(time));

/**
 * @param {string} label
 * @param {number} value
 * @param {number} most
 */
export function meter(label, value, most) {
  const share = most ? Math.min(1, value / most) : 0;
  return h(
    "div.meter",
    {
      class: share > 0.85 && "warn",
      role: "meter",
      "aria-label": label,
      "aria-valuenow": value,
      "aria-valuemax": most,
    },
    h("div", { style: { width: `${100 * share}%` } }),
  );
}

/**
 * Names with their values; those without one are left out.
 * @param {Record<string, Child>} pairs
 */
export function facts(pairs) {
  const given = Object.entries(pairs).filter(([, value]) => value);
  return h(
    "dl.facts",
    given.map(([name, value]) => h("div", { key: name }, h("dt", name), h("dd", value))),
  );
}

/**
 * Links of which one is the current.
 * @param {"tabs" | "segments"} look
 * @param {string} label
 * @param {{ name: string, href: string, current: boolean, count?: Child }[]} items
 */
export function choices(look, label, items) {
  const link = (/** @type {(typeof items)[0]} */ item) =>
    h(
      "a",
      { href: item.href, "aria-current": item.current && "true" },
      item.name,
      !!item.count && h("span.count", item.count),
    );
  return h(`nav.${look}`, { "aria-label": label }, items.map(link));
}

/**
 * @param {string} label
 * @param {string | undefined} value
 * @param {(text: string) => void} onText
 */
export function searchBox(label, value, onText) {
  const oninput = (/** @type {any} */ event) => onText(event.target.value);
  return h(
    "label.search",
    icon("search"),
    h("input", { type: "search", placeholder: label, "aria-label": label, value, oninput }),
    h("kbd", "/"),
  );
}

/**
 * A part's content once its data has come; until then a placeholder, or why it will not come.
 * @template T
 * @param {Answer<T>} answer
 * @param {(data: T) => Child} draw
 */
export function loaded({ data, error }, draw) {
  if (data) return draw(data);
  return error ? notice("bad", error.message) : h("div.loading", { "aria-busy": "true" });
}

/**
 * Links to the first page of a list, and to the one that begins before `next`.
 * @param {string} path
 * @param {Record<string, string>} params
 * @param {string} [next]
 */
export function pager(path, params, next) {
  const link = (/** @type {string} */ name, /** @type {string} */ before) =>
    h("a.button", { href: href(path, { ...params, before }) }, name);
  return h("div.row.end", params.before && link("Newest", ""), next && link("Older", next));
}

/**
 * Short remarks in a line; those that are absent leave no gap.
 * @param {Child[]} items
 */
export const notes = (...items) =>
  h(
    "div.notes",
    items.filter(Boolean).map((item) => h("span", item)),
  );

/** @param {string} what the visitor cannot do yet */
export const logInHint = (what) =>
  h("p.faint", `Log in to ${what}: run `, h("code", "geselle token login"), " and open its link.");

/**
 * A description, with what stands between backticks set as code.
 * @param {string} [text]
 */
export const described = (text = "") =>
  text.split(/`([^`\n]+)`/).map((part, i) => (i % 2 ? h("code", part) : part));
