/* A link's life, and that of a request on it. */
#include "upstream/link.h"

#include "base/error.h"
#include "mcp/revision.h"
#include "upstream/mirror.h"

/* How long a server may take to drop a cancelled request, during which it may still ask for it. */
#define GHOST_SECONDS 2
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
	g_free(link->ghost);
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
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&link->lock);

	return link->retired;
}

bool link_is_stateless(Link *link)
{
	return g_strcmp0(g_atomic_pointer_get(&link->version), MCP_STATELESS) == 0;
}

char *link_last_words(Link *link)
{
	return link->transport->last_words ? link->transport->last_words(link) : NULL;
}

GError *link_explain(Link *link, const GError *error)
{
	g_autofree char *words = link_last_words(link);

	return g_error_new(error->domain, error->code, "%s%s%s", error->message,
			   words ? "; it wrote: " : "", words ? words : "");
}

int link_rank_level(const char *level)
{
	static const char *const levels[] = { "debug", "info",	   "notice", "warning",
					      "error", "critical", "alert",  "emergency" };

	for (guint rank = 0; level && rank < G_N_ELEMENTS(levels); rank++) {
		if (g_str_equal(levels[rank], level))
			return rank;
	}
	return G_MAXINT;
}

void link_respond(Link *link, const char *id, const char *json, bool is_error)
{
	g_autoptr(GString) text = g_string_new(NULL);

	g_string_printf(text, "{\"jsonrpc\":\"2.0\",\"id\":%s,\"%s\":", id,
			is_error ? "error" : "result");
	raw_append(text, raw_of(json));
	link->transport->post(link, g_string_append_c(text, '}')->str, false);
}

void link_refuse(Link *link, const char *id, const char *why)
{
	g_autoptr(GString) text = g_string_new(NULL);

	rpc_error(text, id, RPC_UNKNOWN_METHOD, NULL, "%s", why);
	link->transport->post(link, text->str, false);
}

static void append_meta(GString *out, const Exchange *exchange, const UpstreamRequest *request)
{
	g_string_append(out, "\"_meta\":{");
	if (request->progress)
		g_string_append_printf(out, "\"progressToken\":%" G_GINT64_FORMAT ",",
				       exchange->id);
	if (exchange->headers) {
		g_string_append(out, "\"" MCP_PREFIX "protocolVersion\":\"" MCP_STATELESS "\","
				     "\"" MCP_PREFIX "clientInfo\":" CLIENT_INFO ","
				     "\"" MCP_PREFIX "clientCapabilities\":");
		raw_append(out, raw_of(request->capabilities ? request->capabilities : "{}"));
		if (exchange->log_level < G_MAXINT)
			g_string_append_printf(out, ",\"" MCP_PREFIX "logLevel\":\"%s\"",
					       request->log_level);
	}
	raw_close(out, '}');
}

static void compose(Exchange *exchange, const UpstreamRequest *request, const char *schema)
{
	GString *out = g_string_sized_new(512);
	gsize params;

	g_string_printf(
		out, "{\"jsonrpc\":\"2.0\",\"id\":%" G_GINT64_FORMAT ",\"method\":", exchange->id);
	json_quote(out, request->method, -1);
	params = g_string_append(out, ",\"params\":{")->len - 1;
	raw_append(out, raw_of(request->params));
	if (!strchr("{,", out->str[out->len - 1]))
		g_string_append_c(out, ',');
	if (request->progress || exchange->headers)
		append_meta(out, exchange, request);
	raw_close(out, '}');
	if (exchange->headers && exchange->link->owner.settings->url)
		mirror_request(exchange->headers, request->method,
			       (Raw){ out->str + params, out->len - params }, raw_of(schema));
	exchange->text = g_string_free(g_string_append_c(out, '}'), FALSE);
}

Exchange *exchange_open(Link *link, const UpstreamRequest *request, const char *schema, int bell)
{
	Exchange *exchange = g_new(Exchange, 1);
	bool stateless = link_is_stateless(link) || g_str_equal(request->method, "server/discover");
	bool broken;

	*exchange = (Exchange){
		.link = link_ref(link),
		.headers = stateless ? g_ptr_array_new_with_free_func(g_free) : NULL,
		.version = stateless ? MCP_STATELESS : g_atomic_pointer_get(&link->version),
		.bell = bell,
		.of_client = bell != link->owner.bell,
		.client = g_strdup(request->client),
		.log_level = link_rank_level(request->log_level),
		.questions = g_ptr_array_new_with_free_func(g_free),
	};
	g_mutex_lock(&link->lock);
	exchange->id = ++link->last_id;
	g_queue_push_tail(&link->exchanges, exchange);
	broken = link->broken;
	g_mutex_unlock(&link->lock);
	compose(exchange, request, schema);
	if (broken)
		exchange_fail(exchange, link->retired);
	return exchange;
}

