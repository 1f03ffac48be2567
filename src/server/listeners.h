/*
 * The listeners: for each a socket, an HTTP server on it, and its certificate. One thread refreshes
 * them; any may use a Listener while a connection through it lasts.
 */
#pragma once

#include <microhttpd.h>

#include "base/events.h"
#include "base/tls.h"
#include "config/config.h"

typedef struct Listeners Listeners;
typedef struct Listener Listener;

/* What serves a connection. `on_connection` gets its Listener as the first argument. */
typedef struct {
	MHD_NotifyConnectionCallback on_connection;
	MHD_AccessHandlerCallback on_request;
	MHD_RequestCompletedCallback on_completed;
	void *data;
} ConnectionHandlers;

/* Serves `first`, the socket of `listen`, which stays the caller's, and all of `listeners`. */
Listeners *listeners_open(const Config *config, int first, const ConnectionHandlers *handlers,
			  Events *events, GError **error);

/*
 * Follows the configuration and the certificates' files. What fails is reported once and tried
 * again the next time, and a certificate stays in use until another one loads.
 */
void listeners_refresh(Listeners *listeners, const Config *config);

/* Accepts no more connections. */
void listeners_shut(Listeners *listeners);

/* Ends every connection. */
void listeners_free(Listeners *listeners);

/* Its key under `listeners`; NULL for `listen`. */
const char *listener_name(const Listener *listener);

/* ConnectionHandlers.data. */
void *listener_data(const Listener *listener);

/* Gives a new connection the certificate, to be kept until it closes. NULL without TLS. */
TlsIdentity *listener_secure(Listener *listener, struct MHD_Connection *connection);
