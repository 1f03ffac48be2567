// What all the ways to steer a job share.

import { call, outdate } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { field } from "../parts/forms.js";
import { icon } from "../parts/icons.js";

/**
 * @import { Child } from "../lib/dom.js"
 * @import { Job, Visitor } from "../lib/types.js"
 */

/**
 * @param {Job} job
 * @param {string} action
 * @param {string} [text]
 */
export const control = (job, action, text = "") =>
  call("job_control", { job_id: job.id, action, text }).finally(() => outdate(`job ${job.id}`));

/**
 * The gateway decides; this only spares the visitor a button that it would refuse.
 * @param {Job} job
 * @param {Visitor} visitor
 */
export const maySteer = (job, visitor) => visitor.logged_in || job.ordinary;

/**
 * @param {string} title
 * @param {Child} body
 * @param {Child} buttons
 */
export const decision = (title, body, buttons) =>
  h(
    "section.card.decision",
    h("header", h("h2", icon("asking"), title)),
    body,
    h("footer.row.end", buttons),
  );

/**
 * @param {string} label
 * @param {Child} hint
 * @param {boolean} required
 */
export const textField = (label, hint, required) =>
  field(label, h("textarea", { name: "text", rows: 4, required }), hint);
