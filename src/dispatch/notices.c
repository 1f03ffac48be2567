#include "dispatch/notices.h"

#include "base/lock.h"

#define MAX_SUBSCRIBERS 10000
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
} Interest;

/* clang-format off */
static const Record interest_record = RECORD(Interest,
	FIELD(Interest, listen, STRING),
	FIELD(Interest, lists, INT),
	FIELD(Interest, uris, STRINGS),
	FIELD(Interest, level, STRING));
/* clang-format on */

typedef struct {
	char *listen;
	int lists;
	const char *level;  /* static; may be NULL */
	GHashTable *uris;   /* to the upstream at which each is subscribed */
	Endpoint *endpoint; /* whose lists the client knows */
	Channel *channel;   /* NULL while the session has no stream */
	gint64 last_seen;
} Subscriber;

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
	GHashTable *subscribers; /* by a session's scope, for a listen followed by its id */
};

/* ---- Ears ---- */

static void subscriber_free(void *data)
{
	Subscriber *subscriber = data;
	GHashTableIter iter;
	void *uri, *upstream;

	g_hash_table_iter_init(&iter, subscriber->uris);
	while (g_hash_table_iter_next(&iter, &uri, &upstream))
		upstreams_subscribe(subscriber->endpoint->services->upstreams, upstream, uri,
				    false);
	g_hash_table_unref(subscriber->uris);
	g_clear_pointer(&subscriber->channel, channel_unref);
	endpoint_unref(subscriber->endpoint);
	g_free(subscriber->listen);
	g_free(subscriber);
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
	const Subscriber *subscriber = value;

	return !subscriber->channel && subscriber->last_seen < *(gint64 *)since;
}

/* Sessions that were never ended must not keep out those that are there. */
static bool make_room(GHashTable *subscribers)
{
	gint64 now = g_get_monotonic_time();

	for (gint64 age = MEMORY; age && g_hash_table_size(subscribers) >= MAX_SUBSCRIBERS;
	     age /= 2)
		g_hash_table_foreach_remove(subscribers, is_stale, &(gint64){ now - age });
	return g_hash_table_size(subscribers) < MAX_SUBSCRIBERS;
}

/* With the lock held. Makes it if need be; NULL for a client without a session, or past the limit.
 */
static Subscriber *subscriber_for(const Session *session, const char *listen)
{
	GHashTable *subscribers = notices_of(session)->subscribers;
	g_autofree char *key = key_of(session, listen);
	Subscriber *subscriber = key ? g_hash_table_lookup(subscribers, key) : NULL;

	if (!subscriber && key && make_room(subscribers)) {
		subscriber = g_new(Subscriber, 1);
		*subscriber = (Subscriber){
			.listen = g_strdup(listen),
			.lists = listen ? 0 : ALL_LISTS,
			.uris = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
			.endpoint = endpoint_ref(session->endpoint),
		};
		g_hash_table_insert(subscribers, g_steal_pointer(&key), subscriber);
	}
	if (subscriber)
		subscriber->last_seen = g_get_monotonic_time();
	return subscriber;
}

static void subscriber_attach(Subscriber *subscriber, Channel *channel)
{
	g_clear_pointer(&subscriber->channel, channel_unref);
	subscriber->channel = channel_ref(channel);
}

static bool subscriber_subscribe(Subscriber *subscriber, const Endpoint *endpoint, const char *uri)
{
	const char *upstream = endpoint_route_resource(endpoint, uri);

	if (g_hash_table_contains(subscriber->uris, uri))
		return true;
	if (!upstream || g_hash_table_size(subscriber->uris) >= MAX_URIS ||
	    strlen(uri) > MAX_URI_BYTES)
		return false;
	g_hash_table_insert(subscriber->uris, g_strdup(uri), g_strdup(upstream));
	upstreams_subscribe(endpoint->services->upstreams, upstream, uri, true);
	return true;
}

