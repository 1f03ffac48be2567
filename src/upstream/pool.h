/*
 * What the parts behind upstreams.h share. Once an upstream is needed, it has a thread, its
 * connector, which connects, lists and subscribes. Calls use the connector's link on their own
 * threads.
 */
#pragma once

#include "base/lock.h"
#include "upstream/catalog/item_list.h"
#include "upstream/upstreams.h"

#define SESSION_IDLE_SECONDS 3600
#define LOCAL_ONLY "it is on another machine, which 'local_only' forbids"

/* One lock guards the pool and its upstreams. It is never held while waiting or publishing. */
struct Upstreams {
	Events *events;

	GMutex lock;
	GCond changed;
	Config *config;
	GStrv roots;
	GPtrArray *configured;	/* Upstream, in the configuration's order */
	GPtrArray *of_sessions; /* Upstream, of work sessions */
	GPtrArray *kept;	/* Upstream, while its connector runs */
	UpstreamCatalog *catalog;
	GHashTable *subscriptions; /* by upstream: a table of URIs and their counts */
	bool stopped;

	GMutex update_lock;
	UpstreamUpdated updated;
	void *updated_data;
};

typedef struct {
	/* Constant: */
	Upstreams *pool;
	UpstreamConfig settings;
	char *fingerprint;
	char *session;	 /* of a session's own; else NULL */
	const char *off; /* why it is not used; else NULL */
	bool remote;
	GCancellable *stop;

	int wakeup;	/* the connector's; -1 while there is none */
	bool dismissed; /* it ends with its last call */
	Link *link;	/* ready for calls, unless it is retired */
	Link *trying;	/* in its greeting */
	bool starting;
	GError *problem;
	const char *transport, *version;
	guint starts, failed_starts;
	guint failures;	 /* failures since its last reply */
	gint64 retry_at; /* no start before then */
	bool suspect;	 /* a call timed out: it may hang */

	guint open_calls;
	GArray *waiting; /* the wakeups of the calls that need the link */
	gint64 used;

	ItemList *item_lists[ITEM_KINDS];
	GStrv list_notes;
	gint64 listed; /* in Unix microseconds; 0 for never */
	bool outdated;
	bool refresh_asked;   /* the owner asked: no back-off applies */
	gint64 awaited_until; /* lists are held up for it until then; 0 before the first list */
	bool subscriptions_changed;
	gint64 held_until; /* calls wait that long for a subscription that came before them */
} Upstream;

/* ---- upstream.c ---- */

Upstream *upstream_new(Upstreams *pool, const Config *config, const UpstreamConfig *settings,
		       const char *session);
Upstream *upstream_ref(Upstream *upstream);
void upstream_unref(Upstream *upstream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Upstream, upstream_unref)

/* The catalogue of an earlier run, if that was the same upstream; and the reverse. */
void upstream_load_cache(Upstream *upstream, const Config *config);
void upstream_save_cache(const Upstream *upstream, const Config *config);
void upstream_remove_cache(const Upstream *upstream, const Config *config);

/* Takes the lock: `error` (may be NULL) is now what is wrong with it. Tells of a change. */
void upstream_report(Upstream *upstream, const GError *error);

/* With the lock held: */

/* A masked error of one line that names the upstream. */
GError *upstream_name_error(const Upstream *upstream, const GError *error);

void upstream_wake_calls(Upstream *upstream);

/* Lets it end when its calls are done, and drops a reference. */
void upstream_dismiss(Upstream *upstream);

UpstreamHealth *upstream_health(const Upstream *upstream);
void upstream_health_free(UpstreamHealth *health);

/* ---- connector.c ---- */

/* With the lock held: has the connector look again, starting one if need be. */
void connector_wake(Upstream *upstream);

/* ---- call.c ---- */

UpstreamCall *call_new(const UpstreamRequest *request);

/* With the lock held. `upstream` may be NULL, and then `name` is reported as unknown. */
UpstreamCall *call_address(UpstreamCall *call, Upstream *upstream, const char *name);

/* ---- pool.c ---- */

/* With the lock held: after a list has changed; and the counted URIs, or NULL for none. */
void pool_rebuild_catalog(Upstreams *pool);
GHashTable *pool_subscriptions(const Upstream *upstream);

/* Without it. `roots` may be NULL. */
Config *pool_config(Upstreams *pool, GStrv *roots);
void pool_publish(const Upstream *upstream, EventKind kind);
