/*
 * A page, post or medium as one text, which is what is read, edited, stored and compared:
 *
 *     title: Prices
 *     status: draft
 *
 *     <!-- wp:paragraph -->...
 *
 * A medium also has "alt:", and its caption for content. One that is yet to be uploaded has "file:"
 * with a name, and that file's bytes for content.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
	char *title, *status;
	char *alt, *file; /* NULL where they do not apply */
	GString *content;
	char *link; /* its web address; no part of the text, and may be NULL */
} SiteItem;

/* Copies its arguments, each as one line. */
SiteItem *item_new(const char *title, const char *status, const char *alt, const char *file);
void item_free(SiteItem *item);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SiteItem, item_free)

/* Both give NULL for NULL, and item_parse() also for a text of another form. */
GBytes *item_print(const SiteItem *item);
SiteItem *item_parse(GBytes *text);

/* Whether they have the same text. Either may be NULL. */
bool item_equal(const SiteItem *a, const SiteItem *b);

/* Whether `stored` is `sent` but for WordPress's tidying. Either may be NULL. */
bool item_is_alike(const SiteItem *sent, const SiteItem *stored);

/* Whether readers see it, or will without another step: it is neither a draft nor pending. */
bool item_is_live(const SiteItem *item);

/* `base` with the changes of both others, or NULL when these conflict or unbalance its blocks. */
SiteItem *item_merge(const SiteItem *base, const SiteItem *ours, const SiteItem *theirs);

/* A phrase on where what was `stored` departs from what was `sent`; NULL if it does not. */
char *item_describe_difference(const SiteItem *sent, const SiteItem *stored);
