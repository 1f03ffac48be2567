#include "files/document.h"

#include "base/text.h"

static GString *decode(Encoding encoding, Span bytes)
{
	GString *text = g_string_sized_new(span_length(bytes));

	while (bytes.start < bytes.end) {
		gunichar c = encoding_take(encoding, &bytes.start, bytes.end);

		if (c < 0x80)
			g_string_append_c(text, c);
		else
			g_string_append_unichar(text, c);
	}
	return text;
}

/* Turns CRLF into LF and returns how often. */
static gsize drop_returns(GString *text)
{
	char *out = text->str;
	gsize count = 0;

	for (Span rest = span_of_string(text); rest.start < rest.end;) {
		Span line = span_take_line(&rest);
		gsize length = span_length(line);

		out = (char *)memmove(out, line.start, length) + length;
		if (length >= 2 && out[-2] == '\r' && out[-1] == '\n') {
			(--out)[-1] = '\n';
			count++;
		}
	}
	g_string_truncate(text, out - text->str);
	return count;
}

/* A lone CR ends a line only in a file that has no LF. */
static void unify_line_ends(Document *document)
{
	GString *text = document->decoded;
	gsize ends = span_count_ends(span_of_string(text)), pairs = drop_returns(text);

	document->mixed_ends = pairs > 0 && pairs < ends;
	if (2 * pairs > ends)
		document->line_end = "\r\n";
	if (ends == 0 && strchr(text->str, '\r')) {
		document->line_end = "\r";
		g_strdelimit(text->str, "\r", '\n');
	}
}

bool document_open(Document *document, GBytes *content)
{
	gsize length;
	const char *bytes = g_bytes_get_data(content, &length);

	bytes = length ? bytes : "";
	document->mark = encoding_read_mark(bytes, length, &document->encoding);
	bytes += document->mark;
	length -= document->mark;
	document->text = document->plain = document->bytes = (Span){ bytes, bytes + length };
	document->line_end = "\n";
	if (document->encoding != ENCODING_UTF8) {
		document->decoded = decode(document->encoding, document->bytes);
	} else if (text_count_valid(bytes, length) < length) {
		if (memchr(bytes, '\0', length))
			return false;
		if (!document->mark)
			document->encoding = encoding_guess(bytes, length);
		document->decoded = decode(document->encoding, document->bytes);
	} else if (memchr(bytes, '\r', length)) {
		document->decoded = g_string_new_len(bytes, length);
	} else {
		return true;
	}
	if (strlen(document->decoded->str) != document->decoded->len)
		return false;
	unify_line_ends(document);
	document->text = document->plain = span_of_string(document->decoded);
	return true;
}

void document_mask(Document *document, const Masker *masker)
{
	Span plain = document->plain;

	if (document->masked || !mask_would_hide(masker, plain.start, span_length(plain)))
		return;
	document->masked = g_string_new_len(plain.start, span_length(plain));
	mask_apply(masker, document->masked);
	document->text = span_of_string(document->masked);
}

/* The body of a private key is known by the lines around it; every other mask by its own line. */
bool document_masks_by_line(Span text)
{
	/* Leaping to a rare letter is several times as fast as memmem(). */
	for (const char *at; (at = memchr(text.start, 'V', span_length(text)));
	     text.start = at + 1) {
		if (text.end - at >= 8 && memcmp(at, "VATE KEY", 8) == 0)
			return false;
	}
	return true;
}

gunichar document_take(const Document *document, const char **at)
{
	const char *end = document->bytes.end;
	gunichar c = encoding_take(document->encoding, at, end);
	const char *next = *at;

	if (c != '\r')
		return c;
	if (next < end && encoding_take(document->encoding, &next, end) == '\n') {
		*at = next;
		return '\n';
	}
	return g_str_equal(document->line_end, "\r") ? '\n' : c;
}

GString *document_adapt(const Document *document, const char *text)
{
	Encoding unused;
	gsize mark = document->mark ? encoding_read_mark(text, strlen(text), &unused) : 0;
	g_autofree char *valid = g_utf8_make_valid(text + mark, -1);
	GString *adapted = g_string_new(valid);

	/* A file of one line has no line ends to keep. */
	if (span_find(document->text, span_of("\n")))
		drop_returns(adapted);
	if (g_str_equal(document->line_end, "\r"))
		g_strdelimit(adapted->str, "\r", '\n');
	return adapted;
}

void document_clear(Document *document)
{
	if (document->decoded)
		g_string_free(document->decoded, TRUE);
	if (document->masked)
		g_string_free(document->masked, TRUE);
	*document = (Document){ 0 };
}
