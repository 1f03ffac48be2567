#include "upstream/link/subscriptions.h"

#include "json/json.h"

#define REPLY_SECONDS 1
#define LONGEST_DELAY_SECONDS 64

/* Sends `method` for each URI in the set `these` that the set `known` (may be NULL) lacks. */
static void ask_for_each(Link *link, const char *method, GHashTable *these, GHashTable *known)
{
	g_autoptr(GList) uris = these ? g_hash_table_get_keys(these) : NULL;

	for (GList *uri = uris; uri; uri = uri->next) {
		g_autoptr(GString) params = g_string_new("\"uri\":");

		json_quote(params, uri->data, -1);
		if (!known || !g_hash_table_contains(known, uri->data))
			incoming_free(link_ask(link, method, params->str,
					       link->owner.settings->start_seconds));
	}
}

/* NULL when there is nothing to listen for. */
static char *describe_interest(const Link *link, GHashTable *set)
{
	g_autoptr(GString) params = g_string_new("\"notifications\":{");
	g_autoptr(GList) uris = g_hash_table_get_keys(set);
	gsize empty = params->len;

	strv_foreach(list, STRINGS("tools", "prompts", "resources")) {
		if (raw_is(raw_get(raw_get(raw_of(link->capabilities), *list), "listChanged"),
			   "true"))
			g_string_append_printf(params, "\"%sListChanged\":true,", *list);
	}
	for (GList *uri = uris; uri; uri = uri->next) {
		json_quote(g_string_append(params, uri->prev ? "" : "\"resourceSubscriptions\":["),
			   uri->data, -1);
		g_string_append_c(params, uri->next ? ',' : ']');
	}
	if (params->len == empty)
		return NULL;
	raw_close(params, '}');
	return g_string_free(g_steal_pointer(&params), FALSE);
}

/* Returns whether a message came. A server that refuses to be listened to is not asked again. */
static bool listen_once(Subscriptions *subscriptions, gint64 deadline, GCancellable *stop)
{
	g_autoptr(Incoming) incoming = outgoing_step(subscriptions->listen, deadline, stop);

	if (incoming && incoming->kind == NEWS_NOTICE)
		subscriptions->breaks = 0;
	if (!incoming || incoming->kind < NEWS_RESULT)
		return incoming;
	g_clear_pointer(&subscriptions->listen, outgoing_free);
	if (incoming->kind != NEWS_ERROR)
		subscriptions->retry_at = deadline_in(
			MIN(1 << MIN(subscriptions->breaks, 10), LONGEST_DELAY_SECONDS));
	subscriptions->breaks++;
	return true;
}

/* The request before stays open until the new one is acknowledged, so that nothing is missed. */
static void listen_anew(Subscriptions *subscriptions, Link *link, GHashTable *uris)
{
	g_autoptr(Outgoing) before = g_steal_pointer(&subscriptions->listen);
	g_autofree char *params = describe_interest(link, uris);
	g_autoptr(Incoming) last = NULL;
	gint64 deadline = deadline_in(REPLY_SECONDS);
	GCancellable *stop = link->owner.stop;

	subscriptions->retry_at = 0;
	if (!params)
		return;
	subscriptions->listen = outgoing_open_own(link, "subscriptions/listen", params);
	while (!listen_once(subscriptions, deadline, stop) && milliseconds_until(deadline) &&
	       !g_cancellable_is_cancelled(stop))
		;
	last = before ? outgoing_await(before, 0) : NULL;
}

void subscriptions_update(Subscriptions *subscriptions, Link *link, GHashTable *uris)
{
	if (link_is_stateless(link)) {
		listen_anew(subscriptions, link, uris);
		return;
	}
	ask_for_each(link, "resources/subscribe", uris, subscriptions->uris);
	ask_for_each(link, "resources/unsubscribe", subscriptions->uris, uris);
	g_clear_pointer(&subscriptions->uris, g_hash_table_unref);
	subscriptions->uris = g_hash_table_ref(uris);
}

void subscriptions_wait(Subscriptions *subscriptions, int wakeup, gint64 deadline,
			GCancellable *stop)
{
	if (subscriptions->listen) {
		listen_once(subscriptions, deadline, stop);
		return;
	}
	wakeup_wait((Wait){ wakeup, g_cancellable_get_fd(stop), milliseconds_until(deadline) }, -1);
	g_cancellable_release_fd(stop);
}

void subscriptions_clear(Subscriptions *subscriptions)
{
	g_clear_pointer(&subscriptions->listen, outgoing_free);
	g_clear_pointer(&subscriptions->uris, g_hash_table_unref);
	*subscriptions = (Subscriptions){ 0 };
}
