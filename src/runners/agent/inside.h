/* For runner.c and calls.c alone. */
#pragma once

#include "runners/agent/runner.h"
#include "runners/agent/visit.h"

typedef struct {
	Runner runner;
	AcpState *state;
	GPtrArray *messages; /* for people to read; the agent keeps its own */
	guint stored;
	JobContext context;

	/* During a step: */
	AcpVisit visit;
	gsize sent_bytes;   /* of the news: so much is on its way to the agent */
	int sent_count;	    /* of amendments, likewise */
	bool wants_note;    /* the turn is one in which it writes that */
	gint64 next_listen; /* on the monotonic clock */
	gint64 full_since;  /* when its context passed a mark, likewise; or 0 */
} AcpRunner;

/* Masks and takes `message`. */
void acp_keep_message(AcpRunner *runner, Message *message);

/* Fills `context` from the host and the state, and frees it again. */
void acp_calls_open(AcpRunner *runner);
void acp_calls_close(AcpRunner *runner);

/* AcpTools.call, for an AcpRunner. */
bool acp_calls_run(void *runner, const char *name, json_object *args, GString *out);
