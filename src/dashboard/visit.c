/* What routes ask of their request. */
#include "dashboard/routes.h"

const char *visit_text(const Visit *visit, const char *name)
{
	const char *text = exchange_query(visit->exchange, name);

	return text && *text ? text : NULL;
}

gint64 visit_number(const Visit *visit, const char *name)
{
	const char *text = visit_text(visit, name);

	return text ? MAX(g_ascii_strtoll(text, NULL, 10), 0) : 0;
}

bool visit_check_log_in(const Visit *visit, GError **error)
{
	return visit->exchange->visitor.token ||
	       error_set(error, ERR_DENIED,
			 "this takes a log-in; run 'geselle token login' and open its link");
}
