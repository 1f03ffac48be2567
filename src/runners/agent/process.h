/*
 * An agent's process. It is a caged command with the network, a home folder of its own and its
 * login, and a thread waits for it. Belongs to one thread.
 */
#pragma once

#include "config/config.h"
#include "runners/agent/pipe.h"
#include "sandbox/command.h"

/* All is borrowed. */
typedef struct {
	const Config *config;
	const AgentConfig *agent;
	Strings roots;	    /* its program must lie in none of them */
	const char *home;   /* a folder that it gets as its home */
	const char *folder; /* where it starts */
	/* Runs the command to its end, as command_run() does, on another thread. */
	bool (*run)(void *data, const Command *command, CommandResult *result, GError **error);
	void *data;
	const char *key; /* of its endpoint; NULL without one */
} AcpLaunch;

typedef struct AcpProcess AcpProcess;

/* Fails for all that would keep acp_process_start() from even trying. */
bool acp_process_check(const Config *config, const AgentConfig *agent, Strings roots,
		       GError **error);

AcpProcess *acp_process_start(const AcpLaunch *launch, GError **error);

/* Its standard input and output. The output ends when the whole process tree has. */
LinePipe *acp_process_pipe(AcpProcess *process);

/* Closes its input, kills it unless it ends within the time given, and waits for that. */
void acp_process_stop(AcpProcess *process, int milliseconds);

/* After that: a phrase on how it ended, with the last of its standard error. */
char *acp_process_describe_end(const AcpProcess *process);

/* Stops it at once, if need be. */
void acp_process_free(AcpProcess *process);
