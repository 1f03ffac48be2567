/* A link's life, and that of a request on it. */
#include "upstream/link/link.h"

#include "base/error.h"
#include "mcp/revision.h"
#include "upstream/link/request_headers.h"

/* How long a server may take to drop a cancelled request, during which it may still ask for it. */
#define ABANDONED_SECONDS 2
/* A client's request looks after unclaimed questions at least this often. */
#define STEP_MILLISECONDS 1000

void *link_new(gsize size, const Transport *transport, const LinkOwner *owner)
{
	Link *link = g_atomic_rc_box_alloc0(size);

	link->transport = transport;
	link->owner = *owner;
	g_mutex_init(&link->lock);
	return link;
}

Link *link_ref(Link *link)
{
	return g_atomic_rc_box_acquire(link);
}

static void link_clear(void *data)
{
	Link *link = data;

	link->transport->free(link);
	link_drop_questions(link);
	g_clear_error(&link->retired);
	g_free(link->capabilities);
	g_free(link->abandoned_by);
	g_mutex_clear(&link->lock);
}

void link_unref(Link *link)
{
	g_atomic_rc_box_release_full(link, link_clear);
}

void link_close(Link *link)
{
	g_autoptr(GError) why = NULL;

	error_set(&why, ERR_UNAVAILABLE, "the gateway ended the connection; try again");
	/* Requests of an expired session learn of that by themselves, and are sent again. */
	link_retire(link, why, !link_retired(link) || g_cancellable_is_cancelled(link->owner.stop));
	link->transport->close(link);
	link_unref(link);
}

const GError *link_retired(Link *link)
{
	LOCK(link);

	return link->retired;
}

bool link_is_stateless(Link *link)
{
	return g_strcmp0(g_atomic_pointer_get(&link->version), MCP_STATELESS) == 0;
}

char *link_stderr_tail(Link *link)
{
	return link->transport->stderr_tail ? link->transport->stderr_tail(link) : NULL;
}

GError *link_explain(Link *link, const GError *error)
{
	g_autofree char *words = link_stderr_tail(link);

	return g_error_new(error->domain, error->code, "%s%s%s", error->message,
			   words ? "; it wrote: " : "", words ? words : "");
}

static void append_meta(GString *out, const Outgoing *outgoing, const UpstreamRequest *request)
{
	g_string_append(out, "\"_meta\":{");
	if (request->progress)
		g_string_append_printf(out, "\"progressToken\":%" G_GINT64_FORMAT ",",
				       outgoing->id);
	if (outgoing->headers) {
		g_string_append(out, "\"" MCP_PREFIX "protocolVersion\":\"" MCP_STATELESS "\","
				     "\"" MCP_PREFIX "clientInfo\":" CLIENT_INFO ","
				     "\"" MCP_PREFIX "clientCapabilities\":");
		raw_append(out, raw_of(request->capabilities ? request->capabilities : "{}"));
		if (outgoing->log_level < G_MAXINT)
			g_string_append_printf(out, ",\"" MCP_PREFIX "logLevel\":\"%s\"",
					       request->log_level);
	}
	raw_close(out, '}');
}

static void compose(Outgoing *outgoing, const UpstreamRequest *request, const char *schema)
{
	GString *out = g_string_sized_new(512);
	gsize params;

	g_string_printf(
		out, "{\"jsonrpc\":\"2.0\",\"id\":%" G_GINT64_FORMAT ",\"method\":", outgoing->id);
	json_quote(out, request->method, -1);
	params = g_string_append(out, ",\"params\":{")->len - 1;
	raw_append(out, raw_of(request->params));
	if (!strchr("{,", out->str[out->len - 1]))
		g_string_append_c(out, ',');
	if (request->progress || outgoing->headers)
		append_meta(out, outgoing, request);
	raw_close(out, '}');
	if (outgoing->headers && outgoing->link->owner.settings->url)
		request_headers_add(outgoing->headers, request->method,
				    (Raw){ out->str + params, out->len - params }, raw_of(schema));
	outgoing->text = g_string_free(g_string_append_c(out, '}'), FALSE);
}

Outgoing *outgoing_open(Link *link, const UpstreamRequest *request, const char *schema, int wakeup)
{
	Outgoing *outgoing = g_new(Outgoing, 1);
	bool stateless = link_is_stateless(link) || g_str_equal(request->method, "server/discover");
	bool broken;

	*outgoing = (Outgoing){
		.link = link_ref(link),
		.headers = stateless ? g_ptr_array_new_with_free_func(g_free) : NULL,
		.version = stateless ? MCP_STATELESS : g_atomic_pointer_get(&link->version),
		.wakeup = wakeup,
		.of_client = wakeup != link->owner.wakeup,
		.client = g_strdup(request->client),
		.log_level = link_rank_level(request->log_level),
		.questions = g_ptr_array_new_with_free_func(g_free),
	};
	{
		LOCK(link);

		outgoing->id = ++link->last_id;
		g_queue_push_tail(&link->outgoings, outgoing);
		broken = link->broken;
	}
	compose(outgoing, request, schema);
	if (broken)
		outgoing_fail(outgoing, link->retired);
	return outgoing;
}

