/*
 * Upstreams that a work session adds for itself. They are in no catalogue, are not stored, and end
 * when they have been idle for an hour. Thread-safe.
 */
#pragma once

#include "upstream/upstreams.h"

/* Connects, and waits for its tools. On failure nothing stays. */
bool of_session_add(Upstreams *pool, const char *session, const UpstreamConfig *settings,
		    bool local_only, GCancellable *cancel, GError **error);

bool of_session_remove(Upstreams *pool, const char *session, const char *name, GError **error);

/* An UpstreamHealth for each of the session's. */
GPtrArray *of_session_health(Upstreams *pool, const char *session);

/* The catalogue of one alone. */
UpstreamCatalog *of_session_catalog(Upstreams *pool, const char *session, const char *name,
				    GError **error);

UpstreamCall *of_session_send(Upstreams *pool, const char *session, const char *name,
			      const UpstreamRequest *request);
