/* What a page shows, as a small tree in which its main content is told from what surrounds it. */
#pragma once

#include <stdbool.h>

#include "web/dom.h"

typedef enum {
	PART_INLINE, /* any element without a meaning of its own */
	PART_TEXT,
	PART_LINK,
	PART_IMAGE,
	PART_CODE,
	PART_STRONG,
	PART_EMPHASIS,
	PART_DELETED,
	PART_RAISED,
	PART_LOWERED,
	PART_BREAK,

	PART_DIVISION, /* the first of the blocks */
	PART_PARAGRAPH,
	PART_HEADING,
	PART_QUOTE,
	PART_LIST,
	PART_ITEM,
	PART_PREFORMATTED,
	PART_TABLE,
	PART_ROW,
	PART_CELL,
	PART_HIDDEN, /* never in the tree */
} PartKind;

typedef struct WebPart {
	PartKind kind;
	const GumboNode *node;
	const char *text; /* of a PART_TEXT */
	struct WebPart *first, *next;

	bool chrome;		 /* navigation, a banner or the like, which is not to be shown */
	gsize bytes, link_bytes; /* of the text within that is no chrome, and of that in links */
	guint32 holds;		 /* 1 << kind, for each kind within */
} WebPart;

#define HOLDS_BLOCKS (~0U << PART_DIVISION)

typedef struct {
	const WebPart *main; /* never NULL */
	GPtrArray *parts;    /* owns them all */
} WebContent;

/* Fills the zeroed `content`, which borrows from `dom`. When in doubt, it keeps too much. */
void content_find(const Dom *dom, WebContent *content);

void content_clear(WebContent *content);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WebContent, content_clear)
