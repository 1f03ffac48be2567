#include "runners/progress.h"

/* clang-format off */
static const Record agent_use_record = RECORD(AgentUse,
	FIELD(AgentUse, name, STRING),
	FIELD(AgentUse, model, STRING),
	FIELD(AgentUse, wanted, STRING),
	FIELD(AgentUse, read, TIME),
	FIELD(AgentUse, written, TIME),
	FIELD(AgentUse, threads, INT),
	FIELD(AgentUse, rests_until, TIME),
	FIELD(AgentUse, knows_reset, BOOL));

const Record progress_record = RECORD(Progress,
	FIELD(Progress, task, STRING),
	FIELD(Progress, rounds, INT),
	FIELD(Progress, calls, INT),
	FIELD(Progress, tokens, INT),
	FIELD(Progress, seconds, DOUBLE),
	FIELD(Progress, answer, STRING),
	FIELD(Progress, untold, INT),
	FIELD(Progress, agent, RECORD, .record = &agent_use_record),
	FIELD(Progress, first_round, INT),
	FIELD(Progress, first_second, DOUBLE));
/* clang-format on */

void progress_add_agent(AgentUse *sum, const AgentUse *more)
{
	if (!more->name)
		return;
	text_set(&sum->name, more->name);
	sum->read += more->read;
	sum->written += more->written;
	if (!more->model || progress_has_substitute(sum))
		return;
	text_set(&sum->model, more->model);
	text_set(&sum->wanted, more->wanted);
}

bool progress_has_substitute(const AgentUse *use)
{
	return use->model && use->wanted && !g_str_equal(use->model, use->wanted);
}
