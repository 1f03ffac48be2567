/*
 * For the tool loop alone: which tools the model is shown. Some models return nothing when they
 * have several to choose from, and call reliably with one. A change of the offer costs the cache.
 */
#pragma once

#include "runners/loop/agent.h"

/* The word for "no tool: I can answer now". */
#define OFFER_NONE "none"

void offer_set(Agent *agent, Strings names);

/* The first offer: all tools or, for a model known to need that, the first few. */
void offer_choose(Agent *agent, bool has_files);

/* Offers tools again to a model that had wanted none. */
void offer_restore(Agent *agent);

/* Tells the model how to get the tools that it is not shown, if there are any. */
void offer_mention_others(Agent *agent);

/* Asks the model to name the tool that it needs. */
void offer_ask_name(Agent *agent);

typedef enum {
	NAMED_NOTHING, /* the reply is ordinary text */
	NAMED_TOOL,    /* only that is offered now */
	NAMED_IN_VAIN, /* several tools, or the one that it has just been given */
} Naming;

/* Takes `reply` as the name of a tool, if it is one. */
Naming offer_take_name(Agent *agent, const char *reply);

/* The model made a call: if that took a smaller offer, its profile now says so. */
void offer_learn(Agent *agent);
