/*
 * Every call, from a master, a slave or a person, passes this one function, which applies
 * permission, budget, the argument check, secret masking and the output cap.
 */
#pragma once

#include "toolbox/toolbox.h"

typedef enum {
	GATE_DONE,
	GATE_FAILED,  /* the tool ran and failed */
	GATE_INVALID, /* bad arguments: nothing ran */
	GATE_UNKNOWN, /* no such tool for this call: nothing ran */
	GATE_SPENT,   /* the slave's budget is used up: nothing ran */
} Outcome;

/* Runs a tool. The empty `out` gets its text or, unless GATE_DONE, what went wrong. */
Outcome gate_call(const Call *call, const char *name, json_object *args, GString *out);

/* How many calls a slave has made in all. */
int gate_count_calls(const Errand *errand);
