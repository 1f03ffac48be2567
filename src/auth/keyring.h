/*
 * Tokens, and the keys that prove them. A token has a name, a user and scopes. A key is a random
 * secret of which only the hash is kept; some are traded, once, for others.
 *
 * Any process may change the keyring, and the gateway's next look-up sees it. Look-ups read a copy
 * in memory, never the database. Thread-safe.
 */
#pragma once

#include "store/store.h"

/* Scopes beside the names of endpoints. */
#define SCOPE_DASHBOARD "/dashboard"
#define SCOPE_METRICS "/metrics"

typedef struct Keyring Keyring;

typedef enum {
	KEY_BEARER,   /* from `geselle token create` */
	KEY_LINK,     /* traded for a KEY_COOKIE */
	KEY_COOKIE,   /* a browser's log-in */
	KEY_APPROVAL, /* the owner's yes to an OAuth client; traded for a KEY_CODE */
	KEY_CODE,     /* traded for the next two */
	KEY_ACCESS,   /* OAuth's bearer token */
	KEY_REFRESH,  /* traded for a KEY_ACCESS and another of its kind */
} KeyKind;

/* Times are Unix seconds, and 0 means never. */
typedef struct {
	char *name, *user;
	GStrv scopes;
	gint64 expires;
	gint64 created, used; /* the keyring sets these */
} Token;

/* Immutable and reference-counted. */
typedef struct {
	char *hash;
	KeyKind kind;
	char *bound; /* the circumstances in which it is good; "" for any */
	gint64 expires, spent;
	Token token;
} Key;

/* A key to be made. */
typedef struct {
	KeyKind kind;
	const char *bound; /* may be NULL */
	char *secret;	   /* made unless given, and then the caller's to free */
} NewKey;

static inline void new_key_clear(NewKey *key)
{
	g_free(key->secret);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NewKey, new_key_clear)

Keyring *keyring_open(const char *state_dir, GError **error);
void keyring_free(Keyring *keyring);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Keyring, keyring_free)

/* Adds a token with its first key. ERR_CONFLICT when the name is taken. */
bool keyring_create(Keyring *keyring, const Token *token, NewKey *first, GError **error);

/* Removes a token with all its keys. ERR_NOT_FOUND when there is none of that name. */
bool keyring_revoke(Keyring *keyring, const char *name, GError **error);

/* Every Token, by name. */
GPtrArray *keyring_list(Keyring *keyring, GError **error);

/* The key with this secret, even if expired or spent; or NULL. */
Key *keyring_find(Keyring *keyring, const char *secret);

/* Whether a key is valid now. `bound` is as the request would have it. */
bool key_is_good(const Key *key, KeyKind kind, const char *bound);

/* Whether a key and its token are still there. What it has opened stays open for that long. */
bool keyring_holds(Keyring *keyring, const Key *key);

/*
 * Makes `count` more keys for the token of `key`, and spends `key` unless it is a KEY_BEARER.
 * ERR_DENIED when another request was first.
 */
bool keyring_trade(Keyring *keyring, const Key *key, NewKey *keys, guint count, GError **error);

/* Removes one key. */
bool keyring_drop(Keyring *keyring, const Key *key, GError **error);

/* Notes in memory that a token is in use; keyring_flush() stores that, to the hour. */
void keyring_touch(Keyring *keyring, const Key *key);
void keyring_flush(Keyring *keyring);

/* How long a new key of this kind is good, in seconds; 0 for as long as its token. */
int key_lifetime(KeyKind kind);

void key_unref(Key *key);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Key, key_unref)

extern const Database keyring_database;
