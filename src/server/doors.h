/*
 * The listeners: for each a socket, an HTTP server on it, and its certificate. One thread tends
 * them; any may use a Door while a connection through it lasts.
 */
#pragma once

#include <microhttpd.h>

#include "base/events.h"
#include "base/tls.h"
#include "config/config.h"

typedef struct Doors Doors;
typedef struct Door Door;

/* What serves a connection. `on_connection` gets its Door as the first argument. */
typedef struct {
	MHD_NotifyConnectionCallback on_connection;
	MHD_AccessHandlerCallback on_request;
	MHD_RequestCompletedCallback on_completed;
	void *data;
} Porter;

/* Serves `first`, the socket of `listen`, which stays the caller's, and all of `listeners`. */
Doors *doors_open(const Config *config, int first, const Porter *porter, Events *events,
		  GError **error);

/*
 * Follows the configuration and the certificates' files. What fails is reported once and tried
 * again the next time, and a certificate stays in use until another one loads.
 */
void doors_tend(Doors *doors, const Config *config);

/* Accepts no more connections. */
void doors_shut(Doors *doors);

/* Ends every connection. */
void doors_free(Doors *doors);

/* Its key under `listeners`; NULL for `listen`. */
const char *door_name(const Door *door);

/* Porter.data. */
void *door_data(const Door *door);

/* Gives a new connection the certificate, to be kept until it closes. NULL without TLS. */
TlsIdentity *door_secure(Door *door, struct MHD_Connection *connection);
