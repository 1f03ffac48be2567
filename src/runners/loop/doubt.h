/*
 * For the tool loop alone: asking the model whether it means the calls that stand in its text. The
 * question and its answer stay out of the conversation.
 */
#pragma once

#include "runners/loop/agent.h"

/* `meant` is the last reply as it reads if its calls are meant. */
void doubt_raise(Agent *agent, const Message *meant);

/* Turns a question that has the conversation and its tools into that one. */
void doubt_ask(Agent *agent, Question *question);

typedef enum {
	DOUBT_MEANT, /* the last reply now has the calls */
	DOUBT_SHOWN,
	DOUBT_UNCLEAR,
} Doubt;

Doubt doubt_settle(Agent *agent, const Reply *answer);
