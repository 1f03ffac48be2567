/* Has a server of either era tell us when its lists, or certain resources, change. */
#pragma once

#include "upstream/link.h"

/* For one link and its keeper. It starts zeroed. */
typedef struct {
	GHashTable *uris; /* that a server with a handshake was asked for */
	Exchange *listen; /* the open request to a stateless one */
	guint breaks;	  /* of that request, since it last stood */
	gint64 retry_at;  /* when it should be made again; else 0 */
} Following;

/* From now on, follows just the set `uris`. */
void following_update(Following *following, Link *link, GHashTable *uris);

/* The keeper's rest: takes in news until the bell rings, or until `deadline` at the latest. */
void following_wait(Following *following, int bell, gint64 deadline, GCancellable *stop);

void following_clear(Following *following);
