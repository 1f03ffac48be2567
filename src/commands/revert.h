/*
 * A command that takes a change back by itself unless it is confirmed in time. A timer process on
 * the machine in question waits for it, and needs neither the gateway nor the network. Timer and
 * confirmation race to rename one file there, so exactly one of them wins. Thread-safe.
 */
#pragma once

#include "commands/machine.h"

/* Starts the timer for `line`, to run in `folder` with the machine's variables. `name` is unique.
 */
bool revert_arm(const Config *config, const Machine *machine, const char *name, const char *line,
		const char *folder, GError **error);

#define REVERT_KEPT "confirmed; the change stays"

/* Stops the timer if it still waits. Returns REVERT_KEPT, or a phrase on how the revert went. */
char *revert_confirm(const Config *config, const Machine *machine, const char *name,
		     GError **error);
