/* A client's request: it waits for the upstream's link, and then is an exchange on that. */
#include "base/error.h"
#include "base/fd.h"
#include "upstream/pool.h"

#define MAX_OPEN_CALLS 256
/* A pause before a restart is waited out up to this length; a longer one is reported. */
#define PATIENCE_MILLISECONDS 1500

struct UpstreamCall {
	Upstream *upstream; /* NULL when it was refused at once */
	UpstreamRequest request;
	GStringChunk *strings; /* of the request */
	int wakeup;
	bool waiting;
	guint failed_starts; /* as they were when it began to wait */
	bool resent;

	Outgoing *outgoing;
	gint64 silent_at;
	Incoming *incoming; /* the latest news */
};

static const char *keep(UpstreamCall *call, const char *text)
{
	return text ? g_string_chunk_insert(call->strings, text) : NULL;
}

UpstreamCall *call_new(const UpstreamRequest *request)
{
	UpstreamCall *call = g_new(UpstreamCall, 1);

	*call = (UpstreamCall){ .request = *request,
				.strings = g_string_chunk_new(256),
				.wakeup = wakeup_new() };
	call->request.method = keep(call, request->method);
	call->request.params = keep(call, request->params);
	call->request.capabilities = keep(call, request->capabilities);
	call->request.log_level = keep(call, request->log_level);
	call->request.client = keep(call, request->client);
	return call;
}

static bool has_ended(const UpstreamCall *call)
{
	return call->incoming && call->incoming->kind >= NEWS_RESULT;
}

/* With the lock held, like all that follows until find_link(). */
static void fail(UpstreamCall *call, const Upstream *upstream, ErrorCode code, const char *why)
{
	g_autoptr(GError) error = g_error_new_literal(ERR_DOMAIN, code, why);
	g_autoptr(GError) named = upstream_name_error(upstream, error);

	call->incoming = incoming_new_failure(named);
}

static void set_waiting(UpstreamCall *call, bool waiting)
{
	GArray *wakeups = call->upstream->waiting;

	for (guint i = 0; !waiting && i < wakeups->len; i++) {
		if (g_array_index(wakeups, int, i) == call->wakeup)
			g_array_remove_index_fast(wakeups, i);
	}
	if (waiting && !call->waiting) {
		g_array_append_val(wakeups, call->wakeup);
		call->failed_starts = call->upstream->failed_starts;
		connector_wake(call->upstream);
	}
	call->waiting = waiting;
}

UpstreamCall *call_address(UpstreamCall *call, Upstream *upstream, const char *name)
{
	g_autoptr(GError) error = NULL;

	if (!upstream) {
		error_set(&error, ERR_NOT_FOUND, "there is no upstream '%s' any more", name);
		call->incoming = incoming_new_failure(error);
	} else if (upstream->off || (upstream->remote && call->request.local_only)) {
		fail(call, upstream, ERR_DENIED, upstream->off ? upstream->off : LOCAL_ONLY);
	} else if (upstream->open_calls == MAX_OPEN_CALLS || call->wakeup < 0) {
		fail(call, upstream, ERR_LIMIT, "too many requests are open; try again later");
	} else {
		call->upstream = upstream_ref(upstream);
		upstream->open_calls++;
	}
	return call;
}

/* Whether the upstream's failure is this call's too. */
static bool shares_failure(const UpstreamCall *call)
{
	const Upstream *upstream = call->upstream;

	if (!upstream->problem || upstream->link)
		return false;
	return (call->waiting && call->failed_starts != upstream->failed_starts) ||
	       (!upstream->settings.url && !upstream->starting && !upstream->refresh_asked &&
		milliseconds_until(upstream->retry_at) > PATIENCE_MILLISECONDS);
}

static void share_failure(UpstreamCall *call)
{
	const Upstream *upstream = call->upstream;
	int pause = upstream->settings.url ? 0 : milliseconds_until(upstream->retry_at);
	GError *error;

	call->incoming = incoming_new_failure(upstream->problem);
	error = call->incoming->error;
	if (pause > PATIENCE_MILLISECONDS)
		text_take(&error->message, g_strdup_printf("%s (it is not started again for %d s)",
							   error->message, pause / 1000));
}

/* A link to send on, with the tools that go with it. Otherwise the call waits, or has failed. */
static Link *find_link(UpstreamCall *call, ItemList **tools, gint64 *look_again)
{
	Upstream *upstream = call->upstream;
	LOCK(upstream->pool);
	bool ready = upstream->link && !link_retired(upstream->link);
	bool held = milliseconds_until(upstream->held_until);

	if (g_cancellable_is_cancelled(upstream->stop) || upstream->pool->stopped)
		fail(call, upstream, ERR_UNAVAILABLE, "the gateway is ending it; try again");
	else if (shares_failure(call))
		share_failure(call);
	set_waiting(call, !call->incoming && (!ready || held));
	if (held)
		*look_again = MIN(*look_again, upstream->held_until);
	if (call->incoming || call->waiting)
		return NULL;
	*tools = item_list_ref(upstream->item_lists[ITEM_TOOL]);
	return link_ref(upstream->link);
}

/* Only the headers of a stateless request over HTTP need it. */
static const char *find_schema(const UpstreamCall *call, Link *link, const ItemList *tools)
{
	g_autofree char *params = NULL, *name = NULL;
	const UpstreamItem *tool;

	if (!tools->has_marks || !link_is_stateless(link) ||
	    !g_str_equal(call->request.method, "tools/call"))
		return NULL;
	params = g_strconcat("{", call->request.params, "}", NULL);
	name = raw_string(raw_get(raw_of(params), "name"));
	tool = name ? g_hash_table_lookup(tools->own_name, name) : NULL;
	return tool ? tool->schema : NULL;
}

