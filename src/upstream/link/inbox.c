/* What an upstream sends: whose it is, and how much of it we take. */
#include "base/error.h"
#include "mcp/revision.h"
#include "upstream/link/link.h"
#include "json/loose.h"

#define MAX_QUEUED_NOTICES 1000
#define MAX_NOTICE_BYTES (64 << 10)
#define MAX_QUESTIONS 16
#define UNCLAIMED_SECONDS 5

/* Chatter may take this many microseconds' worth at once; past that it is read ever so slowly. */
#define CHATTER_BURST 200000
#define CHATTER_REST 50000
#define COST_PER_MESSAGE 100
#define BYTES_PER_MICROSECOND 10

typedef struct {
	Raw id, method, params, result, error;
} Message;

typedef struct {
	Incoming *incoming;
	gint64 last_id; /* later requests cannot have caused it */
	gint64 due;
} Unclaimed;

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

static Incoming *incoming_new(NewsKind kind, Raw json)
{
	Incoming *incoming = g_new(Incoming, 1);

	json = raw_kind(json) == '{' ? json : raw_of("{}");
	*incoming = (Incoming){ .kind = kind, .json = raw_copy(json), .length = json.length };
	return incoming;
}

Incoming *incoming_new_failure(const GError *error)
{
	Incoming *incoming = g_new(Incoming, 1);

	*incoming = (Incoming){ .kind = NEWS_FAILED, .error = g_error_copy(error) };
	return incoming;
}

void incoming_free(Incoming *incoming)
{
	g_free(incoming->method);
	g_free(incoming->id);
	g_free(incoming->json);
	g_clear_error(&incoming->error);
	g_free(incoming);
}

Raw incoming_result(const Incoming *incoming, GError **error)
{
	Raw json = incoming_json(incoming), data = { 0 };
	g_autofree char *message = NULL;

	if (incoming->kind == NEWS_RESULT)
		return json;
	if (incoming->error) {
		g_propagate_error(error, g_error_copy(incoming->error));
		return data;
	}
	/* The data may be all that helps, such as the address at which to sign in. */
	data = raw_get(json, "data");
	message = raw_string(raw_get(json, "message"));
	error_set(error, ERR_FAILED, "%s (error %" G_GINT64_FORMAT ")%s%.*s",
		  message ? message : "no message", raw_int(raw_get(json, "code"), 0),
		  data.text ? " " : "", (int)data.length, data.text ? data.text : "");
	return (Raw){ 0 };
}

/* With the lock held, like all that follows until link_settle_questions(). */
static void put(Outgoing *outgoing, Incoming *incoming)
{
	g_queue_push_tail(&outgoing->inbox, incoming);
	if (incoming->kind == NEWS_QUESTION)
		g_ptr_array_add(outgoing->questions, g_strdup(incoming->id));
	if (incoming->kind >= NEWS_RESULT) {
		outgoing->ended = true;
		g_queue_remove(&outgoing->link->outgoings, outgoing);
	}
	if (outgoing->pumper != g_thread_self())
		wakeup_send(outgoing->wakeup);
}

static Outgoing *find(Link *link, Raw id)
{
	gint64 number = raw_int(id, 0);

	for (GList *node = link->outgoings.head; node; node = node->next) {
		if (((Outgoing *)node->data)->id == number)
			return node->data;
	}
	return NULL;
}

static bool same_client(const char *a, const char *b)
{
	return a && b && g_str_equal(a, b);
}

/* The newest of the clients' requests up to `last_id`, if all those are one client's. */
static Outgoing *find_certain(Link *link, gint64 last_id, bool *several)
{
	Outgoing *found = NULL;

	*several = false;
	for (GList *node = link->outgoings.head; node; node = node->next) {
		Outgoing *outgoing = node->data;

		if (!outgoing->of_client || outgoing->id > last_id)
			continue;
		*several |= found && !same_client(found->client, outgoing->client);
		if (!found || outgoing->questions->len <= found->questions->len)
			found = outgoing;
	}
	if (found && link->abandoned_until > g_get_monotonic_time() &&
	    !same_client(link->abandoned_by, found->client))
		return NULL;
	return *several ? NULL : found;
}

static Outgoing *find_cause(Link *link, Outgoing *on, bool *several)
{
	*several = false;
	if (!on)
		return find_certain(link, link->last_id, several);
	return on->of_client && !on->ended ? on : NULL;
}

static bool pass_question(Outgoing *outgoing, Incoming *incoming)
{
	if (!outgoing || outgoing->questions->len >= MAX_QUESTIONS)
		return false;
	put(outgoing, incoming);
	return true;
}

