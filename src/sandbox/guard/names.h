/*
 * Which names a command that works in place may create, move and remove. Each check returns 0, or
 * a negated errno value for the command. Belongs to one thread at a time.
 */
#pragma once

#include "sandbox/guard/caller.h"
#include "sandbox/mounts/mounts.h"

typedef struct Names Names;

/* `known` is the survey's table. `cage` and `mounts` are borrowed. */
Names *names_new(const Cage *cage, const Mounts *mounts, GHashTable *known);

/* Adds a line to `report` for each protected name that was refused. */
void names_free(Names *names, GStrv *report);

/* Whether a protected link lies in the roots. Only then can removing a name do harm. */
bool names_have_links(const Names *names);

/* `type` is DT_REG and so on. */
int names_check_create(Names *names, const CallerPlace *place, unsigned char type);

/* For a place that is about to be removed, moved away or replaced. It need not exist. */
int names_check_remove(Names *names, const CallerPlace *place);

/* Whether what is at `from`, with all beneath it, may stand at `to`. */
int names_check_arrival(Names *names, const CallerPlace *from, const CallerPlace *to);
