/* Showing a command the files of programs that lie outside its roots. */
#pragma once

#include "sandbox/mounts/mounts.h"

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

/* The same for one file. Returns what a command sees of it; NULL if that is all or nothing. */
char *tools_filter_file(Tools *tools, const char *file, const char *keys);
