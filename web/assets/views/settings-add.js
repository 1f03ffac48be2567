// The dialog that adds an entry of any kind.

import { h } from "../lib/dom.js";
import { button, logInHint } from "../parts/basics.js";
import { ask, closeDialog, field, openDialog, say, select } from "../parts/forms.js";
import { storeSecret, write } from "./settings-store.js";
import { explained, isList, valueOf } from "./settings-values.js";
import { mainFields, wordsFor } from "./settings-words.js";

/**
 * @import { Kind, SettingField, Settings } from "../lib/types.js"
 * @import { Scope } from "./settings-store.js"
 */

/**
 * A button that, for a visitor who has not logged in, says how to do that.
 * @param {Scope} scope
 * @param {import("../parts/icons.js").IconName} symbol
 * @param {string} label
 * @param {() => void} action
 * @param {string} [look]
 */
export function ownersButton({ unlocked }, symbol, label, action, look) {
  const close = () => h("div.row.end", h("button.button", { onclick: closeDialog }, "Close"));
  const explain = () => openDialog(label, () => h("div.stack", logInHint("do this"), close()));
  return button(symbol, label, unlocked ? action : explain, look);
}

/**
 * @param {string} name
 * @param {string | undefined} placeholder
 * @param {boolean} required
 */
export const textInput = (name, placeholder, required) =>
  h("input.mono", { name, placeholder, required, spellcheck: "false", autocapitalize: "off" });

/**
 * @param {Kind} kind
 * @param {SettingField} asked
 */
function question(kind, asked) {
  const { name, required, type, secret, choices, doc } = asked;
  const [label, example, hint = doc] = wordsFor(kind).asks[name] ?? [name];
  const input = () => {
    if (type === "boolean") return select({ name }, ["", "true"], (yes) => (yes ? "yes" : "no"));
    if (choices) return select({ name }, choices);
    if (!secret) return textInput(name, example, required);
    return h("input", { name, required, type: "password", autocomplete: "new-password" });
  };
  return field(label, input(), explained(hint));
}

/**
 * A name under which no secret is stored yet, such as BLOG_PASSWORD.
 * @param {Settings} settings
 * @param {string} entry
 * @param {string} key
 */
function nameSecret({ secrets = [] }, entry, key) {
  const words = `${entry}_${key.replace(/_secret$/, "")}`;
  const stem = words.toUpperCase().replace(/\W/g, "_").replace(/^\d/, "_$&");
  let name = stem;
  for (let i = 2; secrets.includes(name); i++) name = `${stem}_${i}`;
  return name;
}

/**
 * @param {SettingField} asked
 * @param {string} text
 */
function jsonOf(asked, text) {
  const value = valueOf(asked, isList(asked) ? text.trim().split(/\s*,\s*/) : text);
  try {
    return JSON.parse(value ?? "null");
  } catch {
    return value; // The gateway says what the field takes.
  }
}

/**
 * @param {Scope} scope
 * @param {Kind} kind
 * @param {string} name
 * @param {Record<string, string>} answers
 */
async function add(scope, kind, name, answers) {
  const given = mainFields(kind).filter((asked) => answers[asked.name].trim());
  /** @type {Record<string, any>} */
  const entry = {};
  if (!name || name.includes("."))
    throw new Error("the name is blank or has a dot; choose another");
  await write(scope, (now) => {
    const { entries = [] } = now.kinds.find(({ key }) => key === kind.key) ?? {};
    if (entries.some((other) => other.name === name))
      throw new Error(`there is a ${wordsFor(kind).one} '${name}' already; choose another name`);
    for (const asked of given) {
      const text = answers[asked.name];
      entry[asked.name] = asked.secret ? nameSecret(now, name, asked.name) : jsonOf(asked, text);
    }
    return { key: `${kind.key}.${name}`, value: JSON.stringify(entry) };
  });
  say(`Added ${name}`);
  // After the entry, so that a refusal leaves no secret behind. Its row offers a second try.
  for (const { name: key } of given.filter(({ secret }) => secret)) {
    await storeSecret(scope, entry[key], answers[key], false).catch((error) =>
      say(`Added ${name}, but ${error.message}`, true),
    );
  }
}

/**
 * @param {Scope} scope
 * @param {Kind} kind
 * @param {(name: string) => void} then
 */
export function addButton(scope, kind, then) {
  const { one, example } = wordsFor(kind);
  const fields = () => [
    field("Name", textInput("entry.name", example, true)),
    mainFields(kind).map((asked) => question(kind, asked)),
  ];
  const submit = async (/** @type {Record<string, string>} */ answers) => {
    const name = answers["entry.name"].trim();
    await add(scope, kind, name, answers);
    then(name);
  };
  const open = () => ask(`Add ${one}`, fields, "Add", submit);
  return ownersButton(scope, "plus", `Add ${one}`, open, "primary");
}
