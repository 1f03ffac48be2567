#include "auth/keyring.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/lock.h"
#include "base/log.h"
#include "config/schema/rows.h"

#define SECRET_PREFIX "gsl_"
#define SECRET_LENGTH 48 /* of five bits each, so that a plain hash is as good as a slow one */
#define MAX_NAME 64
#define MAX_TOKENS 1000
#define KEYS_OF_A_KIND 50 /* that a token keeps */
#define MINUTE 60
#define HOUR 3600

#define TOKEN_COLUMNS "name, user, scopes, tokens.expires, created, used"

struct Keyring {
	Store *store;
	/* Grows by a byte with each change, so that one stat() tells whether `keys` is current. */
	char *tally;

	GMutex lock;
	gint64 changes;	     /* the tally's size when `keys` was read */
	GHashTable *keys;    /* hash to Key; NULL until the first look-up */
	GHashTable *touched; /* names of tokens whose `used` is out of date */
};

static const char *const migrations[] = {
	"CREATE TABLE tokens (name TEXT PRIMARY KEY, user TEXT NOT NULL, scopes TEXT NOT NULL,"
	" expires INTEGER NOT NULL, created INTEGER NOT NULL, used INTEGER NOT NULL DEFAULT 0);"
	"CREATE TABLE keys (hash TEXT NOT NULL UNIQUE,"
	" token TEXT NOT NULL REFERENCES tokens ON DELETE CASCADE, kind INTEGER NOT NULL,"
	" bound TEXT, expires INTEGER NOT NULL, spent INTEGER NOT NULL DEFAULT 0);"
	"CREATE INDEX keys_of_token ON keys (token, kind)",
	NULL
};

const Database keyring_database = { "access.db", "tokens", migrations };

static bool has_passed(gint64 moment)
{
	return moment && moment <= time(NULL);
}

static char *hash_of(const char *secret)
{
	return g_compute_checksum_for_string(G_CHECKSUM_SHA256, secret, -1);
}

int key_lifetime(KeyKind kind)
{
	static const int seconds[] = {
		[KEY_LINK] = 10 * MINUTE, [KEY_COOKIE] = 30 * DAY, [KEY_APPROVAL] = 10 * MINUTE,
		[KEY_CODE] = 5 * MINUTE,  [KEY_ACCESS] = HOUR,	   [KEY_REFRESH] = 90 * DAY,
	};

	return seconds[kind];
}

static gint64 number(const char *column)
{
	return g_ascii_strtoll(column, NULL, 10);
}

static Token token_from_row(GStrv row)
{
	return (Token){ g_strdup(row[0]), g_strdup(row[1]), g_strsplit(row[2], "\n", -1),
			number(row[3]),	  number(row[4]),   number(row[5]) };
}

static void token_clear(Token *token)
{
	g_free(token->name);
	g_free(token->user);
	g_strfreev(token->scopes);
}

static void token_free(void *token)
{
	token_clear(token);
	g_free(token);
}

static Key *key_from_row(GStrv row)
{
	Key key = { g_strdup(row[0]), (KeyKind)number(row[1]), g_strdup(row[2]),
		    number(row[3]),   number(row[4]),	       token_from_row(row + 5) };

	return g_atomic_rc_box_dup(sizeof(key), &key);
}

static void key_clear(void *data)
{
	Key *key = data;

	g_free(key->hash);
	g_free(key->bound);
	token_clear(&key->token);
}

void key_unref(Key *key)
{
	g_atomic_rc_box_release_full(key, key_clear);
}

bool key_is_good(const Key *key, KeyKind kind, const char *bound)
{
	return key && key->kind == kind && !key->spent && !has_passed(key->expires) &&
	       !has_passed(key->token.expires) && g_str_equal(key->bound, bound ? bound : "");
}

Keyring *keyring_open(const char *state_dir, GError **error)
{
	Keyring *keyring;
	Store *store = NULL;

	if (g_mkdir_with_parents(state_dir, S_IRWXU) < 0)
		error_set_errno(error, "cannot use '%s' as 'state_dir'", state_dir);
	else
		store = store_open(state_dir, &keyring_database, error);
	if (!store)
		return NULL;
	keyring = g_new0(Keyring, 1);
	g_mutex_init(&keyring->lock);
	keyring->store = store;
	keyring->tally = g_build_filename(state_dir, "access.changes", NULL);
	keyring->touched = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	return keyring;
}

void keyring_free(Keyring *keyring)
{
	g_clear_pointer(&keyring->keys, g_hash_table_unref);
	g_hash_table_unref(keyring->touched);
	g_mutex_clear(&keyring->lock);
	store_free(keyring->store);
	g_free(keyring->tally);
	g_free(keyring);
}

