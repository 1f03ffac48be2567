/*
 * HTML from strangers, parsed by gumbo within bounds. Left alone, gumbo takes quadratic time on
 * deep nesting and on long runs of attributes, and aborts the process on some misnested tags.
 */
#pragma once

#include <gio/gio.h>
#include <gumbo.h>

/* Walks over a Dom may recurse: no element lies deeper than this. */
#define DOM_MAX_DEPTH 1000

/* Belongs to one thread. */
typedef struct Dom Dom;

/*
 * Parses UTF-8, which must outlive the result. Fails with ERR_LIMIT (nesting, memory, or the
 * monotonic `deadline`), ERR_INVALID (gumbo gave up) or ERR_CANCELLED.
 */
Dom *dom_parse(const GString *html, gint64 deadline, GCancellable *cancel, GError **error);

void dom_free(Dom *dom);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dom, dom_free)

/* The <html> element. */
const GumboNode *dom_root(const Dom *dom);

/* The first child element with this tag; NULL when there is none, or for a NULL `parent`. */
const GumboNode *dom_child(const GumboNode *parent, GumboTag tag);

/* The value of an element's attribute, whose name is given in lower case; NULL when absent. */
const char *dom_attribute(const GumboNode *element, const char *name);

/* An element's child of any type, by position; NULL past the last. */
static inline const GumboNode *dom_nth(const GumboNode *parent, guint index)
{
	const GumboVector *children = &parent->v.element.children;

	return index < children->length ? children->data[index] : NULL;
}
