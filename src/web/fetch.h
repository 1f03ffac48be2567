/* Fetches a page within the rules and limits of `config->web`, as text. Thread-safe. */
#pragma once

#include <gio/gio.h>

#include "config/config.h"

/*
 * The whole masked text at `url`, which comes from url_parse(): Markdown for HTML, and other text
 * as it is. `anchor` gets the offset that the fragment of `url` points to, or 0.
 */
GString *fetch_text(const Config *config, GUri *url, GCancellable *cancel, gsize *anchor,
		    GError **error);
