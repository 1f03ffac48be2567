/*
 * Upstreams that a work session adds for itself. They are in no catalogue, are not stored, and end
 * when they have been idle for an hour. Thread-safe.
 */
#pragma once

#include "upstream/upstreams.h"

#define GUEST_IDLE_SECONDS 3600

/* Connects, and waits for its tools. On failure nothing stays. */
bool guests_add(Upstreams *pool, const char *session, const UpstreamConfig *settings,
		bool local_only, GCancellable *cancel, GError **error);

bool guests_remove(Upstreams *pool, const char *session, const char *name, GError **error);

/* An UpstreamHealth for each of the session's. */
GPtrArray *guests_health(Upstreams *pool, const char *session);

/* The catalogue of one alone. */
UpstreamCatalog *guests_catalog(Upstreams *pool, const char *session, const char *name,
				GError **error);

UpstreamCall *guests_send(Upstreams *pool, const char *session, const char *name,
			  const UpstreamRequest *request);
