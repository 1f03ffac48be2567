/* One process of a job's agent, from its start to the job's reckoning with how it ended. */
#pragma once

#include "runners/agent/client.h"
#include "runners/agent/hooks.h"

typedef struct {
	RunnerHost *host;
	Config *config; /* the host's may be replaced meanwhile */
	AcpClient *client;
	bool is_prepared;
	bool is_stopped; /* by the job, or since its time is up */
} AcpVisit;

/*
 * Fills the zeroed `visit`, and starts the agent. `tools` and `tend` may be NULL; the latter gets
 * the visit. It is ended either way.
 */
bool acp_visit_begin(AcpVisit *visit, RunnerHost *host, const AcpTools *tools,
		     bool (*tend)(void *visit), GError **error);

/* As acp_thread_configure(), with the job's choices. */
bool acp_visit_configure(AcpVisit *visit, GError **error);

/* As acp_turn_take(), with the prompt masked and the turn counted. ERR_CANCELLED if none began. */
bool acp_visit_prompt(AcpVisit *visit, const char *prompt, AcpTurn *turn, GError **error);

/* The agent's last words, masked, as the reply of a turn. */
Message *acp_visit_make_reply(const AcpVisit *visit, const AcpTurn *turn);

/* Adds a line to the job's log. */
void acp_visit_log(void *visit, const char *line);

/* Ends the process. An `error` other than a cancellation ends the job, or has it wait. */
void acp_visit_end(AcpVisit *visit, const GError *error);

/* RunnerHost.ask: a question without tools, in a thread of its own. */
Asked acp_ask(RunnerHost *host, const Question *question, Reply *reply);
