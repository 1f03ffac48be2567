#include "jobs/act.h"

#include "jobs/worker.h"

bool act_approve(const Call *call, const char *question, const char *details, GError **error)
{
	if (call->errand)
		return worker_confirm(call->errand->data, question, details, error);
	return !call->caller->approve ||
	       error_set(error, ERR_DENIED, "this needs the owner's approval; ask the owner");
}

bool act_run(const Call *call, const Command *command, CommandResult *result, GError **error)
{
	return command_run(call->config, call->cage, command, result, error);
}
