/*
 * A mount needs something to cover, so it cannot keep a command from creating a protected name.
 * For a command that works in place, the kernel hands every call that makes a name to its guard.
 */
#pragma once

#include "sandbox/mounts/mounts.h"
#include "sandbox/system/spawn.h"

typedef struct Guard Guard;

/* It takes Linux 5.9, leave to read a command's memory, and no other such listener above us. */
bool guard_is_available(void);

/* `known` is the survey's table. `cage` and `mounts` outlive the guard. */
Guard *guard_new(const Cage *cage, const Mounts *mounts, GHashTable *known);

/* sandbox_spawn() under the guard, once. The process dies with the guard if it asks to. */
pid_t guard_spawn(Guard *guard, const Spawn *spawn);

/* Until now all calls passed, since they were bubblewrap's. */
void guard_arm(Guard *guard);

/* After the last process has ended. Adds a line to `report` for each name that was refused. */
void guard_free(Guard *guard, GStrv *report);
