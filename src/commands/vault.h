/*
 * Which secrets a caller's commands may have: those that its endpoint lists, and those that it had
 * generated, for as long as they keep that value. Thread-safe.
 */
#pragma once

#include "toolbox/caller.h"

/* Whether a command may have `wanted`, and `fresh` generated. Tells nothing of others' secrets. */
bool vault_check(const Config *config, const Caller *caller, Strings wanted, Strings fresh,
		 GError **error);

/* Stores a random value under a name that `config` does not have. It is the caller's from then. */
bool vault_generate(const Config *config, const Caller *caller, const char *name, GError **error);

/* Adds "NAME=value" to `env` for each of `names` that is set and is the caller's. */
void vault_export(const Config *config, const Caller *caller, Strings names, GStrv *env);

/* Whether `caller` may have every secret that `other` may have. */
bool vault_covers(const Config *config, const Caller *caller, const Caller *other);
