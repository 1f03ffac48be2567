/* The changes that one block makes to a file, gathered in any order and carried to its bytes. */
#pragma once

#include "code/source/language.h"
#include "files/document.h"

typedef struct {
	const char *path;
	const Language *language; /* may be NULL */
	Span text;		  /* the document's view, always with a last line end */
	Span aim;		  /* the lines of it that were asked for; NULLs for none */
	bool shown_whole;

	Document document;
	GString *lines;
	GArray *changes;
} FileDraft;

/* Fills the zeroed `draft`, which borrows its arguments. Fails for a binary file. */
bool draft_open(FileDraft *draft, const char *path, GBytes *bytes, const Masker *masker,
		GError **error);
void draft_clear(FileDraft *draft);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FileDraft, draft_clear)

/* `old` is a part of `text`; `new` is copied. Insertions at one place keep their order. */
void draft_replace(FileDraft *draft, Span old, Span new);

static inline void draft_insert(FileDraft *draft, const char *at, Span new)
{
	draft_replace(draft, (Span){ at, at }, new);
}

/* Goes ahead of all else that is inserted there. */
void draft_insert_first(FileDraft *draft, const char *at, Span new);

/* The number that the line with this one will have after the changes. */
int draft_follow_line(const FileDraft *draft, int number, bool is_last);

/* The new bytes. Fails if changes overlap, or as splice_finish() does. */
GBytes *draft_finish(FileDraft *draft, const Masker *masker, GError **error);

static inline bool span_holds(Span outer, Span inner)
{
	return outer.start && outer.start <= inner.start && inner.end <= outer.end;
}

static inline bool span_overlaps(Span a, Span b)
{
	return a.start && a.start < b.end && b.start < a.end;
}
