/* Search and replace in a document. */
#pragma once

#include "files/document.h"

typedef struct {
	const char *old, *new;
	bool all;
	gsize max_growth; /* bytes that the file may gain */
	gsize hint_bytes; /* how much of the file an error may quote */
} Edit;

typedef struct {
	gsize count, first_line;
	bool reindented; /* `old` matched but for blanks, and `new` was adjusted to the file */
} EditReport;

/*
 * The bytes of the masked `document` after an edit; fills the zeroed `report`. An empty, absent or
 * ambiguous `old` is refused. Only line ends and the blanks around whole lines may differ.
 */
GBytes *edit_apply(const Document *document, const Masker *masker, const Edit *edit,
		   EditReport *report, GError **error);
