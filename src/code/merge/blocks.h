/* The blocks of code in a reply, without the chatter around them. */
#pragma once

#include "files/span.h"

typedef enum {
	BLOCK_FENCED,
	BLOCK_REPLACEMENT, /* search and replace, or a hunk of a diff */
	BLOCK_MALFORMED,   /* one of those whose halves cannot be told apart */
	BLOCK_BARE,	   /* all of a reply that has no other block */
} BlockKind;

typedef struct {
	BlockKind kind;
	Span label;	 /* the last line of text before it */
	Span tag;	 /* what follows its opening fence */
	GString *search; /* of a replacement */
	GString *text;	 /* whole lines */
	bool open;	 /* the reply ends within it */
} Block;

/* The Blocks of `reply`, which they borrow. `path` is of the file that is expected, or NULL. */
GArray *blocks_find(Span reply, const char *path);

/* The file name that is all that a label or a comment says, but for decoration; or NULLs. */
Span blocks_read_name(Span line);

/* Whether the file is prose that may hold fences of its own. */
bool blocks_nest_in(Span path);
