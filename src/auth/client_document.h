/* Client ID metadata documents: an OAuth client whose id is the address of its description. */
#pragma once

#include "auth/oauth_request.h"
#include "config/config.h"

/* Whether a client's id, which may be NULL, is such an address. */
bool client_document_is_named(const char *client_id);

/*
 * Fetches the document under the rules of web_fetch, and reads it as oauth_client_read() reads a
 * registration. A stranger asks for this, so an error says nothing of what was found there.
 */
bool client_document_read(OauthClient *oauth_client, const Config *config, const char *client_id,
			  const char *redirect, GError **error);
