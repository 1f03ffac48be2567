/* What Git needs to see a work tree in the cage as it does in the owner's terminal. */
#pragma once

#include "sandbox/toolchains/substitutes.h"
#include "sandbox/toolchains/tools.h"

/* The owner's name and address, lists of ignored files, and other harmless settings. */
void git_share_settings(Substitutes *substitutes);

/* If `folder` lies in a linked work tree or a submodule, shows its repository. */
void git_share_repository(Tools *tools, const char *folder);

/* Whether the canonical `path` lies in a work tree. */
bool git_is_checked_out(const char *path);

/* The repository that `folder` belongs to, if `cage` does not reach it; else NULL. */
char *git_find_unseen(const Cage *cage, const char *folder);

/* Has Git take those of the `hidden` paths that it tracks for unchanged, and returns them. */
GStrv git_overlook_hidden(Substitutes *substitutes, const Cage *cage, Strings hidden);