/* `members` each end with a comma. */
static void subscriber_tell(const Subscriber *subscriber, const char *method, const char *members)
{
	g_autoptr(GString) params = g_string_new("{"), message = g_string_new(NULL);

	if (!subscriber->channel || channel_is_clogged(subscriber->channel))
		return;
	if (subscriber->listen)
		g_string_append_printf(params, "\"_meta\":{\"" MCP_PREFIX "subscriptionId\":%s},",
				       subscriber->listen);
	raw_close(g_string_append(params, members), '}');
	rpc_request(message, NULL, method, params->str);
	channel_send(subscriber->channel, message->str);
}

static bool list_differs(const Endpoint *one, const Endpoint *other, ItemKind kind)
{
	return !g_str_equal(one->listings[kind], other->listings[kind]);
}

/* Tells it of the lists that differ from those that it knows. Takes over `endpoint`. */
static void subscriber_update(Subscriber *subscriber, Endpoint *endpoint)
{
	for (guint i = 0; endpoint != subscriber->endpoint && i < G_N_ELEMENTS(lists); i++) {
		if ((subscriber->lists & (1 << i)) &&
		    (list_differs(subscriber->endpoint, endpoint, lists[i].first) ||
		     list_differs(subscriber->endpoint, endpoint, lists[i].last)))
			subscriber_tell(subscriber, lists[i].method, "");
	}
	endpoint_unref(subscriber->endpoint);
	subscriber->endpoint = endpoint;
}

/* ---- News, on the main loop ---- */

static void tell_lists(void *key, void *value, void *gateway)
{
	Subscriber *subscriber = value;
	Endpoint *endpoint =
		subscriber->channel ? gateway_renew(gateway, subscriber->endpoint, NULL) : NULL;

	if (endpoint)
		subscriber_update(subscriber, endpoint);
	else if (subscriber->channel)
		g_clear_pointer(&subscriber->channel, channel_unref); /* its endpoint is gone */
}

static void tell_update(void *key, void *value, void *data)
{
	const Subscriber *subscriber = value;
	const char *news = data;
	const char *uri = strchr(news, '\n') + 1,
		   *upstream = g_hash_table_lookup(subscriber->uris, uri);
	g_autoptr(GString) members = NULL;

	if (!upstream || !g_str_has_prefix(news, upstream) || news + strlen(upstream) != uri - 1 ||
	    !strv_has((Strings)subscriber->endpoint->upstreams, upstream))
		return;
	members = g_string_new("\"uri\":");
	json_quote(members, uri, -1);
	subscriber_tell(subscriber, "notifications/resources/updated",
			g_string_append_c(members, ',')->str);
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

	{
		LOCK(inbox);

		g_source_set_ready_time(inbox->alarm, -1);
		changed = inbox->changed;
		updated = inbox->updated;
		inbox->changed = false;
		inbox->updated = set_new();
	}

	updates = g_hash_table_get_keys_as_array(updated, NULL);
	LOCK(notices);
	if (changed)
		g_hash_table_foreach(notices->subscribers, tell_lists, notices->gateway);
	for (void **update = updates; *update; update++)
		g_hash_table_foreach(notices->subscribers, tell_update, *update);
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

	if (g_hash_table_size(inbox->updated) < MAX_SUBSCRIBERS && strlen(uri) <= MAX_URI_BYTES)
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
		.subscribers =
			g_hash_table_new_full(g_str_hash, g_str_equal, g_free, subscriber_free),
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
	g_hash_table_unref(notices->subscribers);
	g_mutex_clear(&notices->inbox.lock);
	g_mutex_clear(&notices->lock);
	g_free(notices);
}

/* ---- Streams ---- */

/* The news of a change may have gone round since the session took its endpoint. */
static void catch_up(const Session *session, Subscriber *subscriber)
{
	tell_lists(NULL, subscriber, notices_of(session)->gateway);
}

