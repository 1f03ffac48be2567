/* For tools that change things: what their call owes to the owner, and to the job behind it. */
#pragma once

#include "jobs/record/order.h"
#include "sandbox/command.h"
#include "toolbox/tool.h"

/*
 * Asks a person, if the endpoint or the job wants that, and waits for the answer. `question` is one
 * line, `details` all that it is about. A master's question is a job of its own, which is withdrawn
 * when the client's wait is over. False means that the thing must not be done.
 */
bool act_approve(const Call *call, const char *question, const char *details, GError **error);

/* command_run(). A slave's caged command runs in its job's workspace.
 */
bool act_run(const Call *call, const Command *command, CommandResult *result, GError **error);

/*
 * Runs `order->command`. A slave waits for its end. A master's is a job: it gets the receipt, after
 * `seconds` at the latest.
 */
bool act_shell(const Call *call, Order *order, int seconds, GString *out, GError **error);

typedef struct {
	CageFile file; /* prepared; the `mode` of a new one is what it gets */
	GBytes *bytes; /* NULL deletes it */
} FileWrite;

/*
 * A master's writes as a job, whose receipt it appends: so they are made all or none, can be
 * undone, and wait for the owner where that is wanted.
 */
bool act_write(const Call *call, const char *task, const FileWrite *writes, guint count,
	       GString *out, GError **error);
