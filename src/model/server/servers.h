/* What each kind of server tells of itself through its own API. No request here loads a model. */
#pragma once

#include "model/target.h"

/* A model that a server lists. */
typedef struct {
	char *name;
	char *alias;  /* another name that it answers to; may be NULL */
	char *origin; /* its architecture, or what it was loaded from; may be NULL */
	bool loaded;
	bool standby;	     /* being loaded, or asleep until the next request */
	bool always_reasons; /* as in Target */
	bool chats;	     /* as against making embeddings and the like */
	int context_tokens;  /* that it is loaded with; 0 when not told */
} Listed;

/*
 * Sets `url` and `server` of a target that has its `api_key`, and returns the Listed models. The
 * `address` may lack /v1. Fails as backend_probe() does, and with ERR_NOT_FOUND when the server
 * answers but has no list.
 */
GPtrArray *servers_survey(const char *address, Target *target, GCancellable *cancel,
			  GError **error);

/* Makes `model` that of a surveyed target, with all that the server tells of it. */
void servers_examine(const Listed *model, Target *target, GCancellable *cancel);

/* Whether the server says that it is busy with a request. Not all kinds tell. */
bool servers_is_working(const Target *target, GCancellable *cancel);
