/* What each kind of server tells of itself through its own API. No request here loads a model. */
#pragma once

#include "model/backend.h"

/* A model that a server lists. */
typedef struct {
	char *name;
	char *alias; /* another name that it answers to; may be NULL */
	bool loaded;
	bool chats;	    /* as against making embeddings and the like */
	int context_tokens; /* that it is loaded with; 0 when not told */
} Listed;

/*
 * Sets `url` and `server` of a target that has its `api_key`, and returns the Listed models. The
 * `address` may lack /v1. Fails as backend_probe() does, and with ERR_NOT_FOUND when the server
 * answers but has no list.
 */
GPtrArray *servers_survey(const char *address, Target *target, GCancellable *cancel,
			  GError **error);

/* The context size for a target whose listing told none; 0 when there is no telling. */
int servers_context(const Target *target, GCancellable *cancel);

/* Whether a server that has gone silent may still be busy with the request. */
bool servers_is_working(const Target *target, GCancellable *cancel);

/* The header for `api_key`; NULL for NULL. */
char *servers_authorization(const char *api_key);
