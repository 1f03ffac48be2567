#include "files/encoding.h"

#define REPLACEMENT 0xfffd

/* Where Windows-1252 differs from Latin-1: the bytes from 0x80. */
static const gunichar2 windows_extras[32] = u"€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ";

static const struct {
	const char *name, *mark;
} encodings[] = {
	[ENCODING_UTF8] = { "UTF-8", "\xef\xbb\xbf" },
	[ENCODING_WINDOWS_1252] = { "Windows-1252", "" },
	[ENCODING_UTF16_LE] = { "UTF-16LE", "\xff\xfe" },
	[ENCODING_UTF16_BE] = { "UTF-16BE", "\xfe\xff" },
};

const char *encoding_name(Encoding encoding)
{
	return encodings[encoding].name;
}

gsize encoding_read_mark(const char *bytes, gsize length, Encoding *encoding)
{
	for (*encoding = 0; *encoding < G_N_ELEMENTS(encodings); ++*encoding) {
		gsize size = strlen(encodings[*encoding].mark);

		if (size && size <= length && memcmp(bytes, encodings[*encoding].mark, size) == 0)
			return size;
	}
	*encoding = ENCODING_UTF8;
	return 0;
}

static gunichar take_utf8(const char **at, const char *end)
{
	gunichar c = g_utf8_get_char_validated(*at, end - *at);

	*at = c > 0x10ffff ? *at + 1 : g_utf8_next_char(*at);
	return c > 0x10ffff ? REPLACEMENT : c;
}

Encoding encoding_guess(const char *bytes, gsize length)
{
	gssize lead = 0;

	for (const char *at = bytes, *end = bytes + length; at < end;) {
		const char *from = at;

		if ((guchar)*at < 0x80) {
			at++;
			continue;
		}
		take_utf8(&at, end);
		lead += at - from > 1 ? 1 : -1;
	}
	return lead >= 0 ? ENCODING_UTF8 : ENCODING_WINDOWS_1252;
}

static gunichar read_unit(Encoding encoding, const char *at)
{
	bool big = encoding == ENCODING_UTF16_BE;

	return (guchar)at[!big] << 8 | (guchar)at[big];
}

static gunichar take_utf16(Encoding encoding, const char **at, const char *end)
{
	gunichar high = end - *at >= 2 ? read_unit(encoding, *at) : REPLACEMENT;
	gunichar low = end - *at >= 4 ? read_unit(encoding, *at + 2) : 0;
	bool paired = (high & 0xfc00) == 0xd800 && (low & 0xfc00) == 0xdc00;

	*at += paired ? 4 : MIN(end - *at, 2);
	if (paired)
		return 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff));
	return (high & 0xf800) == 0xd800 ? REPLACEMENT : high;
}

gunichar encoding_take(Encoding encoding, const char **at, const char *end)
{
	guchar byte = **at;

	if (encoding >= ENCODING_UTF16_LE)
		return take_utf16(encoding, at, end);
	if (encoding == ENCODING_UTF8 && byte >= 0x80)
		return take_utf8(at, end);
	++*at;
	return byte >= 0x80 && byte < 0xa0 ? windows_extras[byte - 0x80] : byte;
}

static void put_unit(Encoding encoding, gunichar unit, GString *out)
{
	guint16 ordered = encoding == ENCODING_UTF16_BE ? GUINT16_TO_BE(unit) : GUINT16_TO_LE(unit);

	g_string_append_len(out, (const char *)&ordered, sizeof ordered);
}

static bool put_windows(gunichar c, GString *out)
{
	for (guint i = 0; c >= 0x80 && i < G_N_ELEMENTS(windows_extras); i++) {
		if (windows_extras[i] == c)
			return g_string_append_c(out, 0x80 + i);
	}
	return (c < 0x80 || (c >= 0xa0 && c <= 0xff)) && g_string_append_c(out, c);
}

bool encoding_put(Encoding encoding, gunichar c, GString *out)
{
	if (encoding == ENCODING_WINDOWS_1252)
		return put_windows(c, out);
	if (encoding == ENCODING_UTF8) {
		g_string_append_unichar(out, c);
	} else if (c < 0x10000) {
		put_unit(encoding, c, out);
	} else {
		put_unit(encoding, 0xd800 | (c - 0x10000) >> 10, out);
		put_unit(encoding, 0xdc00 | (c & 0x3ff), out);
	}
	return true;
}
