// Line icons, on a grid of 24.

import { h } from "../lib/dom.js";

const RING = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z";

const PATHS = {
  overview: "M4 4h7v9H4zM4 17h7v3H4zM15 4h5v3h-5zM15 11h5v9h-5z",
  jobs: "m3.5 6.5 2 2 3.5-4M3.5 16.5l2 2 3.5-4M13 7h8M13 17h8",
  messages: "M4 5h16v11H10l-4.5 4v-4H4z",
  tools: "M9 3v5M15 3v5M6 8h12v4a6 6 0 0 1-12 0zM12 18v3",
  settings:
    "M4 7h9M17 7h3M4 17h3M11 17h9M13 7a2 2 0 1 0 4 0 2 2 0 0 0-4 0M7 17a2 2 0 1 0 4 0 2 2 0 0 0-4 0",
  plus: "M12 5v14M5 12h14",
  search: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM16 16l4.5 4.5",
  check: "m5 12.5 4.5 4.5L19 7",
  cross: "M6 6l12 12M18 6 6 18",
  pause: "M9 5v14M15 5v14",
  play: "M7 5v14l12-7z",
  retry: "M20 4v5h-5M19.5 9A8 8 0 1 0 20 13",
  undo: "M9 4 4 9l5 5M4 9h10.5a5.5 5.5 0 0 1 0 11H10",
  up: "M12 20V8M6.5 13.5 12 8l5.5 5.5M5 4h14",
  pen: "m4 20 1-4.5L16.5 4 20 7.5 8.5 19zM14 6.5l3.5 3.5",
  chevron: "m9 6 6 6-6 6",
  arrow: "M5 12h14M13 6l6 6-6 6",
  alert: "M12 4 2.5 20h19zM12 10v4M12 17v.01",
  terminal: "m5 7 5 5-5 5M13 18h6",
  chip: "M6 6h12v12H6zM10 10h4v4h-4zM9 3v3M15 3v3M9 18v3M15 18v3M3 9h3M3 15h3M18 9h3M18 15h3",
  lock: "M5 11h14v9H5zM8 11V8a4 4 0 0 1 8 0v3",
  leave: "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
  keys: "M3 6h18v12H3zM7 10h.01M12 10h.01M17 10h.01M8 14h8",
  light:
    "M12 8a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM12 2v2M12 20v2M2 12h2M20 12h2M5 5l1.4 1.4M17.6 17.6 19 19M5 19l1.4-1.4M17.6 6.4 19 5",
  dark: "M20 14.5A8.5 8.5 0 1 1 9.5 4 7 7 0 0 0 20 14.5z",
  system: "M3 5h18v12H3zM9 21h6M12 17v4",
  queued: `${RING}M12 7.5V12l3 2`,
  running: "M12 3a9 9 0 1 0 9 9",
  paused: `${RING}M10 9v6M14 9v6`,
  asking: `${RING}M9.5 9.5a2.5 2.5 0 1 1 2.5 2.5v1.5M12 16.5v.01`,
  done: `${RING}M8 12.5l2.8 2.7L16 9.5`,
  failed: `${RING}M9 9l6 6M15 9l-6 6`,
  cancelled: `${RING}M5.7 18.3 18.3 5.7`,
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export function icon(name) {
  return h(
    "svg.icon",
    { class: `icon-${name}`, viewBox: "0 0 24 24", "aria-hidden": "true" },
    h("path", { d: PATHS[name] }),
  );
}
