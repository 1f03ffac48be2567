/* The tools that work under one configuration. Immutable, reference-counted and thread-safe. */
#pragma once

#include "toolbox/tool.h"

typedef enum {
	FOR_SLAVE,
	FOR_MASTER,
	FOR_TERMINAL,
} Audience;

/* `modules` ends with NULL and outlives the toolbox. Fails if `config` names an unknown tool. */
Toolbox *toolbox_new(const Config *config, const Module *const *modules, GError **error);

/* The same modules under another configuration. */
Toolbox *toolbox_rebuild(const Toolbox *toolbox, const Config *config, GError **error);

Toolbox *toolbox_ref(const Toolbox *toolbox);
void toolbox_unref(Toolbox *toolbox);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Toolbox, toolbox_unref)

/* By its exact name; NULL when unknown or unavailable. */
const Tool *toolbox_find(const Toolbox *toolbox, const char *name);

/* Whether there is such a tool, which this configuration leaves unable to work. */
bool toolbox_lacks_setup(const Toolbox *toolbox, const char *name);

/* The tool among `names` that a near miss means (case, namespace, alias), or NULL. */
const Tool *toolbox_resolve(const Toolbox *toolbox, Strings names, const char *name);

/* The names that `patterns` (wildcards and "@module") select for an audience. Never NULL. */
GStrv toolbox_select(const Toolbox *toolbox, Strings patterns, Audience audience);

/* How many modules have a tool in the box. */
guint toolbox_count_modules(const Toolbox *toolbox);
