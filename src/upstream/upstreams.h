/*
 * The pool of other MCP servers. It hides their transports and protocol eras behind one catalogue
 * and one kind of call. Thread-safe. Without upstreams it has no thread and touches no file.
 *
 * JSON passes as verbatim text on one line (see json/raw.h). The catalogue, health rows and errors
 * are masked; the JSON of news is not.
 */
#pragma once

#include <gio/gio.h>

#include "base/events.h"
#include "config/config.h"
#include "upstream/catalog/catalog.h"
#include "upstream/link/request.h"
#include "json/raw.h"

typedef struct Upstreams Upstreams;

/* Tells `events`, which may be NULL, when the catalogue (EVENT_TOOLS) or a state changes. */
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

/* When no call is left. Waits for the children to end. */
void upstreams_free(Upstreams *pool);

/* ---- The catalogue ---- */

/* What is known now, also from earlier runs. Never waits, and starts nothing. */
UpstreamCatalog *upstreams_catalog(Upstreams *pool);

/*
 * Call these before a list is shown, and before a name is given up as unknown. The first has
 * unknown and outdated catalogues fetched in the background, and returns whether there is nothing
 * to wait for. The second also waits for the unknown ones, but each holds callers up for 8 s at
 * most, once.
 */
bool upstreams_demand(Upstreams *pool);
void upstreams_await(Upstreams *pool, GCancellable *cancel);

/* Has every upstream connect and list anew, at once. upstreams_await() then waits for that. */
void upstreams_refresh(Upstreams *pool);

/* ---- Calls ---- */

/* One request and what comes back. It belongs to one thread at a time, and may change threads. */
typedef struct UpstreamCall UpstreamCall;

/* It lasts until the call's next news. */
typedef struct {
	NewsKind kind;
	const char *method;  /* of a notice or a question */
	const char *id;	     /* of a question, as JSON text */
	Raw json;	     /* an object: the params, result or error */
	const GError *error; /* of NEWS_FAILED: names the upstream, the cause and the next step */
} UpstreamNews;

/* Never waits, and never fails: the upstream starts if need be, and failures come as news. */
UpstreamCall *upstreams_send(Upstreams *pool, const char *upstream, const UpstreamRequest *request);

/* Does the call's work until there is news, or until the monotonic `deadline`. */
UpstreamNews upstream_call_next(UpstreamCall *call, gint64 deadline, GCancellable *cancel);

/* Answers a question with a result or an error object. Silence meanwhile is not the upstream's. */
void upstream_call_answer(UpstreamCall *call, const char *id, const char *json, bool is_error);

/* Cancels an unfinished call at the upstream. Does not wait. */
void upstream_call_free(UpstreamCall *call);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UpstreamCall, upstream_call_free)

/*
 * For callers with no client behind them: waits for the end of the call, refusing its questions.
 * Returns the result, which lasts as long as the call. An error object becomes ERR_FAILED.
 */
Raw upstream_call_finish(UpstreamCall *call, GCancellable *cancel, GError **error);

/* ---- Subscriptions ---- */

/* Counted, and renewed after a restart. Does not wait. */
void upstreams_subscribe(Upstreams *pool, const char *upstream, const char *uri, bool on);

/* Runs on any thread, with a lock held: it only takes note, and calls nothing here. */
typedef void (*UpstreamUpdated)(void *data, const char *upstream, const char *uri);

/* Sets who hears that a resource was updated. Once this returns, the one before runs no more. */
void upstreams_on_update(Upstreams *pool, UpstreamUpdated updated, void *data);

/* ---- Health ---- */

typedef struct {
	char *name;
	const char *state;     /* "idle" (not needed yet), "starting", "ready", "failed" or "off" */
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
