#include "dispatch/notices.h"

#include "base/lock.h"

#define MAX_EARS 10000
#define MAX_URIS 1000
#define MAX_URI_BYTES 8192
#define MEMORY G_TIME_SPAN_HOUR
#define USUAL_LEVEL "info"

static const char *const levels[] = { "debug",	  "info",  "notice",	"warning", "error",
				      "critical", "alert", "emergency", NULL };

/* The lists, with the name under which subscriptions/listen asks for each. */
static const struct {
	const char *filter, *method;
	ItemKind first, last;
} lists[] = {
	{ "toolsListChanged", "notifications/tools/list_changed", ITEM_TOOL, ITEM_TOOL },
	{ "promptsListChanged", "notifications/prompts/list_changed", ITEM_PROMPT, ITEM_PROMPT },
	{ "resourcesListChanged", "notifications/resources/list_changed", ITEM_RESOURCE,
	  ITEM_TEMPLATE },
};

#define TOOLS_ONLY 1
#define ALL_LISTS ((1 << G_N_ELEMENTS(lists)) - 1)

/* What a client asked to hear. */
typedef struct {
	char *listen; /* the id of its subscriptions/listen, as JSON text; NULL for a session's */
	int lists;    /* a bit for each row above */
	GStrv uris;
	char *level;
} Wish;

/* clang-format off */
static const Record wish_record = RECORD(Wish,
	FIELD(Wish, listen, STRING),
	FIELD(Wish, lists, INT),
	FIELD(Wish, uris, STRINGS),
	FIELD(Wish, level, STRING));
/* clang-format on */

typedef struct {
	char *listen;
	int lists;
	const char *level;  /* static; may be NULL */
	GHashTable *uris;   /* to the upstream at which each is subscribed */
	Endpoint *endpoint; /* whose lists the client knows */
	Channel *channel;   /* NULL while the session has no stream */
	gint64 last_seen;
} Ear;

/* Others take note here while they hold their own locks, so nothing is called under this one. */
typedef struct {
	GMutex lock;
	bool changed;
	GHashTable *updated; /* a set of "UPSTREAM\nURI" */
	GSource *alarm;
} Inbox;

struct Notices {
	Gateway *gateway;
	Inbox inbox;
	GMutex lock;
	GHashTable *ears; /* by a session's scope, for a listen followed by its id */
};

/* ---- Ears ---- */

static void ear_free(void *data)
{
	Ear *ear = data;
	GHashTableIter iter;
	void *uri, *upstream;

	g_hash_table_iter_init(&iter, ear->uris);
	while (g_hash_table_iter_next(&iter, &uri, &upstream))
		upstreams_subscribe(ear->endpoint->services->upstreams, upstream, uri, false);
	g_hash_table_unref(ear->uris);
	g_clear_pointer(&ear->channel, channel_unref);
	endpoint_unref(ear->endpoint);
	g_free(ear->listen);
	g_free(ear);
}

/* A listen over HTTP has no session to be cancelled in; it ends with its stream. */
static char *key_of(const Session *session, const char *listen)
{
	g_autofree char *scope = session_scope(session);

	if (listen && (!scope || session->headers))
		return text_random(SESSION_ID_LENGTH);
	return listen ? g_strconcat(scope, "\n", listen, NULL) : g_steal_pointer(&scope);
}

static gboolean is_stale(void *key, void *value, void *since)
{
	const Ear *ear = value;

	return !ear->channel && ear->last_seen < *(gint64 *)since;
}

/* Sessions that were never ended must not keep out those that are there. */
static bool make_room(GHashTable *ears)
{
	gint64 now = g_get_monotonic_time();

	for (gint64 age = MEMORY; age && g_hash_table_size(ears) >= MAX_EARS; age /= 2)
		g_hash_table_foreach_remove(ears, is_stale, &(gint64){ now - age });
	return g_hash_table_size(ears) < MAX_EARS;
}

/* With the lock held. Makes it if need be; NULL for a client without a session, or past the limit.
 */
