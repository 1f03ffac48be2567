/* Web addresses, and the rules on what may be sent where. Thread-safe. */
#pragma once

#include "config/config.h"

#define URL_MAX_BYTES 8192

/*
 * For a request that a caller aims at an allowed host. That may be a gateway, even this one, which
 * would otherwise take it for its owner's, since it comes from the owner's account.
 */
#define URL_VIA_HEADER "Via: 1.1 geselle"

/*
 * Reads an http or https address as people type it; without a scheme, https is meant. The result
 * has no credentials, and a host of lower-case ASCII in which no parser can find a delimiter, so
 * that its text names to libcurl the very host that the rules judged.
 */
GUri *url_parse(const char *text, GError **error);

/* Reads an entry of `web.allow_hosts`: a host, "host:port", or an address, which names its port. */
GUri *url_parse_host(const char *entry, GError **error);

/* Whether one of these entries names the host of `url` and, if it has a port, that port. */
bool url_is_listed(GUri *url, Strings entries);

/* Refuses an address or query that holds a secret's value, also in another case or %-escaped. */
bool url_check_secrets(const Config *config, const char *text, GError **error);

/* Whether `url` names this machine. */
bool url_is_loopback(const char *url);