/* When the database fails, no key is known, and the next look-up tries again. */
static void refresh(Keyring *keyring)
{
	g_autoptr(GPtrArray) rows = NULL;
	g_autoptr(GError) error = NULL;
	struct stat status;
	gint64 changes = stat(keyring->tally, &status) == 0 ? status.st_size : 0;

	if (keyring->keys && changes == keyring->changes)
		return;
	g_clear_pointer(&keyring->keys, g_hash_table_unref);
	rows = store_rows(keyring->store, &error,
			  "SELECT hash, kind, bound, keys.expires, spent, " TOKEN_COLUMNS
			  " FROM keys JOIN tokens ON token = name",
			  "");
	if (!rows) {
		log_line("no token is accepted: %s", error->message);
		return;
	}
	keyring->changes = changes;
	keyring->keys =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)key_unref);
	for (guint i = 0; i < rows->len; i++) {
		Key *key = key_from_row(rows->pdata[i]);

		g_hash_table_insert(keyring->keys, key->hash, key);
	}
}

static Key *find_hash(Keyring *keyring, const char *hash)
{
	Key *key;
	LOCK(keyring);

	refresh(keyring);
	key = keyring->keys ? g_hash_table_lookup(keyring->keys, hash) : NULL;
	return key ? g_atomic_rc_box_acquire(key) : NULL;
}

Key *keyring_find(Keyring *keyring, const char *secret)
{
	g_autofree char *hash = hash_of(secret);

	return find_hash(keyring, hash);
}

bool keyring_holds(Keyring *keyring, const Key *key)
{
	g_autoptr(Key) current = find_hash(keyring, key->hash);

	return current && !has_passed(current->token.expires);
}

static bool announce(Keyring *keyring, GError **error)
{
	auto_fd int fd = open(keyring->tally, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);

	return (fd >= 0 && write(fd, ".", 1) == 1) ||
	       error_set_errno(error, "cannot tell the gateway of the change through '%s'",
			       keyring->tally);
}

/* A failure is announced too, so that repeating an interrupted command completes it. */
static bool change(Keyring *keyring, bool (*body)(Store *store, void *data, GError **error),
		   void *data, GError **error)
{
	bool done = store_transact(keyring->store, body, data, error);

	return announce(keyring, done ? error : NULL) && done;
}

/* What one transaction is about. */
typedef struct {
	const Token *token;
	const Key *key;
	NewKey *keys;
	guint count;
} Change;

static bool insert_key(Store *store, const char *token, NewKey *key, GError **error)
{
	gint64 lifetime = key_lifetime(key->kind);
	g_autofree char *random = text_random(SECRET_LENGTH), *hash = NULL;

	if (!key->secret)
		key->secret = g_strconcat(SECRET_PREFIX, random, NULL);
	hash = hash_of(key->secret);
	return store_run(store, error,
			 "REPLACE INTO keys (hash, token, kind, bound, expires) "
			 "VALUES (?, ?, ?, ?, ?)",
			 "ssist", hash, token, key->kind, key->bound,
			 lifetime ? time(NULL) + lifetime : 0) &&
	       store_run(store, error,
			 "DELETE FROM keys WHERE rowid IN (SELECT rowid FROM keys WHERE token = ? "
			 "AND kind = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
			 "sii", token, key->kind, KEYS_OF_A_KIND);
}

/* Links and approvals that nobody took up, and log-ins and clients that have long been gone. */
static bool sweep(Store *store, GError **error)
{
	return store_run(
		store, error,
		"DELETE FROM tokens WHERE NOT EXISTS (SELECT 1 FROM keys WHERE token = name "
		"AND NOT spent AND (keys.expires = 0 OR keys.expires > ?))",
		"t", time(NULL));
}

static bool add_token(Store *store, void *data, GError **error)
{
	const Change *change = data;
	const Token *token = change->token;
	g_autofree char *scopes = strv_join((Strings)token->scopes, "\n");
	g_autofree char *taken = NULL, *count = NULL;

	if (!sweep(store, error))
		return false;
	taken = store_value(store, "SELECT 1 FROM tokens WHERE name = ?", "s", token->name);
	count = store_value(store, "SELECT count(*) FROM tokens", "");
	if (taken)
		return error_set(error, ERR_CONFLICT,
				 "there is a token '%s' already; choose another name, or run "
				 "'geselle token revoke %s' first",
				 token->name, token->name);
	if (count && number(count) >= MAX_TOKENS)
		return error_set(error, ERR_LIMIT, "there are %d tokens; revoke some", MAX_TOKENS);
	return store_run(store, error,
			 "INSERT INTO tokens (name, user, scopes, expires, created) "
			 "VALUES (?, ?, ?, ?, ?)",
			 "ssstt", token->name, token->user, scopes, token->expires, time(NULL)) &&
	       insert_key(store, token->name, change->keys, error);
}

