/* A reply as people may watch it while it arrives: in its parts, and masked. */
#pragma once

#include "base/mask.h"
#include "model/draft.h"

#define PREVIEW_PARTS 3

typedef struct {
	const Masker *masker;
	/*
	 * Gets more `text` of a `part`: "reasoning", "content" or "call". When both are NULL, all
	 * that it has got is void.
	 */
	void (*show)(void *data, const char *part, const char *text);
	void *data;

	/* Zero at first: */
	char *shown[PREVIEW_PARTS];
	gsize bytes; /* of the draft, when it was last looked at */
} Preview;

/* Shows what is new, up to where a secret may have begun. */
void preview_advance(Preview *preview, const Draft *draft);

/* Voids and frees what was shown. */
void preview_end(Preview *preview);
