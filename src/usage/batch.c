#include "usage/batch.h"

#include "base/error.h"

#define MAX_LINES 50000
#define MAX_TROUBLES 500
#define NAME_BYTES 128
#define TEXT_BYTES 300

static guint key_hash(const void *data)
{
	const UsageKey *key = data;
	const void *parts[] = { key->user, key->name, key->job, key->kind, key->text };
	guint hash = (guint)key->time;

	for (gsize i = 0; i < G_N_ELEMENTS(parts); i++)
		hash = hash * 31 + g_direct_hash(parts[i]);
	return hash;
}

static gboolean key_equal(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(UsageKey)) == 0;
}

Batch *batch_new(void)
{
	Batch *batch = g_new(Batch, 1);

	batch->strings = g_string_chunk_new(1024);
	batch->lines = g_array_new(FALSE, FALSE, sizeof(UsageLine));
	batch->tallies = g_hash_table_new_full(key_hash, key_equal, g_free, NULL);
	batch->accounts = g_hash_table_new_full(key_hash, key_equal, g_free, NULL);
	batch->troubles = g_hash_table_new_full(key_hash, key_equal, g_free, NULL);
	return batch;
}

void batch_free(Batch *batch)
{
	g_hash_table_unref(batch->troubles);
	g_hash_table_unref(batch->accounts);
	g_hash_table_unref(batch->tallies);
	g_array_unref(batch->lines);
	g_string_chunk_free(batch->strings);
	g_free(batch);
}

static const char *intern(Batch *batch, const char *name)
{
	g_autofree char *cut = NULL;

	if (!name || !*name)
		return "";
	if (strnlen(name, NAME_BYTES + 1) > NAME_BYTES)
		name = cut = text_excerpt(name, NAME_BYTES);
	return g_string_chunk_insert_const(batch->strings, name);
}

/* The entry of `size` bytes that begins with `key`; zeroed when it is new. */
static void *find(GHashTable *set, UsageKey key, gsize size)
{
	UsageKey *entry = g_hash_table_lookup(set, &key);

	if (!entry) {
		entry = g_malloc0(size);
		*entry = key;
		g_hash_table_add(set, entry);
	}
	return entry;
}

static gint64 start_of(gint64 now, int seconds)
{
	return now / G_USEC_PER_SEC / seconds * seconds;
}

static Account *find_account(Batch *batch, const char *user, const char *job, gint64 now)
{
	UsageKey key = { start_of(now, QUARTER_SECONDS), intern(batch, user),
			 .job = intern(batch, job) };

	return find(batch->accounts, key, sizeof(Account));
}

/* The caller fills in the text of a new one. NULL when there are too many. */
static Trouble *count_trouble(Batch *batch, UsageKey key, gint64 now)
{
	Trouble *trouble;

	key.time = start_of(now, DAY_SECONDS);
	if (g_hash_table_size(batch->troubles) >= MAX_TROUBLES &&
	    !g_hash_table_contains(batch->troubles, &key))
		return NULL;
	trouble = find(batch->troubles, key, sizeof(Trouble));
	trouble->last = now / G_USEC_PER_SEC;
	if (trouble->count++ == 0) {
		trouble->first = trouble->last;
		trouble->text = key.text;
	}
	return trouble;
}

/* ---- Calls ---- */

static bool is_about_jobs(const UsageCall *call)
{
	return strv_has(
		STRINGS("delegate_to_slave", "delegate_reading", "job_result", "job_control"),
		call->tool);
}

/* To cancel is no error, and neither is it to hand over a failure that the job's end has counted.
 */
static bool has_failed(const UsageCall *call)
{
	if (!error_is(call->error, ERR_FAILED) || !call->job_state)
		return call->error && !error_is(call->error, ERR_CANCELLED);
	return !g_str_equal(call->job_state, "cancelled") &&
	       !(g_str_equal(call->job_state, "failed") && is_about_jobs(call));
}

static const char *kind_of(const GError *error)
{
	static const char *const kinds[] = {
		[ERR_INVALID] = "invalid",
		[ERR_NOT_FOUND] = "not_found",
		[ERR_DENIED] = "denied",
		[ERR_CONFLICT] = "conflict",
		[ERR_LIMIT] = "limit",
		[ERR_IO] = "io",
		[ERR_UNAVAILABLE] = "unavailable",
		[ERR_NO_MODEL] = "no_model",
		[ERR_OVERFLOW] = "overflow",
		[ERR_CANCELLED] = "cancelled",
		[ERR_FAILED] = "failed",
	};

	return error->domain == ERR_DOMAIN && (guint)error->code < G_N_ELEMENTS(kinds)
		       ? kinds[error->code]
		       : "other";
}

/* `format` with "…" for each run of conversions. */
static const char *blank_out(Batch *batch, const char *format)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (const char *at = format; *at; at++) {
		if (*at != '%' || *++at == '%') {
			g_string_append_c(text, *at);
			continue;
		}
		at += strspn(at, "-+ #'0123456789.*hlzjt");
		if (!g_str_has_suffix(text->str, "…"))
			g_string_append(text, "…");
	}
	return g_str_equal(text->str, "…") ? "" : g_string_chunk_insert(batch->strings, text->str);
}

