#include "setup/client_token.h"

#include "auth/keyring.h"
#include "base/error.h"
#include "setup/host.h"
#include "toolbox/caller.h"

void client_token_clear(ClientToken *token)
{
	g_free(token->name);
	g_free(token->secret);
}

static bool opens_just(const Key *key, Strings endpoints)
{
	strv_foreach(endpoint, endpoints) {
		if (!strv_has((Strings)key->token.scopes, *endpoint))
			return false;
	}
	return g_strv_length(key->token.scopes) == g_strv_length((GStrv)endpoints) &&
	       g_str_equal(key->token.user, OWNER) && key_is_good(key, KEY_BEARER, NULL);
}

static bool find_token(Keyring *keyring, Strings endpoints, const char *settings,
		       ClientToken *token)
{
	for (const char *at = settings; (at = strstr(at, "Bearer"));) {
		const char *start = at + strlen("Bearer") + strspn(at + strlen("Bearer"), " \r\n");
		g_autofree char *secret = g_strndup(start, strcspn(start, "\"' ,}\r\n"));
		g_autoptr(Key) key = keyring_find(keyring, secret);

		if (key && opens_just(key, endpoints)) {
			*token = (ClientToken){ g_strdup(key->token.name),
						g_steal_pointer(&secret) };
			return true;
		}
		at = start;
	}
	return false;
}

bool client_token_get(const Config *config, const char *client, Strings endpoints,
		      const char *settings, ClientToken *token, GError **error)
{
	g_autoptr(Keyring) keyring = keyring_open(config->state_dir, error);

	if (!keyring || find_token(keyring, endpoints, settings, token))
		return keyring;
	for (int number = 1;; number++) {
		g_autofree char *name = host_number_name(client, number);
		const Token wanted = { .name = name, .user = OWNER, .scopes = (GStrv)endpoints };
		g_autoptr(GError) failure = NULL;
		g_auto(NewKey) key = { KEY_BEARER };

		if (keyring_create(keyring, &wanted, &key, &failure)) {
			*token = (ClientToken){ g_steal_pointer(&name),
						g_steal_pointer(&key.secret), .fresh = true };
			return true;
		}
		if (!error_is(failure, ERR_CONFLICT)) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return false;
		}
	}
}

void client_token_withdraw(const Config *config, const ClientToken *token)
{
	g_autoptr(Keyring) keyring = token->fresh ? keyring_open(config->state_dir, NULL) : NULL;

	if (keyring)
		keyring_revoke(keyring, token->name, NULL);
}