static Ear *ear_for(const Session *session, const char *listen)
{
	GHashTable *ears = notices_of(session)->ears;
	g_autofree char *key = key_of(session, listen);
	Ear *ear = key ? g_hash_table_lookup(ears, key) : NULL;

	if (!ear && key && make_room(ears)) {
		ear = g_new(Ear, 1);
		*ear = (Ear){
			.listen = g_strdup(listen),
			.lists = listen ? 0 : ALL_LISTS,
			.uris = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
			.endpoint = endpoint_ref(session->endpoint),
		};
		g_hash_table_insert(ears, g_steal_pointer(&key), ear);
	}
	if (ear)
		ear->last_seen = g_get_monotonic_time();
	return ear;
}

static void ear_attach(Ear *ear, Channel *channel)
{
	g_clear_pointer(&ear->channel, channel_unref);
	ear->channel = channel_ref(channel);
}

static bool ear_subscribe(Ear *ear, const Endpoint *endpoint, const char *uri)
{
	const char *upstream = endpoint_route_resource(endpoint, uri);

	if (g_hash_table_contains(ear->uris, uri))
		return true;
	if (!upstream || g_hash_table_size(ear->uris) >= MAX_URIS || strlen(uri) > MAX_URI_BYTES)
		return false;
	g_hash_table_insert(ear->uris, g_strdup(uri), g_strdup(upstream));
	upstreams_subscribe(endpoint->services->upstreams, upstream, uri, true);
	return true;
}

/* `members` each end with a comma. */
static void ear_tell(const Ear *ear, const char *method, const char *members)
{
	g_autoptr(GString) params = g_string_new("{"), message = g_string_new(NULL);

	if (!ear->channel || channel_is_clogged(ear->channel))
		return;
	if (ear->listen)
		g_string_append_printf(params, "\"_meta\":{\"" MCP_PREFIX "subscriptionId\":%s},",
				       ear->listen);
	raw_close(g_string_append(params, members), '}');
	rpc_request(message, NULL, method, params->str);
	channel_send(ear->channel, message->str);
}

static bool list_differs(const Endpoint *one, const Endpoint *other, ItemKind kind)
{
	return !g_str_equal(one->listings[kind], other->listings[kind]);
}

/* Tells it of the lists that differ from those that it knows. Takes over `endpoint`. */
static void ear_update(Ear *ear, Endpoint *endpoint)
{
	for (guint i = 0; endpoint != ear->endpoint && i < G_N_ELEMENTS(lists); i++) {
		if ((ear->lists & (1 << i)) &&
		    (list_differs(ear->endpoint, endpoint, lists[i].first) ||
		     list_differs(ear->endpoint, endpoint, lists[i].last)))
			ear_tell(ear, lists[i].method, "");
	}
	endpoint_unref(ear->endpoint);
	ear->endpoint = endpoint;
}

/* ---- News, on the main loop ---- */

static void tell_lists(void *key, void *value, void *gateway)
{
	Ear *ear = value;
	Endpoint *endpoint = ear->channel ? gateway_renew(gateway, ear->endpoint, NULL) : NULL;

	if (endpoint)
		ear_update(ear, endpoint);
	else if (ear->channel)
		g_clear_pointer(&ear->channel, channel_unref); /* its endpoint is gone */
}

static void tell_update(void *key, void *value, void *data)
{
	const Ear *ear = value;
	const char *news = data;
	const char *uri = strchr(news, '\n') + 1, *upstream = g_hash_table_lookup(ear->uris, uri);
	g_autoptr(GString) members = NULL;

	if (!upstream || !g_str_has_prefix(news, upstream) || news + strlen(upstream) != uri - 1 ||
	    !strv_has((Strings)ear->endpoint->upstreams, upstream))
		return;
	members = g_string_new("\"uri\":");
	json_quote(members, uri, -1);
	ear_tell(ear, "notifications/resources/updated", g_string_append_c(members, ',')->str);
}

