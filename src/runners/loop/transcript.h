/* For the tool loop alone: the only ways in which a conversation and its state change. */
#pragma once

#include "runners/loop/agent.h"

/* Appends a message, which it takes, with its text masked. */
void transcript_add(Agent *agent, Message *message);

/* The messages from `position` on have changed, so they are stored, weighed and printed anew. */
void transcript_touch(Agent *agent, guint position);

/* Replaces the content of a message. */
void transcript_rewrite(Agent *agent, guint position, const char *content);

/*
 * Says `text` to the model. After a tool result it goes into that result, because a new user
 * message makes some templates drop earlier reasoning, and with it the server's cache.
 */
void transcript_say(Agent *agent, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The position of the last assistant message; 0 when there is none. */
guint transcript_last_reply(const Agent *agent);

static inline Message *transcript_at(const Agent *agent, guint position)
{
	return agent->messages->pdata[position];
}

/* Adds the start of `text` to the job's log, as one line. */
void transcript_log(Agent *agent, const char *label, const char *text);

/* Ends the conversation with a receipt's reason, unless it has ended already. */
void transcript_stop(Agent *agent, const char *reason, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The model no longer has the files before it. */
void transcript_forget_files(Agent *agent);

/* Stores what the job context holds in the state, and puts it back as it was then. */
void transcript_keep_job_context(Agent *agent);
void transcript_load_job_context(Agent *agent);
