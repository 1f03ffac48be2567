#include "server/metrics.h"

#include "usage/usage.h"

#define PROMETHEUS_TEXT "text/plain; version=0.0.4; charset=utf-8"

/* Counters begin anew each day. Over a longer span they would sink as old rows expire. */
#define PERIOD_SECONDS 86400

static void declare(GString *out, const char *name, const char *type, const char *help)
{
	g_string_append_printf(out, "# HELP geselle_%s %s\n# TYPE geselle_%s %s\n", name, help,
			       name, type);
}

/* `series` ends within the braces, before the value of its last label. */
static void sample(GString *out, const char *series, const char *label, double value)
{
	g_autoptr(GString) escaped = g_string_new(label);

	g_string_replace(escaped, "\\", "\\\\", 0);
	g_string_replace(escaped, "\"", "\\\"", 0);
	g_string_replace(escaped, "\n", "\\n", 0);
	g_string_append_printf(out, "geselle_%s=\"%s\"} %.15g\n", series, escaped->str, value);
}

static void append_tools(GString *out, const GPtrArray *tools)
{
	const ToolUsage **all = (const ToolUsage **)tools->pdata;

	declare(out, "calls_total", "counter", "Tool calls.");
	for (guint i = 0; i < tools->len; i++)
		sample(out, "calls_total{tool", all[i]->tool, (double)all[i]->calls);
	declare(out, "call_errors_total", "counter", "Tool calls that ended in an error.");
	for (guint i = 0; i < tools->len; i++)
		sample(out, "call_errors_total{tool", all[i]->tool, (double)all[i]->errors);
	declare(out, "call_duration_seconds", "summary", "How long tool calls took.");
	for (guint i = 0; i < tools->len; i++) {
		const ToolUsage *tool = all[i];

		sample(out, "call_duration_seconds{quantile=\"0.5\",tool", tool->tool,
		       tool->median_seconds);
		sample(out, "call_duration_seconds{quantile=\"0.95\",tool", tool->tool,
		       tool->p95_seconds);
		sample(out, "call_duration_seconds_sum{tool", tool->tool, tool->seconds);
		sample(out, "call_duration_seconds_count{tool", tool->tool, (double)tool->calls);
	}
}

static gint64 master_tokens(const Spending *spending)
{
	return spending->briefs + spending->waits + spending->receipts;
}

static void append_ledger(GString *out, const UsageLedger *ledger)
{
	const Spending *all = &ledger->all, *lost = &ledger->lost;

	declare(out, "jobs_total", "counter",
		"Ends of jobs. One that is retried or continued ends again.");
	sample(out, "jobs_total{state", "done", (double)ledger->endings.done);
	sample(out, "jobs_total{state", "failed", (double)ledger->endings.failed);
	sample(out, "jobs_total{state", "cancelled", (double)ledger->endings.cancelled);
	declare(out, "local_tokens_total", "counter",
		"Tokens of local models, failed jobs included. Cached ones are a part of read.");
	sample(out, "local_tokens_total{kind", "read", (double)all->read);
	sample(out, "local_tokens_total{kind", "cached", (double)all->cached);
	sample(out, "local_tokens_total{kind", "written", (double)all->written);
	declare(out, "master_tokens_total", "counter",
		"Tokens that masters spent on jobs, failed ones included; estimated from bytes.");
	sample(out, "master_tokens_total{kind", "briefs", (double)all->briefs);
	sample(out, "master_tokens_total{kind", "waits", (double)all->waits);
	sample(out, "master_tokens_total{kind", "receipts", (double)all->receipts);
	declare(out, "lost_tokens", "gauge",
		"The part of those tokens that went on jobs which failed or were cancelled.");
	sample(out, "lost_tokens{side", "local", (double)(lost->read + lost->written));
	sample(out, "lost_tokens{side", "master", (double)master_tokens(lost));
}

enum MHD_Result metrics_answer(Gateway *gateway, const Exchange *exchange)
{
	const Visitor *visitor = &exchange->visitor;
	const UsageFilter filter = { .user = visitor_sees(visitor, NULL) ? NULL : visitor->user,
				     .since = time(NULL) / PERIOD_SECONDS * PERIOD_SECONDS };
	Usage *usage = gateway_services(gateway)->usage;
	g_autoptr(GError) error = NULL;
	g_autoptr(GPtrArray) tools = usage_tools(usage, &filter, &error);
	UsageLedger ledger;
	GString *out;

	if (!tools || !usage_ledger(usage, &filter, &ledger, &error))
		return exchange_refuse(exchange, MHD_HTTP_INTERNAL_SERVER_ERROR, error->message);
	out = g_string_new(NULL);
	append_tools(out, tools);
	append_ledger(out, &ledger);
	return exchange_send(
		exchange, &(Response){ MHD_HTTP_OK, PROMETHEUS_TEXT, g_string_free_to_bytes(out) });
}
