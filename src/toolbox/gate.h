/*
 * Every call, from a master, a slave or a person, passes this one function, which applies
 * permission, budget, the argument check, secret masking and the output cap.
 */
#pragma once

#include "toolbox/toolbox.h"
#include "json/raw.h"

typedef enum {
	GATE_DONE,
	GATE_FAILED,  /* the tool ran and failed */
	GATE_INVALID, /* bad arguments: nothing ran */
	GATE_UNKNOWN, /* no such tool for this call: nothing ran */
	GATE_SPENT,   /* the slave's budget is used up: nothing ran */
	GATE_RELAYED, /* the client's `relayed` arguments may be sent; a gate_pass_ ends the call */
} Outcome;

/* Runs a tool. The empty `out` gets its text or, unless GATE_DONE, what went wrong. */
Outcome gate_call(const Call *call, const char *name, json_object *args, GString *out);

/*
 * A client gets an upstream's result as the JSON that it is, and may do so on another thread than
 * the one on which its call of `call->tool` `began`. A call that was GATE_RELAYED ends with one of
 * these. The first appends the result's members as screen_result() does; the second puts the
 * error's text in `out`.
 */
void gate_pass_result(const Call *call, gint64 began, Raw result, Strings except, GString *out);
void gate_pass_failure(const Call *call, gint64 began, const GError *error, GString *out);

/* How many calls a slave has made in all. */
int gate_count_calls(const JobContext *job_context);
