/*
 * A text file as a model sees it: UTF-8, with LF line ends, no byte order mark, and secrets masked.
 * Tools page, search and match this view alone, so that none can tell anything about a masked
 * value. splice.h carries changes to the view back to the bytes.
 */
#pragma once

#include "base/mask.h"
#include "files/encoding.h"
#include "files/span.h"

typedef struct {
	Span text;  /* the view */
	Span plain; /* the same without masks */
	Span bytes; /* the file, past its byte order mark */
	gsize mark; /* the length of that */
	Encoding encoding;
	const char *line_end; /* the file's usual one */
	bool mixed_ends;

	/* Each is NULL where it would equal what it is made from. */
	GString *decoded, *masked;
} Document;

/* Fills the zeroed `document`, which borrows `bytes` and has no masks yet. False for binary. */
bool document_open(Document *document, GBytes *bytes);

/* Masks the whole view. */
void document_mask(Document *document, const Masker *masker);

/* Whether masking each line of `text` by itself hides all that masking the whole would. */
bool document_masks_by_line(Span text);

/* Takes one character of the view's kind from `*at` in `bytes`: any line end is LF. */
gunichar document_take(const Document *document, const char **at);

/* A model's text in the form of the view, to compare with it or to put into it. */
GString *document_adapt(const Document *document, const char *text);

void document_clear(Document *document);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Document, document_clear)