static GHashTable *set_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static gboolean spread_news(void *data)
{
	Notices *notices = data;
	Inbox *inbox = &notices->inbox;
	g_autoptr(GHashTable) updated = NULL;
	g_autofree void **updates = NULL;
	bool changed;

	g_mutex_lock(&inbox->lock);
	g_source_set_ready_time(inbox->alarm, -1);
	changed = inbox->changed;
	updated = inbox->updated;
	inbox->changed = false;
	inbox->updated = set_new();
	g_mutex_unlock(&inbox->lock);

	updates = g_hash_table_get_keys_as_array(updated, NULL);
	g_mutex_lock(&notices->lock);
	if (changed)
		g_hash_table_foreach(notices->ears, tell_lists, notices->gateway);
	for (void **update = updates; *update; update++)
		g_hash_table_foreach(notices->ears, tell_update, *update);
	g_mutex_unlock(&notices->lock);
	return G_SOURCE_CONTINUE;
}

static void note_change(Inbox *inbox)
{
	LOCK(inbox);

	inbox->changed = true;
	g_source_set_ready_time(inbox->alarm, 0);
}

static void note_event(void *inbox, const Event *event)
{
	if (event->kind == EVENT_CONFIG || event->kind == EVENT_TOOLS)
		note_change(inbox);
}

static void note_update(void *data, const char *upstream, const char *uri)
{
	Inbox *inbox = data;
	LOCK(inbox);

	if (g_hash_table_size(inbox->updated) < MAX_EARS && strlen(uri) <= MAX_URI_BYTES)
		g_hash_table_add(inbox->updated, g_strconcat(upstream, "\n", uri, NULL));
	g_source_set_ready_time(inbox->alarm, 0);
}

static gboolean sound_alarm(GSource *source, GSourceFunc callback, void *data)
{
	return callback(data);
}

Notices *notices_new(Gateway *gateway)
{
	static GSourceFuncs alarm = { .dispatch = sound_alarm };
	const Services *services = gateway_services(gateway);
	Notices *notices = g_new(Notices, 1);

	*notices = (Notices){
		.gateway = gateway,
		.inbox = { .updated = set_new(), .alarm = g_source_new(&alarm, sizeof(GSource)) },
		.ears = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, ear_free),
	};
	g_mutex_init(&notices->lock);
	g_mutex_init(&notices->inbox.lock);
	g_source_set_callback(notices->inbox.alarm, spread_news, notices, NULL);
	g_source_attach(notices->inbox.alarm, NULL);
	events_listen(services->events, note_event, &notices->inbox);
	upstreams_on_update(services->upstreams, note_update, &notices->inbox);
	return notices;
}

void notices_free(Notices *notices)
{
	const Services *services = gateway_services(notices->gateway);

	upstreams_on_update(services->upstreams, NULL, NULL);
	events_leave(services->events, &notices->inbox);
	g_source_destroy(notices->inbox.alarm);
	g_source_unref(notices->inbox.alarm);
	g_hash_table_unref(notices->inbox.updated);
	g_hash_table_unref(notices->ears);
	g_mutex_clear(&notices->inbox.lock);
	g_mutex_clear(&notices->lock);
	g_free(notices);
}

/* ---- Streams ---- */

/* The news of a change may have gone round since the session took its endpoint. */
static void catch_up(const Session *session, Ear *ear)
{
	tell_lists(NULL, ear, notices_of(session)->gateway);
}

void notices_attach(const Session *session, Channel *channel)
{
	LOCK(notices_of(session));
	Ear *ear = ear_for(session, NULL);

	if (!ear)
		return;
	ear_attach(ear, channel);
	ear_update(ear, endpoint_ref(session->endpoint));
	catch_up(session, ear);
}

static gboolean loses_all(void *key, void *value, void *channel)
{
	Ear *ear = value;

	if (ear->channel != channel)
		return FALSE;
	g_clear_pointer(&ear->channel, channel_unref);
	ear->last_seen = g_get_monotonic_time();
	return ear->listen || (!ear->level && !g_hash_table_size(ear->uris));
}