/* Lower case only, so that "Owner" cannot pass for the owner, nor "Ann" differ from "ann". */
static bool check_name(const char *kind, const char *name, GError **error)
{
	gsize length = strspn(name, G_CSET_a_2_z G_CSET_DIGITS "._-@");

	return (g_ascii_isalnum(*name) && !name[length] && length <= MAX_NAME) ||
	       error_set(error, ERR_INVALID,
			 "'%s' cannot name a %s; use up to %d lower-case letters, digits and "
			 "\". _ - @\", and begin with a letter or a digit",
			 name, kind, MAX_NAME);
}

bool keyring_create(Keyring *keyring, const Token *token, NewKey *first, GError **error)
{
	return check_name("token", token->name, error) && check_name("user", token->user, error) &&
	       change(keyring, add_token, &(Change){ .token = token, .keys = first }, error);
}

static bool remove_token(Store *store, void *name, GError **error)
{
	g_autoptr(GPtrArray) rows = store_rows(store, error, "SELECT name FROM tokens", "");
	g_auto(GStrv) names = NULL;

	if (!rows)
		return false;
	for (guint i = 0; i < rows->len; i++)
		strv_add(&names, *(GStrv)rows->pdata[i]);
	if (!strv_has((Strings)names, name))
		return error_set_unknown(error, "token", name, (Strings)names);
	return store_run(store, error, "DELETE FROM tokens WHERE name = ?", "s", name);
}

bool keyring_revoke(Keyring *keyring, const char *name, GError **error)
{
	return change(keyring, remove_token, (char *)name, error);
}

GPtrArray *keyring_list(Keyring *keyring, GError **error)
{
	g_autoptr(GPtrArray) rows = NULL;
	GPtrArray *tokens;

	if (sweep(keyring->store, error))
		rows = store_rows(keyring->store, error,
				  "SELECT " TOKEN_COLUMNS " FROM tokens ORDER BY name", "");
	if (!rows)
		return NULL;
	tokens = g_ptr_array_new_with_free_func(token_free);
	for (guint i = 0; i < rows->len; i++) {
		const Token token = token_from_row(rows->pdata[i]);

		g_ptr_array_add(tokens, g_memdup2(&token, sizeof(token)));
	}
	return tokens;
}

static bool trade(Store *store, void *data, GError **error)
{
	const Change *change = data;
	const Key *key = change->key;
	g_autoptr(GPtrArray) fresh = store_rows(
		store, error, "UPDATE keys SET spent = ? WHERE hash = ? AND NOT spent RETURNING 1",
		"ts", key->kind == KEY_BEARER ? 0 : time(NULL), key->hash);

	if (!fresh)
		return false;
	if (!fresh->len)
		return error_set(error, ERR_DENIED, "it has been used already; ask for a new one");
	for (guint i = 0; i < change->count; i++) {
		if (!insert_key(store, key->token.name, &change->keys[i], error))
			return false;
	}
	return true;
}

bool keyring_trade(Keyring *keyring, const Key *key, NewKey *keys, guint count, GError **error)
{
	return change(keyring, trade, &(Change){ .key = key, .keys = keys, .count = count }, error);
}

static bool remove_key(Store *store, void *hash, GError **error)
{
	return store_run(store, error, "DELETE FROM keys WHERE hash = ?", "s", hash);
}

bool keyring_drop(Keyring *keyring, const Key *key, GError **error)
{
	return change(keyring, remove_key, key->hash, error);
}

void keyring_touch(Keyring *keyring, const Key *key)
{
	if (has_passed(key->token.used + HOUR)) {
		LOCK(keyring);

		g_hash_table_add(keyring->touched, g_strdup(key->token.name));
	}
}

static bool store_use(Store *store, void *names, GError **error)
{
	strv_foreach(name, names) {
		if (!store_run(store, error, "UPDATE tokens SET used = ? WHERE name = ?", "ts",
			       time(NULL), *name))
			return false;
	}
	return true;
}

void keyring_flush(Keyring *keyring)
{
	g_auto(GStrv) names = NULL;

	{
		LOCK(keyring);

		names = (GStrv)g_hash_table_get_keys_as_array(keyring->touched, NULL);
		g_hash_table_steal_all(keyring->touched);
	}
	if (*names)
		change(keyring, store_use, names, NULL);
}
