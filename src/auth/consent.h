/* The owner's log-in to an upstream: OAuth's code flow with PKCE, less the browser. */
#pragma once

#include "config/config.h"
#include "config/disk/logins.h"

typedef struct {
	char *address; /* for the owner to open */
	char *state;   /* by which the answer is known */
	Login login;   /* whole once consent_finish() has succeeded */

	const Config *config;
	char *redirect, *verifier;
	bool names_issuer; /* the server has promised `iss` in its answers */
} Consent;

/*
 * Finds the authorisation server, registers there if need be, and fills the zeroed `consent`. It
 * also asks for the scopes of `earlier`, which may be empty, if that was at the same server.
 */
bool consent_begin(Consent *consent, const Config *config, const UpstreamConfig *settings,
		   const Login *earlier, const char *redirect, GError **error);

/* Trades the answer, the query with which the browser came back, for tokens. */
bool consent_finish(Consent *consent, GHashTable *answer, GError **error);

void consent_clear(Consent *consent);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Consent, consent_clear)
