/* What tools.c, programs.c and git.c share while they choose what a command sees beside its roots.
 */
#pragma once

#include "sandbox/sandbox.h"

typedef struct {
	Mounts *mounts;
	const Masker *masker;
	const Cage *cage;
	Strings env;
	const char *home; /* canonical */
	GStrv granted;	  /* `sandbox.read_paths`, canonical */
	GStrv unsurveyed; /* to be shown once their closed files are found */
	int lone_programs;
} Tools;

/* ---- tools.c ---- */

const char *tools_get_variable(const Tools *tools, const char *name);

/*
 * Like realpath(), from the canonical `folder`. NULL also for a way that leads through a root,
 * where a command may have planted a link to have a later one shown something else.
 */
char *tools_resolve(const Tools *tools, const char *folder, const char *way);

/* The canonical name of `path`, with a link to it; NULL when it is not for us to show. */
char *tools_reach(Tools *tools, const char *path);

/* The existing paths in `folder` that match a pattern with braces and wildcards. */
GStrv tools_find(const char *folder, const char *pattern);

/* What the owner has granted is neither hidden nor replaced by scratch space. */
void tools_mount(Tools *tools, MountKind kind, const char *path);
void tools_mount_all(Tools *tools, MountKind kind, const char *folder, const char *pattern);

/* Shows the settings files that match `files` with only the entries that match `keys`. */
void tools_filter_settings(Tools *tools, const char *folder, const char *files, const char *keys);

/* ---- programs.c ---- */

/* The folders of the PATH, and those that variables such as JAVA_HOME name. */
void programs_mount(Tools *tools);

/* ---- git.c ---- */

/* The owner's name and address, lists of ignored files, and other harmless settings. */
void git_share_settings(Substitutes *substitutes);

/* If `folder` lies in a linked work tree or a submodule, shows its repository. */
void git_share_repository(Tools *tools, const char *folder);

/* Whether the canonical `path` lies in a work tree. */
bool git_is_checked_out(const char *path);
