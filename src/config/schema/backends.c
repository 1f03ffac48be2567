#include "config/schema/backends.h"

#include <gio/gio.h>

#include "config/schema/rows.h"

static const char *const apis[] = { "chat", "responses", NULL };
static const char *const locations[] = { "auto", "local", "remote", NULL };

/* clang-format off */
const Record backend_record = RECORD(BackendConfig,
	FIELD(BackendConfig, url, STRING, .required = true, .vet = schema_vet_url,
	      .doc = "The server's base address."),
	FIELD(BackendConfig, api, STRING, .choices = apis, .fallback = TEXT("chat"),
	      .doc = "Which of OpenAI's two interfaces is spoken."),
	FIELD(BackendConfig, api_key_secret, STRING, .secret_name = true,
	      .doc = "The secret that holds the server's key."),
	FIELD(BackendConfig, location, STRING, .choices = locations, .fallback = TEXT("auto"),
	      .doc = "Whether `local_only` work may use it; `auto` takes loopback for local."),
	COUNT(BackendConfig, slots, 1, 64, 1, .doc = "Jobs that generate on it at once."),
	COUNT(BackendConfig, context_tokens, 0, 1e8, 0, .tunable = true,
	      .doc = "The model's window; 0 asks the server."));
/* clang-format on */

bool config_backend_is_local(const BackendConfig *backend)
{
	g_autoptr(GInetAddress) address = NULL;
	g_autofree char *host = NULL;

	if (g_strcmp0(backend->location, "auto") != 0)
		return g_strcmp0(backend->location, "local") == 0;
	if (!g_uri_split_network(backend->url, G_URI_FLAGS_NONE, NULL, &host, NULL, NULL))
		return false;
	address = g_inet_address_new_from_string(host);
	return address ? g_inet_address_get_is_loopback(address) ||
				 g_inet_address_get_is_any(address)
		       : g_ascii_strcasecmp(host, "localhost") == 0;
}
