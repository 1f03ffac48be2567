/* Finds the authorisation server of an upstream, as MCP prescribes (RFC 9728, RFC 8414). */
#pragma once

#include "upstream/oauth/request.h"

typedef struct {
	char *resource; /* what the token is to be for */
	GStrv scopes;	/* that the upstream asks for */
	char *issuer;
	json_object *server; /* its metadata, which names both endpoints and offers PKCE */
} Discovery;

/* Fills the zeroed `found`. Refuses metadata that speaks for another resource or issuer. */
bool discovery_run(const OauthScope *scope, Discovery *found, GError **error);

/* Whether a list in the server's metadata holds `value`. */
bool discovery_offers(const Discovery *found, const char *list, const char *value);

void discovery_clear(Discovery *found);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Discovery, discovery_clear)
