/* What an upstream sends: whose it is, and how much of it we take. */
#include "base/error.h"
#include "json/loose.h"
#include "mcp/revision.h"
#include "upstream/link.h"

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
	Letter *letter;
	gint64 last_id; /* later requests cannot have caused it */
	gint64 due;
} Unclaimed;

static Letter *letter_new(NewsKind kind, Raw json)
{
	Letter *letter = g_new(Letter, 1);

	json = raw_kind(json) == '{' ? json : raw_of("{}");
	*letter = (Letter){ .kind = kind, .json = raw_copy(json), .length = json.length };
	return letter;
}

Letter *letter_new_failure(const GError *error)
{
	Letter *letter = g_new(Letter, 1);

	*letter = (Letter){ .kind = NEWS_FAILED, .error = g_error_copy(error) };
	return letter;
}

void letter_free(Letter *letter)
{
	g_free(letter->method);
	g_free(letter->id);
	g_free(letter->json);
	g_clear_error(&letter->error);
	g_free(letter);
}

Raw letter_result(const Letter *letter, GError **error)
{
	Raw json = letter_json(letter), data = { 0 };
	g_autofree char *message = NULL;

	if (letter->kind == NEWS_RESULT)
		return json;
	if (letter->error) {
		g_propagate_error(error, g_error_copy(letter->error));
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
static void put(Exchange *exchange, Letter *letter)
{
	g_queue_push_tail(&exchange->inbox, letter);
	if (letter->kind == NEWS_QUESTION)
		g_ptr_array_add(exchange->questions, g_strdup(letter->id));
	if (letter->kind >= NEWS_RESULT) {
		exchange->ended = true;
		g_queue_remove(&exchange->link->exchanges, exchange);
	}
	if (exchange->pumper != g_thread_self())
		bell_ring(exchange->bell);
}

static Exchange *find(Link *link, Raw id)
{
	gint64 number = raw_int(id, 0);

	for (GList *node = link->exchanges.head; node; node = node->next) {
		if (((Exchange *)node->data)->id == number)
			return node->data;
	}
	return NULL;
}

static bool same_client(const char *a, const char *b)
{
	return a && b && g_str_equal(a, b);
}

/* The newest of the clients' requests up to `last_id`, if all those are one client's. */
static Exchange *find_certain(Link *link, gint64 last_id, bool *several)
{
	Exchange *found = NULL;

	*several = false;
	for (GList *node = link->exchanges.head; node; node = node->next) {
		Exchange *exchange = node->data;

		if (!exchange->of_client || exchange->id > last_id)
			continue;
		*several |= found && !same_client(found->client, exchange->client);
		if (!found || exchange->questions->len <= found->questions->len)
			found = exchange;
	}
	if (found && link->ghost_until > g_get_monotonic_time() &&
	    !same_client(link->ghost, found->client))
		return NULL;
	return *several ? NULL : found;
}

static Exchange *find_cause(Link *link, Exchange *on, bool *several)
{
	*several = false;
	if (!on)
		return find_certain(link, link->last_id, several);
	return on->of_client && !on->ended ? on : NULL;
}

static bool pass_question(Exchange *exchange, Letter *letter)
{
	if (!exchange || exchange->questions->len >= MAX_QUESTIONS)
		return false;
	put(exchange, letter);
	return true;
}

static void refuse_question(Link *link, Letter *letter)
{
	link_refuse(link, letter->id, "there is no one client whom the gateway can ask now");
	letter_free(letter);
}

void link_settle_questions(Link *link)
{
	GQueue refused = G_QUEUE_INIT;

	g_mutex_lock(&link->lock);
	for (guint left = link->unclaimed.length; left; left--) {
		g_autofree Unclaimed *question = g_queue_pop_head(&link->unclaimed);
		bool several;

		if (pass_question(find_certain(link, question->last_id, &several),
				  question->letter))
			continue;
		if (several && g_get_monotonic_time() < question->due)
			g_queue_push_tail(&link->unclaimed, g_steal_pointer(&question));
		else
			g_queue_push_tail(&refused, question->letter);
	}
	g_mutex_unlock(&link->lock);
	while (refused.length)
		refuse_question(link, g_queue_pop_head(&refused));
}

void link_drop_questions(Link *link)
{
	while (link->unclaimed.length) {
		g_autofree Unclaimed *question = g_queue_pop_head(&link->unclaimed);

		letter_free(question->letter);
	}
}

/* While several clients' requests are open, a question waits for all but its own to end. */
static void take_question(Link *link, Exchange *on, const Message *message)
{
	Letter *letter = letter_new(NEWS_QUESTION, message->params);
	bool several, kept;

	letter->method = raw_string(message->method);
	letter->id = raw_copy(message->id);
	if (g_strcmp0(letter->method, "ping") == 0) {
		link_respond(link, letter->id, "{}", false);
		letter_free(letter);
		return;
	}
	g_mutex_lock(&link->lock);
	kept = letter->method && pass_question(find_cause(link, on, &several), letter);
	if (!kept && letter->method && several && link->unclaimed.length < MAX_QUESTIONS) {
		Unclaimed question = { letter, link->last_id, deadline_in(UNCLAIMED_SECONDS) };

		g_queue_push_tail(&link->unclaimed, g_memdup2(&question, sizeof question));
		kept = true;
	}
	g_mutex_unlock(&link->lock);
	if (!kept)
		refuse_question(link, letter);
}

static Exchange *find_listener(Link *link, Exchange *on, const char *method, Raw params)
{
	g_autofree char *level = NULL;
	Exchange *exchange;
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
	exchange = find_cause(link, on, &several);
	return exchange && exchange->log_level < G_MAXINT &&
			       link_rank_level(level) >= exchange->log_level
		       ? exchange
		       : NULL;
}

static void take_notice(Link *link, Exchange *on, const Message *message)
{
	g_autofree char *method = raw_string(message->method);
	Exchange *exchange;

	if (!method || message->params.length > MAX_NOTICE_BYTES)
		return;
	g_mutex_lock(&link->lock);
	exchange = find_listener(link, on, method, message->params);
	if (exchange && exchange->inbox.length < MAX_QUEUED_NOTICES) {
		Letter *letter = letter_new(NEWS_NOTICE, message->params);

		letter->method = g_strdup(method);
		put(exchange, letter);
	}
	g_mutex_unlock(&link->lock);
	if (!exchange)
		link->owner.notify(link->owner.data, method, message->params);
}

static Letter *read_reply(const Message *message)
{
	g_autoptr(GError) error = NULL;

	if (raw_kind(message->result) == '{')
		return letter_new(NEWS_RESULT, message->result);
	if (raw_kind(raw_get(message->error, "message")) == '"' &&
	    raw_int(raw_get(message->error, "code"), G_MININT64) != G_MININT64)
		return letter_new(NEWS_ERROR, message->error);
	if (message->error.text)
		error_set(&error, ERR_FAILED, "it answered with the error %.*s",
			  RAW_FORMAT(message->error));
	else
		error_set(&error, ERR_FAILED, "its reply is not valid JSON-RPC; mend the server");
	return letter_new_failure(error);
}

static bool take_reply(Link *link, Exchange *on, const Message *message)
{
	g_autoptr(Letter) letter = read_reply(message);
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&link->lock);
	Exchange *exchange = find(link, message->id);

	if (!exchange && on && !on->ended && message->error.text && raw_int(message->id, 0) == 0)
		exchange = on;
	if (exchange)
		put(exchange, g_steal_pointer(&letter));
	return exchange;
}

static void take(Link *link, Exchange *on, Raw json)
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

void link_deliver(Link *link, Exchange *on, const char *text, gsize length)
{
	Raw json = raw_parse(text, length);
	g_autofree char *mended = NULL;

	if (!json.text && !g_utf8_validate_len(text, length, NULL)) {
		mended = g_utf8_make_valid(text, length);
		json = raw_parse(mended, strlen(mended));
	}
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
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&link->lock);
	gint64 now = g_get_monotonic_time();
	gint64 cost = COST_PER_MESSAGE + bytes / BYTES_PER_MICROSECOND;

	link->quiet_at = MIN(MAX(link->quiet_at, now) + cost, now + CHATTER_BURST + CHATTER_REST);
}

int link_rest_milliseconds(Link *link)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&link->lock);

	return milliseconds_until(link->quiet_at - CHATTER_BURST);
}

void exchange_fail(Exchange *exchange, const GError *error)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&exchange->link->lock);

	if (!exchange->ended)
		put(exchange, letter_new_failure(error));
}

void link_retire(Link *link, const GError *why, bool broken)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&link->lock);

	if (!link->retired)
		link->retired = g_error_copy(why);
	link->broken |= broken;
	while (broken && link->exchanges.length)
		put(link->exchanges.head->data, letter_new_failure(why));
	bell_ring(link->owner.bell);
}
