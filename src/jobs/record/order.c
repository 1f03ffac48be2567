#include "jobs/record/order.h"

/* clang-format off */
const Record order_record = RECORD(Order,
	FIELD(Order, kind, INT, .max = KIND_EACH),
	FIELD(Order, task, STRING),
	FIELD(Order, slave_type, STRING),
	FIELD(Order, tool_names, STRINGS),
	FIELD(Order, max_tokens, INT),
	FIELD(Order, timeout, INT),
	FIELD(Order, cwd, STRING),
	FIELD(Order, files, STRINGS),
	FIELD(Order, edit, STRINGS),
	FIELD(Order, attempts, INT),
	FIELD(Order, hold, BOOL),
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
	FIELD(Order, each, STRINGS),
	FIELD(Order, parent, STRING),
	FIELD(Order, item, STRING),
	FIELD(Order, may_skip, BOOL),
	FIELD(Order, output_of, STRING),
	FIELD(Order, input_hash, STRING),
	FIELD(Order, site, STRING),
	FIELD(Order, whole, BOOL),
	FIELD(Order, source_tokens, INT),
	FIELD(Order, reasoning, STRING),
	FIELD(Order, context_tokens, INT));
/* clang-format on */

char *order_fingerprint(const Order *given, const Caller *caller)
{
	Order order = *given;
	g_autofree char *terms = NULL;
	g_autofree char *roots = strv_join((Strings)caller->roots, "\n");
	g_autofree char *all = NULL;

	order.background = false;
	order.session = NULL;
	terms = record_print(&order_record, &order);
	all = g_strjoin("\n", caller->user, caller->endpoint,
			caller->directory ? caller->directory : "", roots, terms, NULL);
	return g_compute_checksum_for_string(G_CHECKSUM_SHA256, all, -1);
}

const char *order_folder(const Order *order)
{
	return order->host ? NULL : order->cwd;
}

void order_clear(Order *order)
{
	record_clear(&order_record, order);
}

bool order_is_caged(const Order *order, const Caller *caller)
{
	return !caller->host && !order->host;
}