/* A message may quote arguments anywhere, so only its format is safe to keep. */
static void note_error(Batch *batch, const UsageKey *tool, const UsageCall *call, gint64 now)
{
	const char *wording = error_wording(call->error);
	Trouble *trouble =
		count_trouble(batch,
			      (UsageKey){ 0, tool->user, tool->name, intern(batch, call->job),
					  kind_of(call->error), wording ? wording : "" },
			      now);

	if (trouble && trouble->count == 1)
		trouble->text = blank_out(batch, trouble->key.text);
}

static gint64 estimate_tokens(gsize bytes)
{
	return (gint64)(bytes + USAGE_BYTES_PER_TOKEN - 1) / USAGE_BYTES_PER_TOKEN;
}

static bool is_open(const UsageCall *call)
{
	return call->job_state && strv_has(STRINGS("queued", "running", "paused"), call->job_state);
}

/* What the master writes is a brief; what it reads is a wait until there is a result. */
static void charge_master(Batch *batch, const UsageCall *call, gint64 now)
{
	Account *account = find_account(batch, call->user, call->job, now);
	Spending *spending = &account->spending;
	gint64 *reading = is_open(call) ? &spending->waits : &spending->receipts;
	gint64 *writing = g_str_equal(call->tool, "job_result") ? reading : &spending->briefs;

	*writing += estimate_tokens(call->args_bytes);
	*reading += estimate_tokens(call->reply_bytes);
}

/* Of the other tools that report a job, only locate has a model work on it. */
static void note_spending(Batch *batch, const UsageCall *call, gint64 now)
{
	if (!is_about_jobs(call) && !g_str_equal(call->tool, "locate")) {
		find_account(batch, call->user, call->job, now)->fate = FATE_COMMAND;
	} else if (!call->by_person && g_strcmp0(call->client, "dashboard") != 0) {
		charge_master(batch, call, now);
	}
}

void batch_add_call(Batch *batch, const UsageCall *call, gint64 now)
{
	UsageKey key = { start_of(now, QUARTER_SECONDS), intern(batch, call->user),
			 intern(batch, call->tool) };
	UsageTally *tally = find(batch->tallies, key, sizeof(UsageTally));
	bool failed = has_failed(call);

	tally->calls++;
	tally->errors += failed;
	tally->microseconds += call->microseconds;
	spread_add(&tally->spread, call->microseconds);
	if (failed)
		note_error(batch, &key, call, now);
	if (!call->by_slave && (call->job || is_about_jobs(call)))
		note_spending(batch, call, now);
	if (batch->lines->len < MAX_LINES) {
		UsageLine line = { now / 1000,
				   call->microseconds,
				   key.name,
				   key.user,
				   intern(batch, call->endpoint),
				   intern(batch, call->client),
				   intern(batch, call->session),
				   intern(batch, call->job),
				   failed ? kind_of(call->error) : "",
				   call->by_slave };

		g_array_append_val(batch->lines, line);
	}
}

/* ---- Events ---- */

static void add_round(Batch *batch, const Event *event, gint64 now)
{
	Spending *spending = &find_account(batch, event->user, event->subject, now)->spending;

	spending->rounds++;
	spending->read += event->round.read;
	spending->cached += event->round.cached;
	spending->written += event->round.written;
	spending->milliseconds += (gint64)(event->round.seconds * 1000);
}

static void add_ending(Batch *batch, const Event *event, gint64 now)
{
	Account *account = find_account(batch, event->user, event->subject, now);
	bool done = g_str_equal(event->outcome, "done");
	bool failed = g_str_equal(event->outcome, "failed");

	account->worth = event->worth;
	account->last = (Endings){ done, failed, !done && !failed };
	account->endings.done += done;
	account->endings.failed += failed;
	account->endings.cancelled += account->last.cancelled;
	if (account->fate != FATE_COMMAND)
		account->fate = done ? FATE_DONE : FATE_LOST;
	if (failed)
		count_trouble(batch,
			      (UsageKey){ 0, account->key.user, "job", account->key.job,
					  event->reason ? intern(batch, event->reason) : "failed",
					  "" },
			      now);
}

static void add_error(Batch *batch, const Event *event, gint64 now)
{
	g_autofree char *text = text_excerpt(event->text ? event->text : "", TEXT_BYTES);

	if (g_hash_table_size(batch->troubles) < MAX_TROUBLES)
		count_trouble(batch,
			      (UsageKey){ 0, intern(batch, event->user),
					  intern(batch, event->subject), "", "fault",
					  g_string_chunk_insert_const(batch->strings, text) },
			      now);
}

bool batch_takes(const Event *event)
{
	return event->kind == EVENT_JOB_ROUND || event->kind == EVENT_JOB_ENDED ||
	       event->kind == EVENT_ERROR;
}

void batch_add_event(Batch *batch, const Event *event, gint64 now)
{
	if (event->kind == EVENT_JOB_ROUND)
		add_round(batch, event, now);
	else if (event->kind == EVENT_JOB_ENDED)
		add_ending(batch, event, now);
	else
		add_error(batch, event, now);
}
