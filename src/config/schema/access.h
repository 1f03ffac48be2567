/* The keys under `listeners` and `access`: who may come in, and where. */
#pragma once

#include <gio/gio.h>

#include "json/record.h"

typedef struct {
	char *name;
	char *address;
	char *certificate, *key; /* both or neither */
	bool plain_http;
	char *url; /* "SCHEME://HOST[:PORT]", perhaps with a slash; NULL when unstated */
	char *endpoint;
} ListenerConfig;

typedef struct {
	bool trust_same_user;
	bool oauth;
	int max_connections;
} AccessConfig;

extern const Record listener_record, access_record;

/* Reads "HOST:PORT", where HOST is an IP address or localhost. NULL when it is not that. */
GInetSocketAddress *listener_parse_address(const char *text, GError **error);

/* Where clients reach a listener, as "SCHEME://HOST[:PORT]": its `url`, or else its address. */
char *listener_url(const ListenerConfig *listener);

/* For Field.vet: what listener_parse_address() reads. */
bool schema_vet_listen(const char *text, GError **error);