static void reset_silence(UpstreamCall *call)
{
	call->silent_at = deadline_in(call->upstream->settings.timeout_seconds);
}

static void try_sending(UpstreamCall *call, gint64 deadline, GCancellable *cancel)
{
	g_autoptr(ItemList) tools = NULL;
	g_autoptr(Link) link = find_link(call, &tools, &deadline);

	if (link) {
		call->outgoing = outgoing_open(link, &call->request, find_schema(call, link, tools),
					       call->wakeup);
		reset_silence(call);
	} else if (!call->incoming) {
		wakeup_wait((Wait){ call->wakeup, g_cancellable_get_fd(cancel),
				    milliseconds_until(deadline) },
			    -1);
		g_cancellable_release_fd(cancel);
	}
}

static Incoming *give_up(UpstreamCall *call)
{
	Upstream *upstream = call->upstream;
	g_autoptr(GError) error = NULL;

	error_set(&error, ERR_LIMIT,
		  "no reply or progress within %d s; try again, or raise its 'timeout_seconds'",
		  upstream->settings.timeout_seconds);
	{
		LOCK(upstream->pool);

		upstream->suspect = !g_str_equal(upstream->transport, "http");
		connector_wake(upstream);
	}
	return incoming_new_failure(error);
}

/* Notes what the end of the call says about the upstream's health. */
static void conclude(UpstreamCall *call)
{
	Upstream *upstream = call->upstream;
	Link *link = call->outgoing->link;
	g_autoptr(GError) error = g_steal_pointer(&call->incoming->error);
	bool recovered;

	/* What a child writes may be about other clients' calls, so only its death is worth that.
	 */
	if (error && link_retired(link)) {
		g_autoptr(GError) bare = error;

		error = link_explain(link, bare);
	}
	{
		LOCK(upstream->pool);

		recovered = !error && upstream->problem && upstream->link == link;
		if (error)
			call->incoming->error = upstream_name_error(upstream, error);
		else
			upstream->failures = 0;
	}
	if ((recovered || error_is(error, ERR_UNAVAILABLE)) && !link_retired(link))
		upstream_report(upstream, error);
	g_clear_pointer(&call->outgoing, outgoing_free);
}

static void try_receiving(UpstreamCall *call, gint64 deadline, GCancellable *cancel)
{
	g_autoptr(Incoming) incoming =
		outgoing_step(call->outgoing, MIN(deadline, call->silent_at), cancel);

	if (!incoming && !milliseconds_until(call->silent_at)) {
		if (outgoing_awaits_answer(call->outgoing))
			reset_silence(call);
		else
			incoming = give_up(call);
	}
	if (!incoming)
		return;
	/* A request to a session that has expired was not carried out. */
	if (error_is(incoming->error, ERR_CONFLICT) && !call->resent) {
		call->resent = true;
		g_clear_pointer(&call->outgoing, outgoing_free);
		return;
	}
	call->incoming = g_steal_pointer(&incoming);
	if (has_ended(call))
		conclude(call);
	else if (!g_str_equal(call->incoming->method, "notifications/message"))
		reset_silence(call);
}

UpstreamNews upstream_call_next(UpstreamCall *call, gint64 deadline, GCancellable *cancel)
{
	const Incoming *incoming;

	if (!has_ended(call))
		g_clear_pointer(&call->incoming, incoming_free);
	for (bool in_time = true; !call->incoming && in_time && !g_cancellable_is_cancelled(cancel);
	     in_time = milliseconds_until(deadline)) {
		if (!call->outgoing)
			try_sending(call, deadline, cancel);
		if (call->outgoing)
			try_receiving(call, deadline, cancel);
	}
	incoming = call->incoming;
	if (!incoming)
		return (UpstreamNews){ NEWS_NONE };
	return (UpstreamNews){ incoming->kind, incoming->method, incoming->id,
			       incoming_json(incoming), incoming->error };
}

void upstream_call_answer(UpstreamCall *call, const char *id, const char *json, bool is_error)
{
	if (!call->outgoing)
		return;
	outgoing_answer(call->outgoing, id, json, is_error);
	reset_silence(call);
}

Raw upstream_call_finish(UpstreamCall *call, GCancellable *cancel, GError **error)
{
	UpstreamNews news;

	while ((news = upstream_call_next(call, G_MAXINT64, cancel)).kind && !has_ended(call)) {
		if (news.kind == NEWS_QUESTION)
			upstream_call_answer(
				call, news.id,
				"{\"code\":-32601,\"message\":\"nobody can be asked here\"}", true);
	}
	if (news.kind == NEWS_NONE)
		error_set(error, ERR_CANCELLED, "the call was cancelled");
	else if (raw_says(raw_get(news.json, "resultType"), "input_required"))
		error_set(error, ERR_FAILED,
			  "the tool wants input that only an MCP client can give: %.*s",
			  RAW_FORMAT(news.json));
	else
		return incoming_result(call->incoming, error);
	return (Raw){ 0 };
}

static void leave(UpstreamCall *call)
{
	Upstream *upstream = call->upstream;
	LOCK(upstream->pool);

	set_waiting(call, false);
	upstream->used = g_get_monotonic_time();
	if (--upstream->open_calls == 0 && upstream->dismissed)
		g_cancellable_cancel(upstream->stop);
}

void upstream_call_free(UpstreamCall *call)
{
	g_clear_pointer(&call->outgoing, outgoing_free);
	if (call->upstream)
		leave(call);
	g_clear_pointer(&call->upstream, upstream_unref);
	g_clear_pointer(&call->incoming, incoming_free);
	g_string_chunk_free(call->strings);
	fd_close(&call->wakeup);
	g_free(call);
}
