/* Lets a client in over the network: a listener, and its Host. */
#pragma once

#include "config/config.h"

typedef struct {
	const char *address;	       /* where the client reaches the gateway, as it was typed */
	const char *listen;	       /* NULL: what follows from that */
	const char *certificate, *key; /* may be NULL */
	bool containers;	       /* the client may call from a container on this machine */
} RemoteOptions;

typedef struct {
	char *url;		 /* "SCHEME://HOST[:PORT]" */
	char *host;		 /* as in the Host header, without the port */
	char *listen;		 /* "IP:PORT" */
	char *certificate, *key; /* absolute; NULL without TLS */
	bool forwarded;		 /* a proxy or a tunnel stands between client and listener */
	bool exposed;		 /* reached from other machines or containers, without TLS */
	bool absent;		 /* this machine has no such IP address now */
} RemoteAccess;

void remote_access_clear(RemoteAccess *route);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RemoteAccess, remote_access_clear)

/* Fills the zeroed `route`. Looks no name up, and changes nothing. */
bool remote_access_plan(const RemoteOptions *options, RemoteAccess *route, GError **error);

/* Adds the listener to the configuration file, or shares a listener that is there. */
bool remote_access_open(const Config *config, const RemoteOptions *options,
			const RemoteAccess *route, GError **error);

/* Whether a socket at `outer` takes the connections that are meant for `inner`; each "IP:PORT". */
bool remote_access_covers(const char *outer, const char *inner);
