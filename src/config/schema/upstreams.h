/* The keys under `upstreams`: other MCP servers. */
#pragma once

#include "json/record.h"

/* For `geselle login`, where the defaults do not do. */
typedef struct {
	char *client_id, *client_secret; /* the latter names a secret */
	char *client_document;
	GStrv scopes;
	char *parameters; /* a JSON object of strings */
	int port;
} OauthConfig;

typedef struct {
	char *name;
	GStrv command;
	char *url;
	char *transport;		 /* of a `url`: "auto", "http" or "sse" */
	char *protocol;			 /* "auto", "stateless" or "handshake" */
	char *env, *headers;		 /* JSON objects whose values name secrets */
	char *plain_env, *plain_headers; /* JSON objects whose values are used as they are */
	OauthConfig oauth;
	bool enabled, prefix;
	GStrv include, exclude;
	int start_seconds, timeout_seconds, refresh_seconds, message_bytes;
} UpstreamConfig;

extern const Record upstream_record;

/* Whether `headers` or `plain_headers` has Authorization, which leaves no room for a log-in. */
bool upstream_sets_authorization(const UpstreamConfig *upstream);

/* Refuses a name that cannot begin a tool's name. */
bool upstream_check_name(const char *name, GError **error);

/* Refuses what the JSON `object` under `key`, such as "env" or "plain_env", must not hold. */
bool upstream_check_pairs(const char *key, const char *object, GError **error);
