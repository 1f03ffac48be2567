/* Starting a command, and watching over it until its whole tree is dead. */
#pragma once

#include "sandbox/command.h"
#include "sandbox/mounts/mounts.h"

typedef struct {
	const Config *config;
	const Command *command;
	GBytes *args;	      /* bubblewrap's options; this and the next are NULL uncaged */
	const Mounts *mounts; /* as printed into them */

	/* What was surveyed, and the survey's table; only for a caged command in the real tree. */
	const Cage *cage;
	GHashTable *known;

	const char *folder; /* of an uncaged command */
} Launch;

/* The size for a folder in memory; 0 where bubblewrap cannot set one, and watching must do. */
gint64 process_tmpfs_bytes(const SandboxConfig *limits);

/* Runs the command, and fills `result`. As command_run() otherwise. */
bool process_run(const Launch *launch, CommandResult *result, GError **error);
