#include "files/pager.h"

#include "base/error.h"
#include "base/text.h"

Span pager_fit_lines(Span text, gsize count, gsize room)
{
	if (span_length(text) > room) {
		text.end = text.start + room;
		text.end = span_line_at(text, text.end).start;
	}
	if (count < span_length(text))
		text.end = span_skip_lines(text, count).start;
	return text;
}

Span pager_cut(Span text, gsize offset, gsize room, gsize spare)
{
	const char *gap;

	text.start += text_fit(text.start, span_length(text), offset);
	if (span_length(text) <= room)
		return text;
	gap = memrchr(text.start + room - spare, '\n', spare)
		      ?: memrchr(text.start + room - room / 4, ' ', room / 4);
	text.end = gap ? gap + 1 : text.start + text_fit(text.start, span_length(text), room);
	return text;
}

Span pager_append(Span text, const char *noun, gsize offset, gssize room, GString *out,
		  GError **error)
{
	gsize most = MAX(room - PAGER_NOTE_BYTES, PAGER_NOTE_BYTES), length = span_length(text);
	Span page = pager_cut(text, offset, most, most / 4);
	gsize start = page.start - text.start, end = page.end - text.start;

	if (offset >= length) {
		error_set(error, ERR_INVALID,
			  "offset %zu is past the end of the %s's %zu bytes; use a smaller one",
			  offset, noun, length);
		return (Span){ 0 };
	}
	span_append(out, page);
	if (end < length)
		g_string_append_printf(out, "\n[bytes %zu-%zu of %zu; go on with offset=%zu]",
				       start, end, length, end);
	return page;
}