void notices_detach(Notices *notices, Channel *channel)
{
	LOCK(notices);

	g_hash_table_foreach_remove(notices->ears, loses_all, channel);
}

void notices_forget(Notices *notices, const char *scope)
{
	LOCK(notices);

	if (scope)
		g_hash_table_remove(notices->ears, scope);
}

void notices_sweep(Notices *notices)
{
	gint64 since = g_get_monotonic_time() - MEMORY;
	LOCK(notices);

	g_hash_table_foreach_remove(notices->ears, is_stale, &since);
}

void notices_cancel(const Session *session, const char *id)
{
	g_autofree char *key = key_of(session, id);

	notices_forget(notices_of(session), key);
}

/* ---- The methods ---- */

static RpcCode refuse_ear(const Session *session, const Request *request, GString *out)
{
	if (!session->id && !request->stateless)
		return rpc_error(
			out, request->message.id, RPC_INVALID_REQUEST, NULL,
			"this takes a session; send the 'Mcp-Session-Id' that 'initialize' "
			"gave");
	return rpc_error(out, request->message.id, RPC_INTERNAL_ERROR, NULL,
			 "%d clients are listening already; try again later", MAX_EARS);
}

/* Subscribes it to as much of `filter` as there is, and appends that part. */
static void grant(Ear *ear, const Endpoint *endpoint, Raw filter, GString *granted)
{
	Raw uris = raw_get(filter, "resourceSubscriptions");

	for (guint i = 0; i < G_N_ELEMENTS(lists); i++) {
		if (raw_is(raw_get(filter, lists[i].filter), "true") &&
		    (!i || endpoint->upstreams)) {
			ear->lists |= 1 << i;
			g_string_append_printf(granted, "\"%s\":true,", lists[i].filter);
		}
	}
	if (!uris.text || !endpoint->upstreams)
		return;
	g_string_append(granted, "\"resourceSubscriptions\":[");
	raw_foreach(entry, uris) {
		g_autofree char *uri = raw_string(entry.value);

		if (uri && ear_subscribe(ear, endpoint, uri)) {
			json_quote(granted, uri, -1);
			g_string_append_c(granted, ',');
		}
	}
	raw_close(granted, ']');
}

RpcCode notices_listen(Session *session, const Request *request, GString *out)
{
	Raw filter = raw_get(request->message.params, "notifications");
	g_autoptr(GString) members = g_string_new("\"notifications\":{");
	LOCK(notices_of(session));
	Ear *ear;

	if (raw_kind(filter) != '{' || session->no_progress)
		return rpc_error(
			out, request->message.id, RPC_INVALID_PARAMS, NULL,
			"listening takes 'params.notifications', and a client that accepts "
			"an event stream");
	ear = ear_for(session, request->message.id);
	if (!ear)
		return refuse_ear(session, request, out);
	ear_attach(ear, session_channel(session));
	grant(ear, session->endpoint, filter, members);
	raw_close(members, '}');
	ear_tell(ear, "notifications/subscriptions/acknowledged", members->str);
	catch_up(session, ear);
	session->listens = session->wished = true;
	return RPC_OK;
}

RpcCode notices_subscribe(Session *session, const Request *request, GString *out)
{
	g_autofree char *uri = rpc_copy_param(&request->message, "uri");
	LOCK(notices_of(session));
	Ear *ear;

	if (!uri || !endpoint_route_resource(session->endpoint, uri))
		return request_refuse_resource(request, uri, out);
	ear = ear_for(session, NULL);
	if (!ear)
		return refuse_ear(session, request, out);
	if (!ear_subscribe(ear, session->endpoint, uri))
		return rpc_error(out, request->message.id, RPC_INVALID_PARAMS, NULL,
				 "a session can subscribe to %d resources, with URIs of up to %d "
				 "bytes; unsubscribe from one first",
				 MAX_URIS, MAX_URI_BYTES);
	session->wished = true;
	return request_acknowledge(request, out);
}

