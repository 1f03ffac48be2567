/*
 * What a link to an HTTP upstream shows beside the configured secrets: the token of the owner's
 * log-in, which is refreshed here, or a session's own. Thread-safe.
 */
#pragma once

#include "base/http.h"
#include "config/config.h"

typedef struct Credentials Credentials;

/* A session's connection never gets a log-in of the owner. Fails if the log-in is unreadable. */
Credentials *credentials_new(const Config *config, const UpstreamConfig *settings, bool of_session,
			     GError **error);
void credentials_free(Credentials *credentials);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Credentials, credentials_free)

/* The log-in's token, or NULL. With `refresh`, one that is due is renewed first, which blocks. */
char *credentials_token(Credentials *credentials, bool refresh);

/*
 * Takes note of the response to a request with the token `shown`, which may be NULL. Returns
 * whether the request was refused, and is worth sending again with a newer token. May block.
 */
bool credentials_answer(Credentials *credentials, const char *shown, const HttpResponse *response);

/* What to do about a response with status 401 or 403. */
char *credentials_advise(Credentials *credentials, const HttpResponse *response);

/*
 * `text` with the credentials masked, or NULL if it holds none. The configuration's masker never
 * learns of a session's, and learns of a refreshed token only after the call that refreshed it.
 */
GString *credentials_hide(Credentials *credentials, const char *text, gsize length);
