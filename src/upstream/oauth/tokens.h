/* What a client asks of an authorisation server's token endpoint. Nothing here is stored. */
#pragma once

#include "config/config.h"
#include "config/disk/logins.h"

/*
 * These two put new tokens into `login`, and leave it alone when they fail. ERR_FAILED is the
 * server's refusal, which asking again would not change.
 */
bool tokens_redeem(const Config *config, Login *login, const char *code, const char *redirect,
		   const char *verifier, GError **error);
bool tokens_refresh(const Config *config, Login *login, GError **error);

/* Asks the server to forget the tokens. It must have a `revocation_endpoint`. */
bool tokens_revoke(const Config *config, const Login *login, GError **error);