static void refuse_question(Link *link, Incoming *incoming)
{
	link_refuse(link, incoming->id, "there is no one client whom the gateway can ask now");
	incoming_free(incoming);
}

void link_settle_questions(Link *link)
{
	GQueue refused = G_QUEUE_INIT;

	{
		LOCK(link);

		for (guint left = link->unclaimed.length; left; left--) {
			g_autofree Unclaimed *question = g_queue_pop_head(&link->unclaimed);
			bool several;

			if (pass_question(find_certain(link, question->last_id, &several),
					  question->incoming))
				continue;
			if (several && g_get_monotonic_time() < question->due)
				g_queue_push_tail(&link->unclaimed, g_steal_pointer(&question));
			else
				g_queue_push_tail(&refused, question->incoming);
		}
	}
	while (refused.length)
		refuse_question(link, g_queue_pop_head(&refused));
}

void link_drop_questions(Link *link)
{
	while (link->unclaimed.length) {
		g_autofree Unclaimed *question = g_queue_pop_head(&link->unclaimed);

		incoming_free(question->incoming);
	}
}

/* While several clients' requests are open, a question waits for all but its own to end. */
static void take_question(Link *link, Outgoing *on, const Message *message)
{
	Incoming *incoming = incoming_new(NEWS_QUESTION, message->params);
	bool several, kept;

	incoming->method = raw_string(message->method);
	incoming->id = raw_copy(message->id);
	if (g_strcmp0(incoming->method, "ping") == 0) {
		link_respond(link, incoming->id, "{}", false);
		incoming_free(incoming);
		return;
	}
	{
		LOCK(link);

		kept = incoming->method && pass_question(find_cause(link, on, &several), incoming);
		if (!kept && incoming->method && several &&
		    link->unclaimed.length < MAX_QUESTIONS) {
			Unclaimed question = { incoming, link->last_id,
					       deadline_in(UNCLAIMED_SECONDS) };

			g_queue_push_tail(&link->unclaimed, g_memdup2(&question, sizeof question));
			kept = true;
		}
	}
	if (!kept)
		refuse_question(link, incoming);
}

static Outgoing *find_listener(Link *link, Outgoing *on, const char *method, Raw params)
{
	g_autofree char *level = NULL;
	Outgoing *outgoing;
	bool several;

	if (g_str_equal(method, "notifications/progress"))
		return find(link, raw_get(params, "progressToken"));
	if (g_str_equal(method, "notifications/subscriptions/acknowledged"))
		return on ? on
			  : find(link,
				 raw_get(raw_get(params, "_meta"), MCP_PREFIX "subscriptionId"));
	if (!g_str_equal(method, "notifications/message"))
		return NULL;
	level = raw_string(raw_get(params, "level"));
	outgoing = find_cause(link, on, &several);
	return outgoing && outgoing->log_level < G_MAXINT &&
			       link_rank_level(level) >= outgoing->log_level
		       ? outgoing
		       : NULL;
}

static void take_notice(Link *link, Outgoing *on, const Message *message)
{
	g_autofree char *method = raw_string(message->method);
	Outgoing *outgoing;

	if (!method || message->params.length > MAX_NOTICE_BYTES)
		return;
	{
		LOCK(link);

		outgoing = find_listener(link, on, method, message->params);
		if (outgoing && outgoing->inbox.length < MAX_QUEUED_NOTICES) {
			Incoming *incoming = incoming_new(NEWS_NOTICE, message->params);

			incoming->method = g_strdup(method);
			put(outgoing, incoming);
		}
	}
	if (!outgoing)
		link->owner.notify(link->owner.data, method, message->params);
}

static Incoming *read_reply(const Message *message)
{
	g_autoptr(GError) error = NULL;

	if (raw_kind(message->result) == '{')
		return incoming_new(NEWS_RESULT, message->result);
	if (raw_kind(raw_get(message->error, "message")) == '"' &&
	    raw_int(raw_get(message->error, "code"), G_MININT64) != G_MININT64)
		return incoming_new(NEWS_ERROR, message->error);
	if (message->error.text)
		error_set(&error, ERR_FAILED, "it answered with the error %.*s",
			  RAW_FORMAT(message->error));
	else
		error_set(&error, ERR_FAILED, "its reply is not valid JSON-RPC; mend the server");
	return incoming_new_failure(error);
}

static bool take_reply(Link *link, Outgoing *on, const Message *message)
{
	g_autoptr(Incoming) incoming = read_reply(message);
	LOCK(link);
	Outgoing *outgoing = find(link, message->id);

	if (!outgoing && on && !on->ended && message->error.text && raw_int(message->id, 0) == 0)
		outgoing = on;
	if (outgoing)
		put(outgoing, g_steal_pointer(&incoming));
	return outgoing;
}

