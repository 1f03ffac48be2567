// The projects: making one, and removing one.

import { h } from "../lib/dom.js";
import { href } from "../lib/route.js";
import { empty, notice } from "../parts/basics.js";
import { ask, field, say } from "../parts/forms.js";
import { ownersButton, textInput } from "./settings-add.js";
import { forgetEdits } from "./settings-row.js";
import { focusSoon, write } from "./settings-store.js";
import { PROJECTS } from "./settings-words.js";

/**
 * @import { Project } from "../lib/types.js"
 * @import { Scope } from "./settings-store.js"
 */

/** @param {Scope} scope */
function create(scope) {
  const fields = () => [
    field("Name", textInput("name", "diary", true)),
    field(
      "Folder",
      textInput("folder", "~/src/diary", true),
      "Work in this folder gets the project's settings.",
    ),
  ];
  ask("New project", fields, "Create", async ({ name, folder }) => {
    const [project, root] = [name.trim(), folder.trim()];
    // Any other path would start at the configuration's folder, which nobody means here.
    if (!/^[/~]/.test(root))
      throw new Error("the folder is not a whole path; begin it with / or ~/");
    await write(scope, (now) => {
      if (now.projects.some((other) => other.name === project))
        throw new Error(`there is a project '${project}' already; choose another name`);
      return { project, key: "root", value: JSON.stringify([root]) };
    });
    say(`Created ${project}`);
    location.hash = href("settings", { project });
  });
}

/**
 * @param {Scope} scope
 * @param {string} project
 */
function remove(scope, project) {
  const consequence = () =>
    h(
      "p",
      "This deletes the project's settings. Its folder stays, and work in it gets the central ",
      "settings from then on, also where the project was ",
      h("code", "local_only"),
      ".",
    );
  ask(`Remove the project ${project}?`, consequence, "Remove", async () => {
    await write(scope, () => ({ project }), "settings/remove-project");
    forgetEdits(project, "");
    say(`Removed ${project}`);
    setTimeout(focusSoon, 0, PROJECTS);
  });
}

/** @param {Scope} scope the central one */
export function projects(scope) {
  const all = scope.settings.projects;
  const row = (/** @type {Project} */ { name, folders = [], absent = [] }) =>
    h(
      "div.item",
      { key: name },
      h(
        "div.grow.stack.tight",
        h("a.mono.strong", { href: href("settings", { project: name }) }, name),
        folders.map((folder) => h("code.faint", folder)),
        absent.map((folder) => notice("warn", h("code", folder), " is not there.")),
      ),
      ownersButton(scope, "cross", "Remove", () => remove(scope, name), "small danger"),
    );
  return [
    h(
      "div.toolbar.about",
      { id: PROJECTS, tabindex: -1 },
      h("p.faint.grow", "A project is a folder with settings of its own, such as another model."),
      ownersButton(scope, "plus", "New project", () => create(scope), "primary"),
    ),
    h(
      "section.card",
      all.length ? h("div.list", all.map(row)) : empty("settings", "No project yet"),
    ),
  ];
}
