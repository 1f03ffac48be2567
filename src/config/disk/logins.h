/* logins/ beside the configuration: what `geselle login` got for each upstream, for its owner
 * alone. */
#pragma once

#include <gio/gio.h>

#include "base/text.h"

#define LOGINS_FOLDER "logins"

typedef struct {
	char *url; /* of the upstream; no other address gets the token */
	char *id;  /* differs from one log-in to the next, and outlasts refreshes */
	char *resource, *issuer, *token_endpoint, *revocation_endpoint;
	char *client_id, *client_secret;
	char *auth_method; /* "none", "client_secret_basic" or "client_secret_post" */
	GStrv scopes;	   /* asked for so far, by us or by the upstream */
	char *access_token;
	char *refresh_token; /* NULL when there was none, or it was refused */
	gint64 renew_at;     /* in Unix seconds, shortly before the token ends; 0 if unknown */
} Login;

void login_clear(Login *login);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Login, login_clear)

/* The file for an upstream of the configuration at `config_path`. */
char *logins_locate(const char *config_path, const char *upstream);

/* Replaces `login` on success. ERR_NOT_FOUND without a file; refuses one that others can read. */
bool logins_read(const char *path, Login *login, GError **error);

/*
 * Waits until no other thread or process changes this log-in, since a refresh token is good once.
 * Closing the result ends the turn; -1 on failure.
 */
int logins_lock(const char *path, GError **error);

/* Atomic and durable. Hold the lock. */
bool logins_write(const char *path, const Login *login, GError **error);

/* Adds the tokens of all log-ins, under names that no setting and no command can ask for. */
void logins_add_secrets(const char *config_path, GHashTable *secrets);
