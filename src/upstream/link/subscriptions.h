/* Has a server of either era tell us when its lists, or certain resources, change. */
#pragma once

#include "upstream/link/link.h"

/* For one link and its connector. It starts zeroed. */
typedef struct {
	GHashTable *uris; /* that a server with a handshake was asked for */
	Outgoing *listen; /* the open request to a stateless one */
	guint breaks;	  /* of that request, since it last stood */
	gint64 retry_at;  /* when it should be made again; else 0 */
} Subscriptions;

/* From now on, follows just the set `uris`. */
void subscriptions_update(Subscriptions *subscriptions, Link *link, GHashTable *uris);

/* The connector's rest: takes in news until the wakeup is sent, or until `deadline` at the latest.
 */
void subscriptions_wait(Subscriptions *subscriptions, int wakeup, gint64 deadline,
			GCancellable *stop);

void subscriptions_clear(Subscriptions *subscriptions);
