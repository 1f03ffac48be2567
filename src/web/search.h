/* Web search through the SearXNG instance or the Brave Search key of `config->web`. Thread-safe. */
#pragma once

#include <gio/gio.h>

#include "config/config.h"

/* The name of the service that is configured, SearXNG if both are; NULL when neither is. */
const char *search_service(const Config *config);

/* Appends as many numbered results as fit into `limit` bytes. A service must be configured. */
bool search_web(const Config *config, const char *query, gsize limit, GCancellable *cancel,
		GString *out, GError **error);
