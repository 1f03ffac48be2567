/* Running a command line on this machine or, through OpenSSH's client, on another. Thread-safe. */
#pragma once

#include "sandbox/command.h"

typedef struct {
	const SshHost *ssh; /* NULL for this machine */
	Strings env;	    /* the caller's variables, which stay on this machine */
	Strings secrets;    /* "NAME=value"; never in anybody's arguments */
	bool loose;	    /* over SSH, it goes on when the connection ends */

	/* On this machine, what runs the command in place of command_run(); may be NULL. */
	bool (*run)(void *data, const Command *command, CommandResult *result, GError **error);
	void *data;
} Machine;

/*
 * command_run() of `command->line`, with the variables of `machine`. Over SSH, `command->folder` is
 * a path over there, and there is neither a cage nor a scratch folder.
 */
bool machine_run(const Config *config, const Cage *cage, const Machine *machine,
		 const Command *command, CommandResult *result, GError **error);

/* Finds an SSH system, if one of the patterns in `allowed` covers it. */
const SshHost *machine_find(const Config *config, Strings allowed, const char *name,
			    GError **error);
