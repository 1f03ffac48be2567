// The form that starts a job.

import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { LABELS } from "../lib/refusal.js";
import { href, jobHref, replaceRoute } from "../lib/route.js";
import { empty, notice, pageHead } from "../parts/basics.js";
import { field, form, say, select, submitButton } from "../parts/forms.js";

/** @import { Endpoint, View } from "../lib/types.js" */

const PLAIN = { spellcheck: "false", autocapitalize: "off" };

/** @param {string} text */
const linesOf = (text) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

/** What is typed outlasts a visit to another page, until the job is started or the form cancelled. */
const DRAFT = "new job";

/** @returns {Record<string, string>} */
const loadDraft = () => JSON.parse(sessionStorage.getItem(DRAFT) ?? "{}");

/** @param {any} event */
function keepDraft({ target: { name, type, value, checked } }) {
  const typed = type === "checkbox" && !checked ? "" : value;
  sessionStorage.setItem(DRAFT, JSON.stringify({ ...loadDraft(), [name]: typed }));
}

const dropDraft = () => sessionStorage.removeItem(DRAFT);

/** @param {string} name */
const kept = (name) => ({ name, value: loadDraft()[name] ?? "" });

/**
 * @param {string} name
 * @param {string} label
 */
const option = (name, label) =>
  h("label.row", h("input", { type: "checkbox", name, checked: !!loadDraft()[name] }), label);

/** @param {Record<string, string>} values */
async function start({ endpoint, cwd, check, edit, files, hold, confirm, ...rest }) {
  const args = {
    ...rest,
    cwd: cwd.trim(),
    check: check.trim(),
    edit: linesOf(edit),
    files: linesOf(files),
    apply: hold ? false : "",
    confirm: !!confirm || "",
    background: true,
  };
  const { job, repeat } = await call("delegate_to_slave", args, endpoint);
  dropDraft();
  if (repeat) say("The same task is under way already, so no second job was started. This is it.");
  location.hash = jobHref(job);
}

/**
 * @param {Endpoint} endpoint
 * @param {Endpoint[]} endpoints
 */
function placeFields({ name, slaves = [], roots = [] }, endpoints) {
  const draft = loadDraft();
  const cwd = {
    ...PLAIN,
    name: "cwd",
    list: "roots",
    value: draft.cwd ?? (roots.length === 1 ? roots[0] : ""),
  };
  const type = slaves.includes(draft.slave_type) ? draft.slave_type : slaves[0];
  const onchange = (/** @type {any} */ event) =>
    replaceRoute(href("new", { endpoint: event.target.value }));
  const names = endpoints.map((other) => other.name);
  const options = roots.map((value) => h("option", { value }));
  return h(
    "div.fields",
    field("Folder", h("input.mono", cwd)),
    field("Type", select({ name: "slave_type", value: type }, slaves)),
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
    h("textarea", { ...kept("task"), rows: 5, required: true, autofocus: true }),
    "One small, concrete step, with all that the model must know.",
  ),
  placeFields(endpoint, endpoints),
  field(
    LABELS.edit,
    h("textarea.mono", { ...PLAIN, ...kept("edit"), rows: 2, placeholder: "src/cart.c" }),
    "Paths or globs, one a line. The model sees them, and can change nothing else.",
  ),
  field(
    LABELS.files,
    h("textarea.mono", { ...PLAIN, ...kept("files"), rows: 2, placeholder: "src/cart.c:10-40" }),
    "Shown to the model up front, one a line. That saves it a round of reading.",
  ),
  field(
    "Check",
    h("input.mono", { ...PLAIN, ...kept("check"), placeholder: "make test" }),
    "A command that must pass. It runs in the sandbox, and failures go back for repair.",
  ),
  option("hold", "Hold the change for my review"),
  endpoint.name === "terminal" && option("confirm", "Ask me before each write and command"),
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
  const wanted = params.endpoint ?? loadDraft().endpoint;
  const endpoint = endpoints.find(({ name }) => name === wanted) ?? endpoints[0];
  const buttons = [
    h("a.button", { href: href("jobs"), onclick: dropDraft }, "Cancel"),
    submitButton("Start job"),
  ];
  return h(
    "div.stack.narrow",
    pageHead("New job"),
    endpoint && !endpoint.roots?.length && noRoots(),
    h(
      "section.card.padded",
      { oninput: keepDraft },
      endpoint
        ? form("new job", start, fields(endpoint, endpoints), buttons)
        : empty("lock", "Your token starts no jobs", "Ask for one that includes an endpoint."),
    ),
  );
}
