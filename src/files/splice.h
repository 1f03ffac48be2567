/*
 * Carries changes to a document's view back to its bytes. What a change leaves as it was keeps its
 * bytes, be they odd line ends, invalid characters or masked values. New text takes the file's
 * encoding and usual line end.
 */
#pragma once

#include "files/document.h"

typedef struct Splicer Splicer;

/* `document` has been through document_mask() with `masker`; both outlive the splicer. */
Splicer *splice_new(const Document *document, const Masker *masker);
void splice_free(Splicer *splicer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Splicer, splice_free)

/* Puts `new` in the place of `old`, a part of the view that lies past all earlier ones. */
void splice_replace(Splicer *splicer, Span old, Span new);

/*
 * The new bytes. Fails if the encoding lacks a character, or if the changes would write a mask,
 * cut through one, or lay open what it hides.
 */
GBytes *splice_finish(Splicer *splicer, GError **error);

/* Fails if `text` holds a mask that is not literally in `known` too. */
bool splice_check_masks(Span text, Span known, GError **error);
