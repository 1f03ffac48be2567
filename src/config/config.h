/* The configuration as an immutable, reference-counted snapshot, safe to share between threads. */
#pragma once

#include "config/schema/schema.h"

/*
 * Reads the file at `path` (NULL: the default place), and projects/ and secrets.json beside it.
 * Returns the central configuration; an absent file means the defaults. A fault in any file fails,
 * and the error names file, line and key.
 */
Config *config_load(const char *path, GError **error);

/* The same without the projects, for a process that only looks for the gateway. */
Config *config_load_central(const char *path, GError **error);

/* Whether the central file and the projects' still hold what `config` was read from. */
bool config_is_current(const Config *config);

/* Whether there is a central file, with more than comments in it. */
bool config_has_file(const Config *config);

/*
 * Whether a running gateway may take up `next` in the place of `config`. A file that has gone takes
 * its rules and masks with it, which nobody is assumed to mean.
 */
bool config_may_follow(const Config *next, const Config *config, GError **error);

/*
 * Rebuilds a configuration from its `source`, or from a central file's text, with today's secrets.
 * It still masks all that it did.
 */
Config *config_parse(const char *path, const char *source, GError **error);

/*
 * Choosing a project. These return a reference to a configuration of the same load as `config`,
 * and read no file. Whoever is local_only stays so. `folder` may be NULL.
 */

/* That of the innermost project that holds `folder`, else `config`. */
Config *config_for_folder(const Config *config, const char *folder);

/* For a caller: that of the project which its endpoint names, else as config_for_folder(). */
Config *config_for_endpoint(const Config *config, const char *endpoint, const char *folder);

/*
 * For a new job: as config_for_folder(), and local_only if `local` says so. Unless it is, the
 * projects that are have their folders withheld, so build the job's cage from this.
 */
Config *config_for_job(const Config *config, const char *folder, bool local);

/*
 * Today's for a job that was stored with `source`, whoever asks: of the same project, no less
 * local, and with the masks that the job had.
 */
Config *config_for_sequel(const Config *config, const char *folder, const char *source);

/* By name, just as its files have it. NULL names the central configuration. */
Config *config_for_project(const Config *config, const char *name, GError **error);

/* The names of all projects, sorted, as a new list. */
GStrv config_projects(const Config *config);

/* Puts before `error` the file and line from which the dotted `key` comes. Returns false. */
bool config_blame(const Config *config, const char *key, GError **error);

/* Whether one of its files sets the dotted `key`. */
bool config_is_set(const Config *config, const char *key);

/* `path`, or the default place, made absolute. */
char *config_locate(const char *path);

Config *config_ref(const Config *config);
void config_unref(Config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Config, config_unref)

/* Whether a key of any of the files, or a default, names this secret. */
bool config_names_secret(const Config *config, const char *name);

/* The value of a secret. NULL, with an error that says how to set it, when there is none. */
const char *config_secret(const Config *config, const char *name, GError **error);

/* The agent of a slave type; NULL for one that has a model server. */
const AgentConfig *config_find_agent(const Config *config, const SlaveConfig *slave);

/* Refuses an agent for `local_only` work. */
bool config_allows_agent(const Config *config, const AgentConfig *agent, GError **error);