RpcCode notices_unsubscribe(Session *session, const Request *request, GString *out)
{
	g_autofree char *uri = rpc_copy_param(&request->message, "uri");
	LOCK(notices_of(session));
	const Ear *ear = uri ? ear_for(session, NULL) : NULL;
	const char *upstream = ear ? g_hash_table_lookup(ear->uris, uri) : NULL;

	if (upstream) {
		upstreams_subscribe(session->endpoint->services->upstreams, upstream, uri, false);
		g_hash_table_remove(ear->uris, uri);
		session->wished = true;
	}
	return request_acknowledge(request, out);
}

/* Its place among the levels; that of the end for one that is none. */
static guint rank(const char *level)
{
	guint place = 0;

	while (levels[place] && g_strcmp0(levels[place], level) != 0)
		place++;
	return place;
}

static const char *read_level(Raw value)
{
	g_autofree char *level = raw_string(value);

	return levels[rank(level)];
}

RpcCode notices_set_level(Session *session, const Request *request, GString *out)
{
	const char *level = read_level(raw_get(request->message.params, "level"));
	LOCK(notices_of(session));
	Ear *ear;

	if (!level)
		return rpc_error(out, request->message.id, RPC_INVALID_PARAMS, NULL,
				 "'params.level' must be a log level, from 'debug' to 'emergency'");
	ear = ear_for(session, NULL);
	if (!ear)
		return refuse_ear(session, request, out);
	ear->level = level;
	session->wished = true;
	return request_acknowledge(request, out);
}

const char *notices_log_level(const Session *session, const Request *request)
{
	g_autofree char *scope = request->stateless ? NULL : session_scope(session);
	Notices *notices = notices_of(session);
	LOCK(notices);
	Ear *ear = scope ? g_hash_table_lookup(notices->ears, scope) : NULL;

	if (request->stateless)
		return read_level(raw_get(request->message.meta, MCP_PREFIX "logLevel"));
	if (ear)
		ear->last_seen = g_get_monotonic_time();
	return ear && ear->level ? ear->level : USUAL_LEVEL;
}

bool notices_is_loud(Raw params, const char *level)
{
	return level && rank(read_level(raw_get(params, "level"))) >= rank(level);
}

/* ---- From one gateway to the next ---- */

GStrv notices_save(const Session *session)
{
	GStrv saved = NULL;
	GHashTableIter iter;
	const Ear *ear;
	LOCK(notices_of(session));

	g_hash_table_iter_init(&iter, notices_of(session)->ears);
	while (g_hash_table_iter_next(&iter, NULL, (void **)&ear)) {
		g_autofree void **uris = NULL;
		g_autofree char *text = NULL;

		if (ear->channel != session->channel)
			continue;
		uris = g_hash_table_get_keys_as_array(ear->uris, NULL);
		text = record_print(&wish_record, &(Wish){ ear->listen, ear->lists, (GStrv)uris,
							   (char *)ear->level });
		strv_add(&saved, text);
	}
	return saved;
}

static void restore(const Session *session, const Wish *wish)
{
	LOCK(notices_of(session));
	Ear *ear = ear_for(session, wish->listen);
	int offered = session->endpoint->upstreams ? ALL_LISTS : TOOLS_ONLY;

	if (!ear)
		return;
	ear_attach(ear, session->channel);
	ear->lists = wish->lists;
	ear->level = levels[rank(wish->level)];
	strv_foreach(uri, wish->uris)
		ear_subscribe(ear, session->endpoint, *uri);
	for (guint i = 0; i < G_N_ELEMENTS(lists); i++) {
		if (ear->lists & offered & (1 << i))
			ear_tell(ear, lists[i].method, "");
	}
}

void notices_restore(const Session *session, Strings saved)
{
	strv_foreach(text, saved) {
		Wish wish = { 0 };

		if (record_parse(&wish_record, *text, &wish, NULL))
			restore(session, &wish);
		record_clear(&wish_record, &wish);
	}
}