Outgoing *outgoing_open_own(Link *link, const char *method, const char *params)
{
	const UpstreamRequest request = { .method = method, .params = params };

	return outgoing_open(link, &request, NULL, link->owner.wakeup);
}

/* The next message. With `to_pump`, this thread is noted as the one that reads if there is none. */
static Incoming *take_incoming(Outgoing *outgoing, bool to_pump)
{
	LOCK(outgoing->link);
	Incoming *incoming = g_queue_pop_head(&outgoing->inbox);

	outgoing->pumper = to_pump && !incoming ? g_thread_self() : NULL;
	return incoming;
}

Incoming *outgoing_step(Outgoing *outgoing, gint64 deadline, GCancellable *cancel)
{
	Link *link = outgoing->link;
	Wait wait = { outgoing->wakeup, -1, milliseconds_until(deadline) };
	Incoming *incoming;
	int rest;

	link_settle_questions(link);
	incoming = take_incoming(outgoing, true);
	if (incoming)
		return incoming;
	rest = outgoing->sent ? link_rest_milliseconds(link) : 0;
	if (rest || outgoing->of_client)
		wait.milliseconds = MIN(wait.milliseconds, rest ? rest : STEP_MILLISECONDS);
	wait.cancel = g_cancellable_get_fd(cancel);
	if (rest)
		wakeup_wait(wait, -1);
	if (!rest || rest == wait.milliseconds)
		link->transport->pump(outgoing, rest ? (Wait){ wait.wakeup, -1, 0 } : wait);
	g_cancellable_release_fd(cancel);
	return take_incoming(outgoing, false);
}

Incoming *outgoing_await(Outgoing *outgoing, double seconds)
{
	GCancellable *stop = outgoing->link->owner.stop;
	gint64 deadline = deadline_in(seconds);

	do {
		g_autoptr(Incoming) incoming = outgoing_step(outgoing, deadline, stop);

		if (incoming && incoming->kind >= NEWS_RESULT)
			return g_steal_pointer(&incoming);
	} while (milliseconds_until(deadline) && !g_cancellable_is_cancelled(stop));
	return NULL;
}

bool outgoing_has_ended(Outgoing *outgoing)
{
	LOCK(outgoing->link);

	return outgoing->ended;
}

void outgoing_answer(Outgoing *outgoing, const char *id, const char *json, bool is_error)
{
	Link *link = outgoing->link;
	guint index;
	bool open;

	{
		LOCK(link);

		open = g_ptr_array_find_with_equal_func(outgoing->questions, id, g_str_equal,
							&index);
		if (open)
			g_ptr_array_remove_index(outgoing->questions, index);
	}
	if (open)
		link_respond(link, id, json, is_error);
}

bool outgoing_awaits_answer(Outgoing *outgoing)
{
	LOCK(outgoing->link);

	return outgoing->questions->len;
}

/* Returns whether the server may still be working on it. */
static bool withdraw(Outgoing *outgoing)
{
	Link *link = outgoing->link;
	LOCK(link);
	bool running = g_queue_remove(&link->outgoings, outgoing) && outgoing->sent;

	if (running && outgoing->of_client) {
		text_set(&link->abandoned_by, outgoing->client);
		link->abandoned_until = deadline_in(ABANDONED_SECONDS);
	}
	/* Nothing is cancelled before the version is agreed: the server may not expect that. */
	return running && outgoing->version &&
	       g_strcmp0(outgoing->version, g_atomic_pointer_get(&link->version)) == 0;
}

static void send_cancellation(const Outgoing *outgoing)
{
	g_autofree char *params =
		g_strdup_printf("{\"requestId\":%" G_GINT64_FORMAT "}", outgoing->id);
	g_autoptr(GString) text = g_string_new(NULL);

	rpc_request(text, NULL, "notifications/cancelled", params);
	outgoing->link->transport->post(outgoing->link, text->str, false);
}

void outgoing_free(Outgoing *outgoing)
{
	Link *link = outgoing->link;

	if (withdraw(outgoing))
		send_cancellation(outgoing);
	for (guint i = 0; i < outgoing->questions->len; i++)
		link_refuse(link, outgoing->questions->pdata[i], "the client did not answer");
	if (outgoing->stream)
		link->transport->release(outgoing);
	link_settle_questions(link);
	g_queue_clear_full(&outgoing->inbox, (GDestroyNotify)incoming_free);
	g_ptr_array_unref(outgoing->questions);
	g_clear_pointer(&outgoing->headers, g_ptr_array_unref);
	g_free(outgoing->client);
	g_free(outgoing->text);
	g_free(outgoing);
	link_unref(link);
}

Incoming *link_ask(Link *link, const char *method, const char *params, int seconds)
{
	g_autoptr(Outgoing) outgoing = outgoing_open_own(link, method, params);
	Incoming *incoming = outgoing_await(outgoing, seconds);
	g_autoptr(GError) error = NULL;

	if (incoming)
		return incoming;
	error_set(&error, ERR_LIMIT, "no reply to '%s' within %d s", method, seconds);
	return incoming_new_failure(error);
}