void notices_attach(const Session *session, Channel *channel)
{
	LOCK(notices_of(session));
	Subscriber *subscriber = subscriber_for(session, NULL);

	if (!subscriber)
		return;
	subscriber_attach(subscriber, channel);
	subscriber_update(subscriber, endpoint_ref(session->endpoint));
	catch_up(session, subscriber);
}

static gboolean loses_all(void *key, void *value, void *channel)
{
	Subscriber *subscriber = value;

	if (subscriber->channel != channel)
		return FALSE;
	g_clear_pointer(&subscriber->channel, channel_unref);
	subscriber->last_seen = g_get_monotonic_time();
	return subscriber->listen || (!subscriber->level && !g_hash_table_size(subscriber->uris));
}

void notices_detach(Notices *notices, Channel *channel)
{
	LOCK(notices);

	g_hash_table_foreach_remove(notices->subscribers, loses_all, channel);
}

void notices_forget(Notices *notices, const char *scope)
{
	LOCK(notices);

	if (scope)
		g_hash_table_remove(notices->subscribers, scope);
}

void notices_sweep(Notices *notices)
{
	gint64 since = g_get_monotonic_time() - MEMORY;
	LOCK(notices);

	g_hash_table_foreach_remove(notices->subscribers, is_stale, &since);
}

void notices_cancel(const Session *session, const char *id)
{
	g_autofree char *key = key_of(session, id);

	notices_forget(notices_of(session), key);
}

/* ---- The methods ---- */

static RpcCode refuse_subscriber(const Session *session, const Request *request, GString *out)
{
	if (!session->id && !request->stateless)
		return rpc_error(
			out, request->message.id, RPC_INVALID_REQUEST, NULL,
			"this takes a session; send the 'Mcp-Session-Id' that 'initialize' "
			"gave");
	return rpc_error(out, request->message.id, RPC_INTERNAL_ERROR, NULL,
			 "%d clients are listening already; try again later", MAX_SUBSCRIBERS);
}

