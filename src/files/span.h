/* Pieces of a text, and its lines. Lines end with LF. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A zeroed span is empty. */
typedef struct {
	const char *start, *end;
} Span;

static inline Span span_of(const char *text)
{
	return (Span){ text, text + strlen(text) };
}

static inline Span span_of_string(const GString *string)
{
	return (Span){ string->str, string->str + string->len };
}

static inline gsize span_length(Span span)
{
	return span.end - span.start;
}

static inline bool span_equal(Span a, Span b)
{
	return span_length(a) == span_length(b) &&
	       (span_length(a) == 0 || memcmp(a.start, b.start, span_length(a)) == 0);
}

/* The first `wanted` in `text`, or NULL. */
const char *span_find(Span text, Span wanted);

static inline GString *span_append(GString *out, Span span)
{
	return g_string_append_len(out, span.start, span_length(span));
}

/* Less the blanks and line ends at both ends. */
Span span_trim(Span span);

static inline bool line_is_blank(Span line)
{
	return span_length(span_trim(line)) == 0;
}

/* Takes the first line, with its end, off `text`. */
Span span_take_line(Span *text);

/* `text` less its first `count` lines. */
Span span_skip_lines(Span text, gsize count);

/* The line of `text` that holds `at`, with its end. */
Span span_line_at(Span text, const char *at);

/* The number of line ends, and of lines: the last need not have an end. */
gsize span_count_ends(Span text);
gsize span_count_lines(Span text);

/* The number, from 1, of the line of `text` that holds `at`. */
gsize span_line_number(Span text, const char *at);
