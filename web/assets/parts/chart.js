// Charts of plain boxes, which the style sheet colours and fits to any width.

import { h } from "../lib/dom.js";
import { compact, number } from "../lib/format.js";

/**
 * @typedef {{ name: string, colour: string }} Series
 * @typedef {{ label: string, values: number[] }} Column
 */

/**
 * A round number no less than `value`, whose half is a whole number too.
 * @param {number} value
 */
function ceiling(value) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(value, 2)));
  return unit * ([2, 4, 6, 8, 10].find((factor) => factor * unit >= value) ?? 10);
}

/** @param {number[]} values */
export const sum = (values) => values.reduce((total, value) => total + value, 0);

/**
 * @param {Series[]} series
 * @param {number[]} [values]
 */
export const legend = (series, values) =>
  h(
    "div.legend",
    series.map(({ name, colour }, i) =>
      h("span", h("i", { class: colour }), name, values && h("b", number(values[i]))),
    ),
  );

/**
 * Stacked columns over time.
 * @param {Series[]} series
 * @param {Column[]} columns
 */
export function columnChart(series, columns) {
  const top = ceiling(Math.max(0, ...columns.map(({ values }) => sum(values))));
  const totals = series.map(
    ({ name }, i) => `${name} ${number(sum(columns.map(({ values }) => values[i])))}`,
  );
  const bar = (/** @type {number} */ value, /** @type {number} */ i) =>
    value > 0 && h("i", { class: series[i].colour, style: { height: `${(100 * value) / top}%` } });
  const column = (/** @type {Column} */ { label, values }, /** @type {number} */ i) =>
    h(
      "div.column",
      { class: 2 * i >= columns.length && "late" },
      values.map(bar),
      h("div.tip", h("b", label), legend(series, values)),
    );
  const ticks = [0, columns.length >> 1, columns.length - 1].map((i) => columns[i]?.label);
  const labels = (/** @type {string[]} */ texts) => texts.map((text) => h("span", text));
  return h(
    "div.chart",
    { role: "img", "aria-label": totals.join(", ") },
    h("div.scale", labels([top, top / 2, 0].map(compact))),
    h("div.plot", columns.map(column)),
    h("div.ticks", labels(ticks)),
  );
}

/**
 * One bar of several parts, with their figures beneath it.
 * @param {Series[]} series
 * @param {number[]} values
 * @param {number} whole what fills the width
 */
export function shareBar(series, values, whole) {
  const part = (/** @type {number} */ value, /** @type {number} */ i) =>
    value > 0 && h("i", { class: series[i].colour, style: { width: `${(100 * value) / whole}%` } });
  return [h("div.shares", values.map(part)), legend(series, values)];
}
