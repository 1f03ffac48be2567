/* The token that `connect` gives a client. */
#pragma once

#include "config/config.h"

typedef struct {
	char *name, *secret;
	bool fresh;
} ClientToken;

void client_token_clear(ClientToken *token);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ClientToken, client_token_clear)

/*
 * Fills the zeroed `token` with a token for just these endpoints: one that `settings`, the text of
 * the client's file, holds already, or else a new one named after the client. Revokes none.
 */
bool client_token_get(const Config *config, const char *client, Strings endpoints,
		      const char *settings, ClientToken *token, GError **error);

/* Takes back a fresh token that reached nobody. */
void client_token_withdraw(const Config *config, const ClientToken *token);