Exchange *exchange_open_own(Link *link, const char *method, const char *params)
{
	const UpstreamRequest request = { .method = method, .params = params };

	return exchange_open(link, &request, NULL, link->owner.bell);
}

/* The next letter. With `to_pump`, this thread is noted as the one that reads if there is none. */
static Letter *take_letter(Exchange *exchange, bool to_pump)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&exchange->link->lock);
	Letter *letter = g_queue_pop_head(&exchange->inbox);

	exchange->pumper = to_pump && !letter ? g_thread_self() : NULL;
	return letter;
}

Letter *exchange_step(Exchange *exchange, gint64 deadline, GCancellable *cancel)
{
	Link *link = exchange->link;
	Wait wait = { exchange->bell, -1, milliseconds_until(deadline) };
	Letter *letter;
	int rest;

	link_settle_questions(link);
	letter = take_letter(exchange, true);
	if (letter)
		return letter;
	rest = exchange->sent ? link_rest_milliseconds(link) : 0;
	if (rest || exchange->of_client)
		wait.milliseconds = MIN(wait.milliseconds, rest ? rest : STEP_MILLISECONDS);
	wait.cancel = g_cancellable_get_fd(cancel);
	if (rest)
		bell_wait(wait, -1);
	if (!rest || rest == wait.milliseconds)
		link->transport->pump(exchange, rest ? (Wait){ wait.bell, -1, 0 } : wait);
	g_cancellable_release_fd(cancel);
	return take_letter(exchange, false);
}

Letter *exchange_await(Exchange *exchange, double seconds)
{
	GCancellable *stop = exchange->link->owner.stop;
	gint64 deadline = deadline_in(seconds);

	do {
		g_autoptr(Letter) letter = exchange_step(exchange, deadline, stop);

		if (letter && letter->kind >= NEWS_RESULT)
			return g_steal_pointer(&letter);
	} while (milliseconds_until(deadline) && !g_cancellable_is_cancelled(stop));
	return NULL;
}

bool exchange_has_ended(Exchange *exchange)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&exchange->link->lock);

	return exchange->ended;
}

void exchange_answer(Exchange *exchange, const char *id, const char *json, bool is_error)
{
	Link *link = exchange->link;
	guint index;
	bool open;

	g_mutex_lock(&link->lock);
	open = g_ptr_array_find_with_equal_func(exchange->questions, id, g_str_equal, &index);
	if (open)
		g_ptr_array_remove_index(exchange->questions, index);
	g_mutex_unlock(&link->lock);
	if (open)
		link_respond(link, id, json, is_error);
}

bool exchange_awaits_answer(Exchange *exchange)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&exchange->link->lock);

	return exchange->questions->len;
}

/* Returns whether the server may still be working on it. */
static bool withdraw(Exchange *exchange)
{
	Link *link = exchange->link;
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&link->lock);
	bool running = g_queue_remove(&link->exchanges, exchange) && exchange->sent;

	if (running && exchange->of_client) {
		text_set(&link->ghost, exchange->client);
		link->ghost_until = deadline_in(GHOST_SECONDS);
	}
	/* Nothing is cancelled before the version is agreed: the server may not expect that. */
	return running && exchange->version &&
	       g_strcmp0(exchange->version, g_atomic_pointer_get(&link->version)) == 0;
}

static void send_cancellation(const Exchange *exchange)
{
	g_autofree char *params =
		g_strdup_printf("{\"requestId\":%" G_GINT64_FORMAT "}", exchange->id);
	g_autoptr(GString) text = g_string_new(NULL);

	rpc_request(text, NULL, "notifications/cancelled", params);
	exchange->link->transport->post(exchange->link, text->str, false);
}

void exchange_free(Exchange *exchange)
{
	Link *link = exchange->link;

	if (withdraw(exchange))
		send_cancellation(exchange);
	for (guint i = 0; i < exchange->questions->len; i++)
		link_refuse(link, exchange->questions->pdata[i], "the client did not answer");
	if (exchange->carrier)
		link->transport->release(exchange);
	link_settle_questions(link);
	g_queue_clear_full(&exchange->inbox, (GDestroyNotify)letter_free);
	g_ptr_array_unref(exchange->questions);
	g_clear_pointer(&exchange->headers, g_ptr_array_unref);
	g_free(exchange->client);
	g_free(exchange->text);
	g_free(exchange);
	link_unref(link);
}

Letter *link_ask(Link *link, const char *method, const char *params, int seconds)
{
	g_autoptr(Exchange) exchange = exchange_open_own(link, method, params);
	Letter *letter = exchange_await(exchange, seconds);
	g_autoptr(GError) error = NULL;

	if (letter)
		return letter;
	error_set(&error, ERR_LIMIT, "no reply to '%s' within %d s", method, seconds);
	return letter_new_failure(error);
}
