/* The main content of a page as compact Markdown. Thread-safe. */
#pragma once

#include "base/mask.h"
#include "web/dom.h"

/*
 * The masked Markdown of the page at `url`, which makes its links absolute; empty when the page
 * shows no text. `anchor` gets the offset of the line that the fragment of `url` points to, or 0.
 * Fails with ERR_LIMIT when the result would be huge.
 */
GString *markdown_render(const Dom *dom, GUri *url, const Masker *masker, gsize *anchor,
			 GError **error);
