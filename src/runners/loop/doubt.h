/*
 * For the tool loop alone: asking the model whether it means the calls that stand in its text, or
 * was to act where it talked. The question and its answer stay out of the conversation.
 */
#pragma once

#include "runners/loop/agent.h"

/* `meant` is the last reply as it reads if its calls are meant. */
void doubt_raise(Agent *agent, const Message *meant);

/*
 * Raises a doubt, once, when a model with a shell answers after only reading, or shows a code
 * block, and has tried no command and no change. Returns whether it did.
 */
bool doubt_inaction(Agent *agent);

/* Turns a question that has the conversation and its tools into that one. */
void doubt_ask(Agent *agent, Question *question);

typedef enum {
	DOUBT_MEANT,  /* the last reply now has the calls */
	DOUBT_UNDONE, /* it has only talked, and the task is to act */
	DOUBT_SHOWN,
	DOUBT_UNCLEAR,
} Doubt;

Doubt doubt_settle(Agent *agent, const Reply *answer);
