/* Walking a root, with what commands may do to each entry. */
#pragma once

#include "cage/cage.h"
#include <dirent.h>

typedef struct {
	int folder; /* a descriptor of the folder that holds it */
	const char *name, *path;
	unsigned char type; /* DT_REG and so on */
	Access outer;	    /* of that folder */
	Access access;	    /* for commands; never more than `outer` */
} SandboxEntry;

/* Returns whether to go into a folder. */
typedef bool (*SandboxVisit)(void *data, const SandboxEntry *entry);

/* Visits all beneath `top`, which has `access`, except other roots. Follows no links. */
void sandbox_walk(const Cage *cage, const char *top, Access access, SandboxVisit visit, void *data);

/* The same for the folder `files`, as if it lay at the writable root `top`. */
void sandbox_walk_as(const Cage *cage, const char *files, const char *top, SandboxVisit visit,
		     void *data);

/* Whether Git takes the entry's folder for a repository, whatever its name, because of it. */
bool sandbox_is_git_head(const SandboxEntry *entry);

/* The `access` that a walk would find for an entry in a writable folder. It need not exist. */
Access sandbox_judge(const Cage *cage, const SandboxEntry *entry);

/* DT_REG and so on, also where the file system's listing leaves it open. */
unsigned char sandbox_type_of(int folder, const struct dirent *found);
