/* The files that a job may change: its `edit`. Immutable. */
#pragma once

#include "cage/cage.h"

typedef struct Scope Scope;

/*
 * Each of `edit` is a file as in runners/spec.h, which need not exist, or a folder or a glob.
 * Refuses a file or folder that the cage would not let anybody write.
 */
Scope *scope_new(const Cage *cage, Strings edit, GError **error);
void scope_free(Scope *scope);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scope, scope_free)

/* Whether the canonical `path` is within it. */
bool scope_has(const Scope *scope, const char *path);

/* The same, with an error that says what is. */
bool scope_require(const Scope *scope, const Cage *cage, const char *path, GError **error);

/*
 * Whether the caller meant `path` in particular: it is named, or lies in a folder or glob of tests.
 * A test that merely falls under "*.py" is not meant to give way to the code.
 */
bool scope_singles_out(const Scope *scope, const char *path);

/* The entries that name single files, as they were given. */
Strings scope_named(const Scope *scope);

/* The entries that are addresses on sites, as in sites/place.h. */
Strings scope_items(const Scope *scope);

/* The canonical paths of up to `limit` files that its folders and globs hold. May be NULL. */
GStrv scope_walk(const Scope *scope, const Cage *cage, guint limit, GCancellable *cancel);
