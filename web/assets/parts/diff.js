// Unified diffs, in colour and with line numbers.

import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";

/** More would make the page slow. */
const MAX_LINES = 2000;

/** @typedef {{ kind: string, text: string, old?: number, new?: number, mark?: number[] }} Line */

/** @param {string} diff */
function parse(diff) {
  /** @type {Line[]} */
  const lines = [];
  let [old, fresh] = [0, 0];
  for (const line of diff.replace(/\n$/, "").split("\n")) {
    const hunk = line.match(/^@@ -(\d+),\d+ \+(\d+),\d+ @@/);
    const text = line.slice(1);
    if (hunk) [old, fresh] = [Number(hunk[1]), Number(hunk[2])];
    if (!lines.length && /^(---|\+\+\+) /.test(line)) continue;
    if (line[0] === "+") lines.push({ kind: "added", text, new: fresh++ });
    else if (line[0] === "-") lines.push({ kind: "removed", text, old: old++ });
    else if (line[0] === " ") lines.push({ kind: "same", text, old: old++, new: fresh++ });
    else if (line) lines.push({ kind: "hunk", text: line });
  }
  return lines;
}

/**
 * How many items two sequences share at their start, and then at their end.
 * @param {ArrayLike<string>} a
 * @param {ArrayLike<string>} b
 */
function sharedEnds(a, b) {
  const most = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  while (head < most && a[head] === b[head]) head++;
  while (head + tail < most && a[a.length - 1 - tail] === b[b.length - 1 - tail]) tail++;
  return [head, tail];
}

/** @param {string} text */
const splitWords = (text) => text.match(/\w+|[^]/gu) ?? [];

/**
 * Where one line replaces one other, marks the words that differ.
 * @param {Line[]} lines
 */
function markWords(lines) {
  lines.forEach((line, i) => {
    const next = lines[i + 1];
    if (line.kind !== "removed" || next?.kind !== "added") return;
    if (lines[i - 1]?.kind === "removed" || lines[i + 2]?.kind === "added") return;
    line.mark = next.mark = sharedEnds(splitWords(line.text), splitWords(next.text));
  });
}

/** @param {Line} line */
function lineText({ text, mark }) {
  if (!mark) return text;
  const words = splitWords(text);
  const [from, to] = [mark[0], words.length - mark[1]];
  const part = (/** @type {number[]} */ ...range) => words.slice(...range).join("");
  return [part(0, from), h("mark", part(from, to)), part(to)];
}

/**
 * @param {Line[]} lines
 * @param {boolean} numbered
 */
function draw(lines, numbered) {
  const shown = lines.slice(0, MAX_LINES);
  const rest = lines.length - shown.length;
  if (rest) shown.push({ kind: "hunk", text: `and ${count(rest, "more line")}` });
  markWords(shown);
  const row = (/** @type {Line} */ line) =>
    h(
      "div",
      { class: line.kind },
      numbered && [h("span.place", line.old), h("span.place", line.new)],
      h("code", lineText(line)),
    );
  return h("div.diff", { style: { "--lines": shown.length } }, shown.map(row));
}

/** @param {string} diff of one file */
export const unifiedDiff = (diff) => draw(parse(diff), true);

/**
 * What a call wants to put in place of what.
 * @param {string} before
 * @param {string} after
 */
export function replacement(before, after) {
  const [a, b] = [before, after].map((text) => (text ? text.replace(/\n$/, "").split("\n") : []));
  const [head, tail] = sharedEnds(a, b);
  const as = (/** @type {string} */ kind, /** @type {string[]} */ texts) =>
    texts.map((text) => ({ kind, text }));
  return draw(
    [
      ...as("same", a.slice(0, head)),
      ...as("removed", a.slice(head, a.length - tail)),
      ...as("added", b.slice(head, b.length - tail)),
      ...as("same", b.slice(b.length - tail)),
    ],
    false,
  );
}
