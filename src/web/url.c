#include "web/url.h"

#include <gio/gio.h>

#include "base/error.h"

#define FLAGS (G_URI_FLAGS_PARSE_RELAXED | G_URI_FLAGS_ENCODED)
#define HOST_CHARACTERS G_CSET_a_2_z G_CSET_DIGITS ".-_"

/* "example.org:8080" reads as a scheme too, but no scheme is followed by a digit. */
static bool has_scheme(const char *text)
{
	const char *scheme = g_uri_peek_scheme(text);

	return scheme && !g_ascii_isdigit(text[strlen(scheme) + 1]);
}

static char *plain_host(GUri *url)
{
	const char *given = g_uri_get_host(url);
	g_autofree char *ascii = given ? g_hostname_to_ascii(given) : NULL;
	g_autofree char *host = ascii ? g_ascii_strdown(ascii, -1) : NULL;

	if (!host || !*host ||
	    (host[strspn(host, HOST_CHARACTERS)] &&
	     (strchr(host, '%') || !g_hostname_is_ip_address(host))))
		return NULL;
	return g_steal_pointer(&host);
}

/* GUri leaves characters such as '\' and '"' as they came; servers and libcurl differ on them. */
static char *escape_part(const char *part)
{
	return part ? g_uri_escape_string(part, "!$&'()*+,;=:@/?%[]", FALSE) : NULL;
}

static GUri *rebuild(GUri *url, const char *host)
{
	g_autofree char *path = escape_part(*g_uri_get_path(url) ? g_uri_get_path(url) : "/");
	g_autofree char *query = escape_part(g_uri_get_query(url));

	return g_uri_build(FLAGS, g_uri_get_scheme(url), NULL, host, g_uri_get_port(url), path,
			   query, g_uri_get_fragment(url));
}

GUri *url_parse(const char *text, GError **error)
{
	g_autofree char *typed = g_strstrip(g_strdup(text));
	g_autofree char *whole = g_strconcat(has_scheme(typed) ? "" : "https://", typed, NULL);
	g_autoptr(GUri) url =
		strlen(whole) <= URL_MAX_BYTES ? g_uri_parse(whole, FLAGS, NULL) : NULL;
	g_autofree char *host = url ? plain_host(url) : NULL;
	g_autofree char *shown = text_excerpt(typed, 200);

	if (strlen(whole) > URL_MAX_BYTES)
		error_set(error, ERR_LIMIT, "the address is longer than %d bytes; shorten it",
			  URL_MAX_BYTES);
	else if (url && g_uri_get_userinfo(url))
		error_set(error, ERR_INVALID,
			  "the address holds a user name or password, which is never sent; "
			  "remove the part up to '@'");
	else if (!host || !strv_has(STRINGS("http", "https"), g_uri_get_scheme(url)))
		error_set(error, ERR_INVALID,
			  "'%s' is not an http or https address; write it like "
			  "https://example.org/page",
			  shown);
	else
		return rebuild(url, host);
	return NULL;
}

GUri *url_parse_host(const char *entry, GError **error)
{
	g_autofree char *bracketed = g_strconcat("[", entry, "]", NULL);

	return url_parse(strchr(entry, ':') && g_hostname_is_ip_address(entry) ? bracketed : entry,
			 error);
}

static int port_of(GUri *url)
{
	if (g_uri_get_port(url) >= 0)
		return g_uri_get_port(url);
	return g_str_equal(g_uri_get_scheme(url), "https") ? 443 : 80;
}

bool url_is_listed(GUri *url, Strings entries)
{
	strv_foreach(entry, entries) {
		g_autoptr(GUri) listed = url_parse_host(*entry, NULL);

		if (!listed || !g_str_equal(g_uri_get_host(listed), g_uri_get_host(url)))
			continue;
		if (port_of(listed) == port_of(url) ||
		    (g_uri_get_port(listed) < 0 && !strstr(*entry, "://")))
			return true;
	}
	return false;
}

/* Unlike g_uri_unescape_string(), this goes on past a stray '%' or a %00. */
static char *unescape(const char *text)
{
	GString *out = g_string_new(NULL);

	for (; *text; text++) {
		if (*text == '%' && g_ascii_isxdigit(text[1]) && g_ascii_isxdigit(text[2])) {
			int byte =
				g_ascii_xdigit_value(text[1]) << 4 | g_ascii_xdigit_value(text[2]);

			g_string_append_c(out, byte ? byte : ' ');
			text += 2;
		} else {
			g_string_append_c(out, *text);
		}
	}
	return g_string_free(out, FALSE);
}

bool url_check_secrets(const Config *config, const char *text, GError **error)
{
	g_autofree char *spaced = g_strdelimit(g_strdup(text), "+", ' ');
	g_autofree char *as_path = unescape(text), *as_form = unescape(spaced);
	GHashTableIter iter;
	void *name, *value;

	g_hash_table_iter_init(&iter, config->secrets);
	while (g_hash_table_iter_next(&iter, &name, &value)) {
		strv_foreach(form, STRINGS(text, as_path, as_form)) {
			if (strlen(value) >= MASK_MIN_BYTES && strcasestr(*form, value))
				return error_set(
					error, ERR_DENIED,
					"the request holds the value of secret '%s' and was "
					"not sent; leave it out",
					(char *)name);
		}
	}
	return true;
}

bool url_is_loopback(const char *url)
{
	g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);
	const char *host = uri ? g_uri_get_host(uri) : NULL;
	g_autoptr(GInetAddress) address = host ? g_inet_address_new_from_string(host) : NULL;

	return (address && g_inet_address_get_is_loopback(address)) ||
	       (host && g_ascii_strcasecmp(host, "localhost") == 0);
}
