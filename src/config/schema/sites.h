/* The `sites` section: WordPress sites, each entry as one of their users. */
#pragma once

#include "json/record.h"

typedef struct {
	char *name;
	char *url;
	char *user;
	char *password_secret;
	int timeout_seconds;
} SiteConfig;

extern const Record site_record;

/* Whether its address names this machine. */
bool site_config_is_local(const SiteConfig *site);

/* The names among `sites`, a map of SiteConfig, that match one of `patterns`; NULL for none. */
GStrv site_config_match(const GPtrArray *sites, Strings patterns);
