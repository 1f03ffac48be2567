/*
 * Writes Markdown. White space, line ends and opening marks wait until some text follows them, so
 * that empty elements leave nothing behind. Text is escaped only where it would read as markup.
 */
#pragma once

#include "base/mask.h"

/* Past this, nothing more is written: indentation and links can blow a small page up. */
#define WRITER_MAX_BYTES (32 << 20)

typedef struct {
	GString *out;
	const Masker *masker;

	/* For the caller to raise and lower: */
	int flat;     /* line ends become spaces */
	int in_link;  /* brackets are escaped */
	int in_table; /* bars are escaped */

	GString *margin;  /* begins the next line; the markers of lists in it are used once */
	gsize shared;	  /* how much of the margin the previous line had too */
	GString *opening; /* marks that wait */
	int line_ends;	  /* that wait */
	bool space;	  /* waits */
	bool fresh;	  /* nothing was written since the margin grew */
} Writer;

void writer_init(Writer *writer, const Masker *masker);
void writer_clear(Writer *writer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Writer, writer_clear)

static inline bool writer_is_full(const Writer *writer)
{
	return writer->out->len > WRITER_MAX_BYTES;
}

/* Running text, its white space collapsed. */
void writer_text(Writer *writer, const char *text);

/* Markup, as it is. */
void writer_markup(Writer *writer, const char *markup);

/* Text within backticks; and in a fenced block, where `language` may be NULL. */
void writer_code(Writer *writer, const char *text);
void writer_fence(Writer *writer, const char *text, const char *language);

/* What follows starts after at least `count` line ends. */
void writer_break(Writer *writer, int count);

/* Opens a span. writer_close() takes the result, and says whether the span had any text. */
gsize writer_open(Writer *writer, const char *mark);
bool writer_close(Writer *writer, gsize opened, const char *mark);

/* Adds "> " or a list's marker to the margin. writer_outdent() takes the result. */
gsize writer_indent(Writer *writer, const char *marker);
void writer_outdent(Writer *writer, gsize indented);
