/* The tools that work under one configuration. Immutable, reference-counted and thread-safe. */
#pragma once

#include "toolbox/addon.h"
#include "toolbox/params.h"

/*
 * The built-in tools alone. `modules` ends with NULL and outlives the toolbox. Fails if `config`
 * names a tool that is none of them, and that no module file or upstream could bring.
 */
Toolbox *toolbox_new(const Config *config, const Module *const *modules, GError **error);

/* The same built-in tools under `config`, and the addons that `source` has now. */
Toolbox *toolbox_extend(const Toolbox *toolbox, const Config *config, const AddonSource *source);

/*
 * For a job: the same under its configuration, with the addons of this moment. If its slave type
 * lists an upstream that has not told its tools yet, it waits a while for that.
 */
Toolbox *toolbox_rebuild(const Toolbox *toolbox, const Config *config, const SlaveConfig *slave);

/* Whether the source of an extended toolbox still has the same addons. */
bool toolbox_is_current(const Toolbox *toolbox);

Toolbox *toolbox_ref(const Toolbox *toolbox);
void toolbox_unref(Toolbox *toolbox);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Toolbox, toolbox_unref)

/* By its exact name; NULL when unknown or unavailable. */
const Tool *toolbox_find(const Toolbox *toolbox, const char *name);

/* The tool of this name if this configuration leaves it unable to work; else NULL. */
const Tool *toolbox_find_unavailable(const Toolbox *toolbox, const char *name);

/* The tool among `names` that a near miss means (case, namespace, alias), or NULL. */
const Tool *toolbox_resolve(const Toolbox *toolbox, Strings names, const char *name);

/*
 * The names that `patterns` (wildcards and "@module") select for an audience. Never NULL. A pattern
 * that begins with a wildcard gives a slave no addon's tool.
 */
GStrv toolbox_select(const Toolbox *toolbox, Strings patterns, Audience audience);

/* The same, less the site tools unless one of the patterns `sites` matches a site. */
GStrv toolbox_select_granted(const Toolbox *toolbox, Strings patterns, Audience audience,
			     Strings sites);

/* The upstreams that `patterns` take whole, and so with their resources and prompts. May be NULL.
 */
GStrv toolbox_select_upstreams(const Toolbox *toolbox, Strings patterns);

/* Whether one of `patterns` names tools of an upstream, which need not be known yet. */
bool toolbox_reaches_upstreams(const Toolbox *toolbox, Strings patterns);

/* The name of a tool's module, module file or upstream; NULL for an unknown tool. */
const char *toolbox_module_of(const Toolbox *toolbox, const char *name);

/* A line for each tool that lost its name to another, and each pattern that selects nothing. */
GStrv toolbox_remarks(const Toolbox *toolbox);
