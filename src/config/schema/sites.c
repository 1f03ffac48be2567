#include "config/schema/sites.h"

#include <gio/gio.h>

#include "base/error.h"
#include "config/schema/rows.h"

#define MAX_NAME_BYTES 32

bool site_config_is_local(const SiteConfig *site)
{
	g_autoptr(GInetAddress) address = NULL;
	g_autofree char *host = NULL;

	if (!g_uri_split_network(site->url, G_URI_FLAGS_NONE, NULL, &host, NULL, NULL))
		return false;
	address = g_inet_address_new_from_string(host);
	return address ? g_inet_address_get_is_loopback(address)
		       : g_ascii_strcasecmp(host, "localhost") == 0;
}

GStrv site_config_match(const GPtrArray *sites, Strings patterns)
{
	g_auto(GStrv) all = record_names(sites);
	GStrv names = NULL;

	strv_foreach(name, all) {
		if (strv_matches(patterns, *name))
			strv_add(&names, *name);
	}
	return names;
}

static bool check_url(const SiteConfig *site, GError **error)
{
	g_autoptr(GUri) url = g_uri_parse(site->url, G_URI_FLAGS_NONE, NULL);
	const char *scheme = url ? g_uri_get_scheme(url) : "";

	if (!strv_has(STRINGS("http", "https"), scheme) || text_is_blank(g_uri_get_host(url)) ||
	    strpbrk(site->url, "@?#\\ "))
		return error_set(error, ERR_INVALID,
				 "'url' is not the plain address of a home page; write it like "
				 "\"https://example.org\"");
	return g_str_equal(scheme, "https") || site_config_is_local(site) ||
	       error_set(error, ERR_INVALID,
			 "'url' would send the password unencrypted; begin it with https://");
}

static bool check_site(const void *value, GError **error)
{
	const SiteConfig *site = value;
	const char *name = site->name ?: "site";

	if (!*name || strlen(name) > MAX_NAME_BYTES ||
	    name[strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-")])
		return error_set(
			error, ERR_INVALID,
			"this cannot name a site; use up to %d letters, digits, '_' and '-'",
			MAX_NAME_BYTES);
	if (text_is_blank(site->user) || strchr(site->user, ':'))
		return error_set(error, ERR_INVALID,
				 "'user' is no WordPress user name; give the name alone");
	return check_url(site, error);
}

/* clang-format off */
const Record site_record = CHECKED_RECORD(SiteConfig, check_site,
	FIELD(SiteConfig, url, STRING, .required = true,
	      .doc = "The address of the home page, with HTTPS unless it is on this machine."),
	FIELD(SiteConfig, user, STRING, .required = true,
	      .doc = "The WordPress user, whose role decides what may be done."),
	FIELD(SiteConfig, password_secret, STRING, .required = true, .secret_name = true,
	      .doc = "The secret that holds an application password of that user."),
	COUNT(SiteConfig, timeout_seconds, 1, 3600, 60, .doc = "How long one request may take."));
/* clang-format on */
