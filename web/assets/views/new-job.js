// The form that starts a job.

import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { href, jobHref, replaceRoute } from "../lib/route.js";
import { empty, notice, pageHead } from "../parts/basics.js";
import { field, form, select, submitButton } from "../parts/forms.js";

/** @import { Endpoint, View } from "../lib/types.js" */

const PLAIN = { spellcheck: "false", autocapitalize: "off" };

/** @param {string} text */
const linesOf = (text) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

/** @param {Record<string, string>} values */
async function start({ endpoint, edit, files, hold, confirm, ...rest }) {
  const args = {
    ...rest,
    edit: linesOf(edit),
    files: linesOf(files),
    apply: hold ? false : "",
    confirm: !!confirm || "",
    background: true,
  };
  location.hash = jobHref((await call("delegate_to_slave", args, endpoint)).job);
}

/**
 * @param {Endpoint} endpoint
 * @param {Endpoint[]} endpoints
 */
function placeFields({ name, slaves = [], roots = [] }, endpoints) {
  const cwd = { ...PLAIN, name: "cwd", list: "roots", value: roots.length === 1 ? roots[0] : "" };
  const onchange = (/** @type {any} */ event) =>
    replaceRoute(href("new", { endpoint: event.target.value }));
  const names = endpoints.map((other) => other.name);
  const options = roots.map((value) => h("option", { value }));
  return h(
    "div.fields",
    field("Folder", h("input.mono", cwd)),
    field("Type", select({ name: "slave_type" }, slaves)),
    field("Endpoint", select({ name: "endpoint", value: name, onchange }, names)),
    h("datalist", { id: "roots" }, options),
  );
}

/**
 * @param {Endpoint} endpoint
 * @param {Endpoint[]} endpoints
 */
const fields = (endpoint, endpoints) => [
  field(
    "Task",
    h("textarea", { name: "task", rows: 5, required: true, autofocus: true }),
    "One small, concrete step, with all that the model must know.",
  ),
  placeFields(endpoint, endpoints),
  field(
    "May change",
    h("textarea.mono", { ...PLAIN, name: "edit", rows: 2, placeholder: "src/cart.c" }),
    "Paths or globs, one a line. The model sees them, and can change nothing else.",
  ),
  field(
    "Files",
    h("textarea.mono", { ...PLAIN, name: "files", rows: 2, placeholder: "src/cart.c:10-40" }),
    "Shown to the model up front, one a line. That saves it a round of reading.",
  ),
  field(
    "Check",
    h("input.mono", { ...PLAIN, name: "check", placeholder: "make test" }),
    "A command that must pass. It runs in the sandbox, and failures go back for repair.",
  ),
  h("label.row", h("input", { type: "checkbox", name: "hold" }), "Hold the change for my review"),
  endpoint.name === "terminal" &&
    h(
      "label.row",
      h("input", { type: "checkbox", name: "confirm" }),
      "Ask me before each write and command",
    ),
];

const noRoots = () =>
  notice(
    "warn",
    "This endpoint reaches no folder. Add one to ",
    h("a", { href: href("settings", { words: "roots" }) }, "roots"),
    ", or start the gateway with ",
    h("code", "geselle serve --root DIR"),
    ".",
  );

/** @type {View} */
export function newJobView({ params }, { endpoints }) {
  const endpoint = endpoints.find(({ name }) => name === params.endpoint) ?? endpoints[0];
  const buttons = [h("a.button", { href: href("jobs") }, "Cancel"), submitButton("Start job")];
  return h(
    "div.stack.narrow",
    pageHead("New job"),
    endpoint && !endpoint.roots?.length && noRoots(),
    h(
      "section.card.padded",
      endpoint
        ? form("new job", start, fields(endpoint, endpoints), buttons)
        : empty("lock", "Your token starts no jobs", "Ask for one that includes an endpoint."),
    ),
  );
}
