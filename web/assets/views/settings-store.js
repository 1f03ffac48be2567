// Reading the settings and writing to them, for every part of their page.

import { outdate, query, request } from "../lib/api.js";
import { redraw } from "../lib/dom.js";
import { withParams } from "../lib/route.js";

/**
 * @import { Settings } from "../lib/types.js"
 *
 * @typedef {object} Scope
 * @property {string} project "" for the central file
 * @property {boolean} unlocked
 * @property {Settings} settings as they were at the last drawing
 * @property {() => Promise<Settings>} reread fetches them, also for the page
 */

/**
 * @param {string} project
 * @returns {import("../lib/api.js").Answer<Settings> & Pick<Scope, "reread">}
 */
export function querySettings(project) {
  const path = withParams("settings", { project });
  // A file that cannot be read is no news on "config", since what is in force stays.
  const answer = query(path, ["config", "error", "time"]);
  const reread = async () => {
    answer.data = await request(`api/${path}`);
    redraw();
    return answer.data;
  };
  return { data: answer.data, error: answer.error, reread };
}

/** @type {Promise<unknown>} */
let last = Promise.resolve();

/**
 * Writes on top of the files as they are now, after any write that is under way. `decide` gets
 * the settings in them and returns the request, or throws if the change no longer fits. The
 * gateway refuses it if the files change in between.
 * @param {Scope} scope
 * @param {(now: Settings) => object} decide
 * @param {string} [route]
 * @returns {Promise<Settings>} what results
 */
export function write(scope, decide, route = "settings") {
  const run = async () => {
    const now = await scope.reread();
    const basis = { project: scope.project || null, revision: now.revision };
    await request(`api/${route}`, { ...basis, ...decide(now) });
    outdate("config");
    return scope.reread();
  };
  const result = last.then(run);
  last = result.catch(() => {});
  return result;
}

/**
 * @param {Scope} scope
 * @param {string} name
 * @param {string} value
 * @param {boolean} replace
 */
export async function storeSecret(scope, name, value, replace) {
  await request("api/settings/secret", { name, value: value.trim(), replace });
  await scope.reread();
}

/**
 * Gives an element the focus, once the page has been drawn again.
 * @param {string} id
 * @param {boolean} [ifLost] only if no other control has it by then
 */
export function focusSoon(id, ifLost = false) {
  redraw();
  setTimeout(() => {
    const node = document.getElementById(id);
    // A focus that was lost is on something around the element.
    if (!ifLost || document.activeElement?.contains(node)) node?.focus();
  });
}
