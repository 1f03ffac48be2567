/* The commands of `shell`, whether one is a job of its own or a step of a slave's. */
#pragma once

#include "jobs/worker/worker.h"
#include "sandbox/command.h"

/* A command as one line. Its line ends show, or a comment would seem to hide the next line. */
char *shell_excerpt(const char *command, gsize limit);

/* Refuses what can be refused before anything runs, and makes `order->cwd` the place to run in. */
bool shell_vet(const Call *call, Order *order, GError **error);

/*
 * Asks for leave, makes the secrets, waits for its turn, arms the revert and runs the command. The
 * zeroed `result` gets its output, clean and masked, also if it was cancelled; the job's ShellState
 * gets the rest.
 */
bool shell_run(Worker *worker, const Order *order, CommandResult *result, GError **error);

/* The same for a slave's call, with the text that the slave gets. */
bool shell_serve(const Call *call, const Order *order, GString *out, GError **error);

/*
 * Before any command: stores that it runs, so that no restart runs it again. One that acts
 * `in_place` on this machine, `is_local`, must see the slave's changes, which are applied for it.
 */
bool shell_begin(Worker *worker, bool in_place, bool is_local, GError **error);

/* Runs a slave's caged command. What it does to files within the job's `edit` is the job's change.
 */
bool shell_run_in_workspace(void *worker, const Command *command, CommandResult *result,
			    GError **error);
