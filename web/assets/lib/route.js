// Addresses. All that a link should bring back is in the fragment: "#/jobs/ID/diff?name=value".

import { redraw } from "./dom.js";

/** @typedef {{ path: string[], params: Record<string, string> }} Route */

/** @returns {Route} */
export function currentRoute() {
  const [path, search] = location.hash.replace(/^#\/?/, "").split("?");
  return {
    path: path.split("/").filter(Boolean),
    params: Object.fromEntries(new URLSearchParams(search)),
  };
}

/**
 * `path` with those of `params` that have a value.
 * @param {string} path
 * @param {Record<string, string | number | undefined>} params
 */
export function withParams(path, params) {
  const given = Object.entries(params).filter(([, value]) => value);
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return given.length ? `${path}?${search}` : path;
}

/**
 * @param {string} path
 * @param {Record<string, string | number | undefined>} [params]
 */
export function href(path, params = {}) {
  return withParams(`#/${path}`, params);
}

/** @param {string} id */
export function jobHref(id) {
  return href(`jobs/${encodeURIComponent(id)}`);
}

/**
 * Changes the address without a step in the history, as typing into a search box should.
 * @param {string} address
 */
export function replaceRoute(address) {
  history.replaceState(history.state, "", address);
  redraw();
}
