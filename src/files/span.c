#include "files/span.h"

#define BLOCK 128

static bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\n' || c == '\r';
}

const char *span_find(Span text, Span wanted)
{
	if (span_length(wanted) == 0)
		return text.start;
	if (!text.start)
		return NULL;
	return memmem(text.start, span_length(text), wanted.start, span_length(wanted));
}

Span span_trim(Span span)
{
	while (span.start < span.end && is_blank(span.end[-1]))
		span.end--;
	while (span.start < span.end && is_blank(*span.start))
		span.start++;
	return span;
}

Span span_take_line(Span *text)
{
	const char *end = text->start ? memchr(text->start, '\n', span_length(*text)) : NULL;
	Span line = { text->start, end ? end + 1 : text->end };

	text->start = line.end;
	return line;
}

/* With a fixed length and a narrow sum, compilers make vector code of this. */
static guint8 count_in_block(const char *block)
{
	guint8 count = 0;

	for (int i = 0; i < BLOCK; i++)
		count += block[i] == '\n';
	return count;
}

Span span_skip_lines(Span text, gsize count)
{
	for (; count > BLOCK && span_length(text) >= BLOCK; text.start += BLOCK)
		count -= count_in_block(text.start);
	for (; count > 0 && text.start < text.end; count--)
		span_take_line(&text);
	return text;
}

Span span_line_at(Span text, const char *at)
{
	const char *before = at > text.start ? memrchr(text.start, '\n', at - text.start) : NULL;

	return (Span){ before ? before + 1 : text.start,
		       span_take_line(&(Span){ at, text.end }).end };
}

gsize span_count_ends(Span text)
{
	gsize count = 0;

	for (; span_length(text) >= BLOCK; text.start += BLOCK)
		count += count_in_block(text.start);
	for (; text.start < text.end; text.start++)
		count += *text.start == '\n';
	return count;
}

gsize span_count_lines(Span text)
{
	return span_count_ends(text) + (text.start < text.end && text.end[-1] != '\n');
}

gsize span_line_number(Span text, const char *at)
{
	return span_count_ends((Span){ text.start, at }) + 1;
}
