// From a setting's JSON to what a person edits, and back.

import { described } from "../parts/basics.js";

/**
 * @import { SettingField } from "../lib/types.js"
 * @typedef {string | string[]} Draft the items of a list, or else one text
 */

/**
 * Whether the gateway has left out a part of a value, which then must not be saved that way.
 * @param {string} [json]
 */
export const isPartial = (json = "") => /\[hidden]|\[masked:/.test(json);

/** @param {SettingField} field */
export const isList = ({ type, command }) => type === "array" && !command;

/** @param {string} [json] */
export const textOf = (json = "") => (json.startsWith('"') ? String(JSON.parse(json)) : json);

/** @param {string} word */
const quote = (word) => (/^[^\s"']+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`);

/**
 * Splits a command line at blanks. Quotes keep words together, and nothing is expanded.
 * @param {string} line
 */
function wordsOf(line) {
  const word = /(?:"[^"]*"|'[^']*'|[^\s"'])+/g;
  if (line.replace(word, "").trim()) throw new Error("a quote is not closed; add the second one");
  return (line.match(word) ?? []).map((each) => each.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}

/**
 * @param {SettingField} field
 * @param {string} [json]
 * @returns {Draft}
 */
export function draftOf(field, json) {
  if (field.type !== "array") return textOf(json);
  const items = JSON.parse(json ?? "[]");
  return field.command ? items.map(quote).join(" ") : items;
}

/** @param {string} text */
function isJsonArray(text) {
  try {
    return Array.isArray(JSON.parse(text));
  } catch {
    return false;
  }
}

/**
 * The value as the gateway takes it; null to remove the key. Numbers and objects go as they were
 * typed, so that the gateway says what is wrong with them.
 * @param {SettingField} field
 * @param {Draft} draft
 */
export function valueOf(field, draft) {
  if (Array.isArray(draft)) {
    const items = draft.filter((item) => item.trim());
    // A comma may be part of a name, but one before a whole path begins the next item.
    const paths = (/** @type {string} */ item) => item.trim().split(/\s*,\s*(?=~?\/)/);
    return JSON.stringify(field.path ? items.flatMap(paths) : items);
  }
  const text = draft.trim();
  if (!text) return null;
  if (field.type === "prose") return JSON.stringify(draft);
  // In place of one string, an array is a choice.
  if (isJsonArray(text)) return text;
  if (field.command) return JSON.stringify(wordsOf(text));
  return field.type === "string" ? JSON.stringify(text) : text;
}

/**
 * A key's description. Its links lead to the manual, which the gateway does not serve.
 * @param {string} [doc]
 */
export const explained = (doc = "") => described(doc.replace(/\[([^\]]+)]\([^)]+\)/g, "$1"));
