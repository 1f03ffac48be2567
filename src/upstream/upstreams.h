/*
 * The pool of other MCP servers. It hides their transports and protocol eras behind one catalogue
 * and one blocking request. Thread-safe. Without upstreams it has no thread and touches no file.
 *
 * JSON passes as verbatim text on one line (see base/raw.h). The catalogue, health rows and errors
 * are masked; replies and what the callbacks get are not.
 */
#pragma once

#include <gio/gio.h>

#include "base/events.h"
#include "config/config.h"

typedef struct Upstreams Upstreams;

/* Publishes EVENT_TOOLS when the catalogue changes, and EVENT_UPSTREAM when a state does. */
Upstreams *upstreams_new(const Config *config, Events *events);

/*
 * Keeps the upstreams that did not change, and ends the others once their requests are done. Does
 * not wait and publishes nothing: the catalogue has changed by the time it returns.
 */
void upstreams_configure(Upstreams *pool, const Config *config);

/* Tells it of folders that a caller may write to. No program in them is started from now on. */
void upstreams_note_roots(Upstreams *pool, Strings roots);

/* Fails all requests, open and coming, and begins to end the children. */
void upstreams_stop(Upstreams *pool);

/* When no request and no watch is left. Waits for the children to end. */
void upstreams_free(Upstreams *pool);

/* ---- The catalogue ---- */

typedef enum {
	ITEM_TOOL,
	ITEM_PROMPT,
	ITEM_RESOURCE,
	ITEM_TEMPLATE,
	ITEM_KINDS
} ItemKind;

typedef struct {
	char *upstream;
	char *name;	/* as our clients know it: with the prefix, unless that is switched off */
	char *own_name; /* as the upstream knows it */
	char *uri;	/* of a resource, or a template's pattern; the same on both sides */
	char *json;	/* its entry in a list: with `name`, repaired, and otherwise verbatim */
	bool remote;	/* its upstream is on another machine */

	/* Of a tool: */
	char *description;			 /* may be empty */
	char *schema;				 /* of its input; an object schema */
	bool read_only, destructive, open_world; /* its annotations, or their defaults */
} UpstreamItem;

/*
 * Immutable. The same pointer means the same content. Of two items with one name or URI, it holds
 * that of the upstream which comes first in the configuration.
 */
typedef struct {
	GPtrArray *items[ITEM_KINDS];  /* UpstreamItem */
	GHashTable *index[ITEM_KINDS]; /* tools and prompts by `name`, the others by `uri` */
} UpstreamCatalog;

/* What is known now, also from earlier runs. Never waits, and starts nothing. */
UpstreamCatalog *upstreams_catalog(Upstreams *pool);
void upstream_catalog_unref(UpstreamCatalog *catalog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UpstreamCatalog, upstream_catalog_unref)

/* The resource with this URI, else the first template that matches it, else NULL. */
const UpstreamItem *upstream_catalog_route(const UpstreamCatalog *catalog, const char *uri);

/*
 * Call these before a list is shown, and before a name is given up as unknown. The first has unknown
 * and outdated catalogues fetched in the background, and returns whether there is nothing to wait
 * for. The second also waits for the unknown ones, but each holds callers up for 8 s at most, once.
 */
bool upstreams_demand(Upstreams *pool);
void upstreams_await(Upstreams *pool, GCancellable *cancel);

/* Has every upstream connect and list anew, at once. upstreams_await() then waits for that. */
void upstreams_refresh(Upstreams *pool);

/* ---- Requests ---- */

typedef struct {
	char *json; /* the `result` object or, with `is_error`, the `error` object */
	bool is_error;
} UpstreamReply;

void upstream_reply_clear(UpstreamReply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UpstreamReply, upstream_reply_clear)

/* All but `method` is optional. The callbacks run on the calling thread, with no lock held. */
typedef struct {
	const char *method;
	/* An object, with the upstream's own names. The protocol's keys in `_meta` are replaced. */
	const char *params;
	GCancellable *cancel;
	bool local_only; /* refuse a remote upstream */

	/* Gets the params of each progress notification. Their token is ours, so replace it. */
	void (*progress)(void *data, const char *params);

	/* Gets the params of each log message of `log_level` or above. */
	void (*log)(void *data, const char *params);
	const char *log_level;

	/*
	 * Answers a request of the server, of either era, by filling the zeroed `reply`; it may
	 * block. It only gets those that `capabilities`, the client's object of that name, allow.
	 */
	void (*ask)(void *data, const char *method, const char *params, UpstreamReply *reply);
	const char *capabilities;

	/*
	 * The client is stateless: an `input_required` result is returned as it is, not answered
	 * through `ask`, and `params` may carry `inputResponses` and `requestState`.
	 */
	bool passes_input;

	/*
	 * Tells one client from another; NULL is like no other. Where a transport does not say which
	 * request a log message or a question belongs to, it goes to a client only if that is certain.
	 */
	const char *client;

	/* Runs once, when no reply has come within a few milliseconds. */
	void (*slow)(void *data);
	void *data;
} UpstreamRequest;

/*
 * Sends a request, connecting or starting the upstream first if need be, and fills the zeroed
 * `reply`. A stateless server's result keeps its `resultType`, `ttlMs`, `cacheScope` and `_meta`.
 * Fails when there is no reply: with ERR_UNAVAILABLE, ERR_LIMIT (silence, size, too many requests),
 * ERR_DENIED, ERR_NOT_FOUND or ERR_CANCELLED, which the upstream is told of.
 */
bool upstreams_request(Upstreams *pool, const char *upstream, const UpstreamRequest *request,
		       UpstreamReply *reply, GError **error);

/* ---- Subscriptions ---- */

typedef struct UpstreamWatch UpstreamWatch;

/* Runs on any thread, with a lock held: it only takes note, and calls nothing here. */
typedef void (*UpstreamUpdated)(void *data, const char *uri);

/* Subscribes to a resource, also across restarts of its upstream. Waits for that a few seconds. */
UpstreamWatch *upstreams_watch(Upstreams *pool, const char *upstream, const char *uri,
			       UpstreamUpdated updated, void *data, GError **error);

/* Does not wait. Once this returns, `updated` runs no more. */
void upstream_watch_free(UpstreamWatch *watch);

/* ---- Health ---- */

typedef struct {
	char *name;
	const char *state; /* "idle" (not needed yet), "starting", "ready", "failed" or "off" */
	const char *transport; /* "stdio", "http" or "sse" */
	char *target;	       /* its program, or its address without credentials */
	char *version;	       /* of the protocol; NULL until it has answered */
	char *problem;	       /* why it failed or is off, and what to do; else NULL */
	GStrv notes;	       /* a line for each item that was repaired or dropped */
	guint counts[ITEM_KINDS];
	guint open_requests, starts;
} UpstreamHealth;

/* An UpstreamHealth for each configured upstream. Never waits, and starts nothing. */
GPtrArray *upstreams_health(Upstreams *pool);
