#include "config/schema/rows.h"

#include "base/error.h"

/* No part of an address is quoted, since it may hold a credential. */
static const char *find_url_fault(const char *url)
{
	g_autofree char *text = g_strstrip(g_strndup(url, strcspn(url, "?#")));
	g_autoptr(GUri) uri =
		g_uri_parse(text, G_URI_FLAGS_PARSE_RELAXED | G_URI_FLAGS_ENCODED, NULL);
	const char *host = uri ? g_uri_get_host(uri) : NULL;

	if (!strv_has(STRINGS("http", "https"), g_uri_peek_scheme(text) ?: ""))
		return "it begins with neither http:// nor https://";
	if (strpbrk(text, " \t\r\n"))
		return "it holds a blank";
	if (!uri || g_uri_get_port(uri) == 0)
		return "its host or port is malformed, and a port is a number from 1 to 65535";
	if (!host || !*host || (strchr(host, ':') && !strchr(text, '[')) ||
	    strpbrk(host, "\"$'*,;<>\\{|}"))
		return "it names no host";
	return NULL;
}

bool schema_vet_url(const char *text, GError **error)
{
	const char *fault = find_url_fault(text);

	return !fault || error_set(error, ERR_INVALID,
				   "this is no http address: %s; write it like "
				   "\"http://127.0.0.1:1234/v1\"",
				   fault);
}
