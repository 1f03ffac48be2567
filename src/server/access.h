/* Who may come in over TCP. docs/reference/access.md gives the reasons. */
#pragma once

#include "auth/keyring.h"
#include "auth/throttle.h"
#include "transport/exchange.h"
#include "transport/tcp.h"

/* How a connection came in. */
typedef struct {
	Gateway *gateway;
	Keyring *keyring;
	Throttle *throttle;
	const char *listener; /* the listener's name; NULL for `listen` */
	bool tls;
	TcpPeer peer;
} Entrance;

/* A request, with what the listener knows of it. The connection's thread owns it. */
typedef struct {
	Exchange exchange;
	const Entrance *entrance;
	Config *config;
	const ListenerConfig *listener; /* an empty one for `listen`, and while closing */
	char *site;			/* "SCHEME://HOST[:PORT]", as the client sees the gateway */
	Key *key;			/* what it was let in with; NULL for nothing */
} Arrival;

/* What a route asks of a request. All ask for a known Host and Origin. */
typedef enum {
	ZONE_OPEN = 1 << 0,	/* nobody has to log in */
	ZONE_SHARED = 1 << 1,	/* pages from `allowed_origins` may use it */
	ZONE_BROWSER = 1 << 2,	/* a log-in cookie counts, and changes need the header X-Geselle */
	ZONE_TIED_TOO = 1 << 3, /* also on a listener that is tied to an endpoint */
} Zone;

/* Reads the headers and the configuration. */
void arrival_begin(Arrival *arrival, const Entrance *entrance, struct MHD_Connection *connection,
		   const char *method, const char *path);
void arrival_clear(Arrival *arrival);

/*
 * Judges a request by its peer and its headers, and fills in its visitor, who must be able to use
 * `scope` unless that is NULL. Returns 0, or the status to refuse it with, and then sets `error`.
 */
guint access_check(Arrival *arrival, Zone zone, const char *scope, GError **error);

/* Counts a wrong secret, and returns `status` or, after too many, 429. Sets `error`. */
guint access_count_failure(const Arrival *arrival, guint status, const char *message,
			   GError **error);

/*
 * The endpoint that "/mcp[/NAME]" or "/sse[/NAME]" stands for on this listener. NULL for other
 * paths, and for another endpoint than the one that the listener is tied to.
 */
const char *access_endpoint(const Arrival *arrival, const char *path);

/* Whether nobody can listen in: TLS, loopback, or the owner's word for it. */
bool access_is_private(const Arrival *arrival);

/* Whether the client speaks TLS, to us or to a proxy. */
bool access_is_https(const Arrival *arrival);

/* Whether it would be let in without a token. */
bool access_is_exempt(const Arrival *arrival);

/* Whether OAuth is on, and the way here is fit for it. */
bool access_offers_oauth(const Arrival *arrival);

/* The name of the log-in cookie here, and the Key.bound of one that is given out now. */
char *access_cookie_name(const Arrival *arrival);
char *access_cookie_bound(const Arrival *arrival);
