/*
 * An OAuth client and what it asks for, in forms that need no storing, so that strangers can fill
 * no table and push nobody out of one.
 *
 * Anyone may register anything, so a client's id simply is its registration. The owner approves a
 * request by a phrase, "HOST ENDPOINT CODE": where the token will go, what it opens, and a digest
 * of the whole request, which ends in a check on all three.
 */
#pragma once

#include "base/text.h"

/* Fails unless each address is https, or http on loopback. `name` may be NULL. */
char *oauth_request_client_id(const char *name, Strings redirects, GError **error);

typedef struct {
	char *name;	 /* what the client calls itself */
	char *redirect;	 /* where its code goes */
	char *host;	 /* of that address */
	char *publisher; /* the host of its metadata document; NULL if it registered */
} OauthClient;

/* Fails unless the client registered `redirect`, which may be NULL if it registered only one. */
bool oauth_client_read(OauthClient *oauth_client, const char *client_id, const char *redirect,
		       GError **error);

/* The same for a client whose name, which may be NULL, and addresses are known. */
bool oauth_client_admit(OauthClient *oauth_client, const char *name, Strings redirects,
			const char *redirect, GError **error);

void oauth_client_clear(OauthClient *oauth_client);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OauthClient, oauth_client_clear)

/* Whether a name is fit for a phrase, which the owner pastes into a shell. */
bool oauth_request_is_word(const char *text);

/* `request` is all else that the approval is good for. */
char *oauth_request_phrase(const char *host, const char *endpoint, const char *request);

/* The phrase of these words as they were typed. Fails on a slip in any of them. */
char *oauth_request_read_phrase(const char *host, const char *endpoint, const char *code,
				GError **error);

/* The SHA-256 of `text` in unpadded base64url, as PKCE has it. */
char *oauth_request_digest(const char *text);