/* Subscribes it to as much of `filter` as there is, and appends that part. */
static void grant(Subscriber *subscriber, const Endpoint *endpoint, Raw filter, GString *granted)
{
	Raw uris = raw_get(filter, "resourceSubscriptions");

	for (guint i = 0; i < G_N_ELEMENTS(lists); i++) {
		if (raw_is(raw_get(filter, lists[i].filter), "true") &&
		    (!i || endpoint->upstreams)) {
			subscriber->lists |= 1 << i;
			g_string_append_printf(granted, "\"%s\":true,", lists[i].filter);
		}
	}
	if (!uris.text || !endpoint->upstreams)
		return;
	g_string_append(granted, "\"resourceSubscriptions\":[");
	raw_foreach(entry, uris) {
		g_autofree char *uri = raw_string(entry.value);

		if (uri && subscriber_subscribe(subscriber, endpoint, uri)) {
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
	Subscriber *subscriber;

	if (raw_kind(filter) != '{' || session->no_progress)
		return rpc_error(
			out, request->message.id, RPC_INVALID_PARAMS, NULL,
			"listening takes 'params.notifications', and a client that accepts "
			"an event stream");
	subscriber = subscriber_for(session, request->message.id);
	if (!subscriber)
		return refuse_subscriber(session, request, out);
	subscriber_attach(subscriber, session_channel(session));
	grant(subscriber, session->endpoint, filter, members);
	raw_close(members, '}');
	subscriber_tell(subscriber, "notifications/subscriptions/acknowledged", members->str);
	catch_up(session, subscriber);
	session->listens = session->resubscribed = true;
	return RPC_OK;
}

RpcCode notices_subscribe(Session *session, const Request *request, GString *out)
{
	g_autofree char *uri = rpc_copy_param(&request->message, "uri");
	LOCK(notices_of(session));
	Subscriber *subscriber;

	if (!uri || !endpoint_route_resource(session->endpoint, uri))
		return request_refuse_resource(request, uri, out);
	subscriber = subscriber_for(session, NULL);
	if (!subscriber)
		return refuse_subscriber(session, request, out);
	if (!subscriber_subscribe(subscriber, session->endpoint, uri))
		return rpc_error(out, request->message.id, RPC_INVALID_PARAMS, NULL,
				 "a session can subscribe to %d resources, with URIs of up to %d "
				 "bytes; unsubscribe from one first",
				 MAX_URIS, MAX_URI_BYTES);
	session->resubscribed = true;
	return request_acknowledge(request, out);
}

RpcCode notices_unsubscribe(Session *session, const Request *request, GString *out)
{
	g_autofree char *uri = rpc_copy_param(&request->message, "uri");
	LOCK(notices_of(session));
	const Subscriber *subscriber = uri ? subscriber_for(session, NULL) : NULL;
	const char *upstream = subscriber ? g_hash_table_lookup(subscriber->uris, uri) : NULL;

	if (upstream) {
		upstreams_subscribe(session->endpoint->services->upstreams, upstream, uri, false);
		g_hash_table_remove(subscriber->uris, uri);
		session->resubscribed = true;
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
	Subscriber *subscriber;

	if (!level)
		return rpc_error(out, request->message.id, RPC_INVALID_PARAMS, NULL,
				 "'params.level' must be a log level, from 'debug' to 'emergency'");
	subscriber = subscriber_for(session, NULL);
	if (!subscriber)
		return refuse_subscriber(session, request, out);
	subscriber->level = level;
	session->resubscribed = true;
	return request_acknowledge(request, out);
}

const char *notices_log_level(const Session *session, const Request *request)
{
	g_autofree char *scope = request->stateless ? NULL : session_scope(session);
	Notices *notices = notices_of(session);
	LOCK(notices);
	Subscriber *subscriber = scope ? g_hash_table_lookup(notices->subscribers, scope) : NULL;

	if (request->stateless)
		return read_level(raw_get(request->message.meta, MCP_PREFIX "logLevel"));
	if (subscriber)
		subscriber->last_seen = g_get_monotonic_time();
	return subscriber && subscriber->level ? subscriber->level : USUAL_LEVEL;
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
	const Subscriber *subscriber;
	LOCK(notices_of(session));

	g_hash_table_iter_init(&iter, notices_of(session)->subscribers);
	while (g_hash_table_iter_next(&iter, NULL, (void **)&subscriber)) {
		g_autofree void **uris = NULL;
		g_autofree char *text = NULL;

		if (subscriber->channel != session->channel)
			continue;
		uris = g_hash_table_get_keys_as_array(subscriber->uris, NULL);
		text = record_print(&interest_record,
				    &(Interest){ subscriber->listen, subscriber->lists, (GStrv)uris,
						 (char *)subscriber->level });
		strv_add(&saved, text);
	}
	return saved;
}

static void restore(const Session *session, const Interest *interest)
{
	LOCK(notices_of(session));
	Subscriber *subscriber = subscriber_for(session, interest->listen);
	int offered = session->endpoint->upstreams ? ALL_LISTS : TOOLS_ONLY;

	if (!subscriber)
		return;
	subscriber_attach(subscriber, session->channel);
	subscriber->lists = interest->lists;
	subscriber->level = levels[rank(interest->level)];
	strv_foreach(uri, interest->uris)
		subscriber_subscribe(subscriber, session->endpoint, *uri);
	for (guint i = 0; i < G_N_ELEMENTS(lists); i++) {
		if (subscriber->lists & offered & (1 << i))
			subscriber_tell(subscriber, lists[i].method, "");
	}
}

void notices_restore(const Session *session, Strings saved)
{
	strv_foreach(text, saved) {
		Interest interest = { 0 };

		if (record_parse(&interest_record, *text, &interest, NULL))
			restore(session, &interest);
		record_clear(&interest_record, &interest);
	}
}
