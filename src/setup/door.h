/* Lets a client in over the network: a listener, and its Host. */
#pragma once

#include "config/config.h"

typedef struct {
	const char *address;	       /* where the client reaches the gateway, as it was typed */
	const char *listen;	       /* NULL: what follows from that */
	const char *certificate, *key; /* may be NULL */
	bool containers;	       /* the client may call from a container on this machine */
} Approach;

typedef struct {
	char *url;		 /* "SCHEME://HOST[:PORT]" */
	char *host;		 /* as in the Host header, without the port */
	char *listen;		 /* "IP:PORT" */
	char *certificate, *key; /* absolute; NULL without TLS */
	bool forwarded;		 /* a proxy or a tunnel stands between client and listener */
	bool exposed;		 /* reached from other machines or containers, without TLS */
	bool absent;		 /* this machine has no such IP address now */
} Door;

void door_clear(Door *door);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Door, door_clear)

/* Fills the zeroed `door`. Looks no name up, and changes nothing. */
bool door_plan(const Approach *approach, Door *door, GError **error);

/* Adds the door to the configuration file, or shares a listener that is there. */
bool door_open(const Config *config, const Approach *approach, const Door *door, GError **error);

/* Whether a socket at `outer` takes the connections that are meant for `inner`; each "IP:PORT". */
bool door_covers(const char *outer, const char *inner);
