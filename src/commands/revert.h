/*
 * A command that takes a change back by itself unless it is confirmed in time. A timer process on
 * the machine in question waits for it, and needs neither the gateway nor the network. Timer and
 * confirmation race to rename one file there, so exactly one of them wins. Thread-safe.
 */
#pragma once

#include "commands/machine.h"

/* `line` runs in `folder`, with the machine's variables. `name` is unique. */
typedef struct {
	const char *name, *line, *folder;
} RevertOrder;

bool revert_arm(const Config *config, const Machine *machine, const RevertOrder *order,
		GError **error);

/* How the phrases on a revert's outcome begin. */
#define REVERT_KEPT "confirmed; the change stays"
#define REVERT_LAPSED "not confirmed"

/* Stops the timer if it still waits. Returns REVERT_KEPT, or a phrase on how the revert went. */
char *revert_confirm(const Config *config, const Machine *machine, const char *name,
		     GError **error);

/*
 * Starts the revert at once if it is armed and its timer is gone, as after a reboot. Sets `outcome`
 * to a phrase if the revert has ended. Fails if the machine cannot be asked.
 */
bool revert_rescue(const Config *config, const Machine *machine, const RevertOrder *order,
		   GCancellable *cancel, char **outcome, GError **error);
