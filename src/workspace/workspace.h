/*
 * The user's files plus a list of changes, at their real paths, for file tools and caged commands.
 * Nothing done here reaches the real tree. The list is all the state that matters: whoever stores
 * it can open the workspace again after a crash, and a copy of it is a fork. The folders behind a
 * workspace only keep what checks have built. Belongs to one thread.
 */
#pragma once

#include "sandbox/command.h"
#include "workspace/change.h"

typedef struct Workspace Workspace;

/* Touches no disk. `tree` is copied, and what it points to outlives the workspace. */
Workspace *workspace_new(const WorkTree *tree);

/* Leaves the folders for the next workspace of the same owner. */
void workspace_free(Workspace *workspace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workspace, workspace_free)

/* Removes the folders of an owner's workspaces. */
void workspace_discard(Storage *storage, const char *owner);

/*
 * From now on the workspace shows `below` (may be NULL) and, over that, `changes`, to which it adds
 * what is written. Both are borrowed until the next call, and may hold anything at any call.
 * Whoever alters them calls this again. What a check left under one `attempt` is gone under
 * another, but for build output.
 */
void workspace_show(Workspace *workspace, const Changes *below, Changes *changes, int attempt);

/*
 * The tree's cage as it reads, lists and walks with the changes in place. It is borrowed, stays the
 * same for the workspace's life, and refuses cage_replace().
 */
const Cage *workspace_cage(const Workspace *workspace);

/*
 * cage_replace() into the list, for a file that was read from that cage. The bytes as they were
 * read are the change's old side, so whatever the owner has saved since is merged on applying.
 */
bool workspace_write(Workspace *workspace, const CageFile *file, GBytes *bytes, GError **error);

/* Which of a command's writes become part of the list. */
typedef enum {
	KEEP_NOTHING,
	KEEP_CHANGED_FILES, /* those to files that the list has already: a check's formatter */
	KEEP_ALL,	    /* all but protected names, and deletions of ignored files */
} Keep;

/*
 * command_run() of a caged command. With KEEP_ALL, the result's `notes` name what was left out;
 * otherwise they name the protected names that it made and the user's files that it deleted.
 */
bool workspace_run(Workspace *workspace, const Command *command, Keep keep, CommandResult *result,
		   GError **error);
