/* For mask.c alone: one pass over a text, and the keys that are known by their shape. */
#pragma once

#include "base/mask.h"

#define KEY_MASK MASK_PREFIX "key]"
#define KEY_SHAPES 26

typedef struct {
	gsize from, to;
	const char *mask;
} Hidden;

typedef struct {
	const Masker *masker;
	const char *text;
	gsize length;
	GArray *spans;		    /* NULL until there is one */
	gsize examined[KEY_SHAPES]; /* up to where each shape has been looked at */
	gsize pem_examined;
} MaskScan;

static inline bool scan_has_at(const MaskScan *scan, gsize at, const char *word)
{
	gsize length = strlen(word);

	return length <= scan->length - at && memcmp(scan->text + at, word, length) == 0;
}

static inline bool is_of(char c, const char *more)
{
	return g_ascii_isalnum(c) || (c && strchr(more, c));
}

static inline void scan_hide(MaskScan *scan, gsize from, gsize to, const char *mask)
{
	if (!scan->spans)
		scan->spans = g_array_new(FALSE, FALSE, sizeof(Hidden));
	g_array_append_vals(scan->spans, &(Hidden){ from, to, mask }, 1);
}

/* What stands where a search is worth beginning. Each has three bytes; NULL after the last. */
const char *mask_keys_clue(guint index);

/* Hides the key that such a clue at `at` belongs to, if there is one. */
void mask_keys_find(MaskScan *scan, gsize at);

/* Where a private key begins that the text may end in; else its length. */
gsize mask_keys_find_open(const MaskScan *scan);
