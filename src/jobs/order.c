#include "jobs/order.h"

/* clang-format off */
const Record order_record = RECORD(Order,
	FIELD(Order, task, STRING, .required = true),
	FIELD(Order, slave_type, STRING),
	FIELD(Order, tool_names, STRINGS),
	FIELD(Order, max_tokens, INT),
	FIELD(Order, timeout, INT),
	FIELD(Order, cwd, STRING),
	FIELD(Order, files, STRINGS),
	FIELD(Order, check, STRING),
	FIELD(Order, stop_on_pass, BOOL),
	FIELD(Order, background, BOOL),
	FIELD(Order, confirm, BOOL),
	FIELD(Order, session, STRING),
	FIELD(Order, after, STRING),
	FIELD(Order, continue_job, STRING),
	FIELD(Order, command, STRING),
	FIELD(Order, host, STRING),
	FIELD(Order, secrets, STRINGS),
	FIELD(Order, new_secrets, STRINGS),
	FIELD(Order, revert, STRING),
	FIELD(Order, material, STRING),
	FIELD(Order, reviewer, STRING),
	FIELD(Order, reasoning, STRING),
	FIELD(Order, context_tokens, INT));
/* clang-format on */

void order_clear(Order *order)
{
	record_clear(&order_record, order);
}