static void take(Link *link, Outgoing *on, Raw json)
{
	Message message = { 0 };

	raw_foreach(member, json) {
		if (raw_says(member.key, "id"))
			message.id = member.value;
		else if (raw_says(member.key, "result"))
			message.result = member.value;
		else if (raw_says(member.key, "method"))
			message.method = member.value;
		else if (raw_says(member.key, "params"))
			message.params = member.value;
		else if (raw_says(member.key, "error"))
			message.error = member.value;
	}
	if (message.method.text && message.id.text && !raw_is(message.id, "null"))
		take_question(link, on, &message);
	else if (message.method.text)
		take_notice(link, on, &message);
	else if ((message.result.text || message.error.text) && take_reply(link, on, &message))
		return;
	link_charge(link, json.length);
}

/* Servers print all sorts of things; but the request to which a broken reply belongs must end. */
static void take_broken(Link *link, const char *text, gsize length)
{
	bool is_reply = *loose_skip(text) == '{' && strstr(text, "\"result\"");
	g_autofree char *id = is_reply ? loose_copy(loose_member(text, "id")) : NULL;

	if (!id || !take_reply(link, NULL, &(Message){ .id = raw_of(id) }))
		link_charge(link, length);
}

/* Where the object that ends `text` would begin, going by brackets and quotes; or NULL. */
static const char *find_last_object(const char *text, gsize length)
{
	bool in_string = false;
	int depth = 0;

	for (const char *at = text + length; at-- > text;) {
		const char *escapes = at;

		while (*at == '"' && escapes > text && escapes[-1] == '\\')
			escapes--;
		in_string ^= *at == '"' && (at - escapes) % 2 == 0;
		depth += !in_string && *at == '}';
		if (!in_string && *at == '{' && --depth <= 0)
			return at;
	}
	return NULL;
}

/*
 * The message at the end of a line that begins with something else, as after a progress report
 * without a line end. A request that only clients make is the server's log of one of ours.
 */
static Raw skip_chatter(const char *text, gsize length)
{
	const char *start = find_last_object(text, length);
	Raw json = start ? raw_parse(start, text + length - start) : (Raw){ 0 };
	g_autofree char *method = raw_string(raw_get(json, "method"));
	Strings servers = STRINGS("elicitation/*", "sampling/*", "roots/*", "notifications/*");

	return raw_get(json, "jsonrpc").text && (!method || strv_matches(servers, method))
		       ? json
		       : (Raw){ 0 };
}

void link_deliver(Link *link, Outgoing *on, const char *text, gsize length)
{
	Raw json = raw_parse(text, length);
	g_autofree char *mended = NULL;

	if (!json.text && !g_utf8_validate_len(text, length, NULL)) {
		text = mended = g_utf8_make_valid(text, length);
		length = strlen(mended);
		json = raw_parse(text, length);
	}
	if (!json.text)
		json = skip_chatter(text, length);
	if (raw_kind(json) == '{') {
		take(link, on, json);
	} else if (raw_kind(json) == '[' && json.length > strlen("[]")) {
		raw_foreach(item, json)
			take(link, on, item.value);
	} else {
		take_broken(link, text, length);
	}
}

bool link_refuse_size(const Link *link, GError **error)
{
	return error_set(error, ERR_LIMIT,
			 "it sent a message of more than %d bytes; ask for less, or raise its "
			 "'message_bytes'",
			 link->owner.settings->message_bytes);
}

void link_charge(Link *link, gsize bytes)
{
	LOCK(link);
	gint64 now = g_get_monotonic_time();
	gint64 cost = COST_PER_MESSAGE + bytes / BYTES_PER_MICROSECOND;

	link->quiet_at = MIN(MAX(link->quiet_at, now) + cost, now + CHATTER_BURST + CHATTER_REST);
}

int link_rest_milliseconds(Link *link)
{
	LOCK(link);

	return milliseconds_until(link->quiet_at - CHATTER_BURST);
}

void outgoing_fail(Outgoing *outgoing, const GError *error)
{
	LOCK(outgoing->link);

	if (!outgoing->ended)
		put(outgoing, incoming_new_failure(error));
}

void link_retire(Link *link, const GError *why, bool broken)
{
	LOCK(link);

	if (!link->retired)
		link->retired = g_error_copy(why);
	link->broken |= broken;
	while (broken && link->outgoings.length)
		put(link->outgoings.head->data, incoming_new_failure(why));
	wakeup_send(link->owner.wakeup);
}
