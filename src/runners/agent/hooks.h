/* What a job does for an outside agent, beyond what it does for every runner. */
#pragma once

#include "runners/runner.h"
#include "sandbox/command.h"

/* Each gets the host's `data`. */
struct AcpHooks {
	/* Before a process starts: readies its files, and returns its home folder, borrowed. */
	const char *(*prepare)(void *data, GError **error);
	/* As AcpLaunch.run. It is the only one that another thread calls. */
	bool (*run)(void *data, const Command *command, CommandResult *result, GError **error);
	/* After a successful `prepare`, once the process has ended: keeps what it wrote by itself.
	 */
	void (*collect)(void *data);

	/* Shows what the job is doing. False when it is to stop, for now or for good. */
	bool (*attend)(void *data, const char *activity);
	/* Has the runner amended by what the master has said meanwhile. */
	void (*listen)(void *data);
	/* Has the host's configuration mask the secrets that were set meanwhile. */
	void (*reread_secrets)(void *data);
	bool (*save)(void *data);
	/* Asks a person, if the job has one ask for leave; else returns `otherwise`. */
	bool (*confirm)(void *data, const char *question, const char *details, bool otherwise);
	/* Adds to the job's journal. */
	void (*record)(void *data, const char *kind, const char *text);
	/* Ends the job for a fault that is not the attempt's, so that a retry goes on with that. */
	void (*fail)(void *data, const char *reason, const char *detail);
};
