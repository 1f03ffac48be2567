#include "web/charset.h"

#include <gio/gio.h>

#include "base/text.h"

/* The standard scans 1024 bytes, and has the parser start over when it meets a later <meta>. */
#define SCAN_BYTES 16384

#define LABEL "\\s*=\\s*[\"']?\\s*([\\w.:-]+)"

static const char in_header[] = ";\\s*charset" LABEL;
static const char in_markup[] = "<!--.*?(?:-->|\\z)(*SKIP)(*FAIL)"
				"|(?:<meta\\s(?:(?=[^<>]*http-equiv)[^<>]*?" /* within content="" */
				"|(?:[^<>\"']*+(?:\"[^\"]*+\"|'[^']*+')){0,8}?[^<>\"']*?)charset"
				"|\\A<\\?xml[^<>]*?encoding)" LABEL;

static const struct {
	const char *bytes, *charset;
} marks[] = { { "\xef\xbb\xbf", "UTF-8" }, { "\xff\xfe", "UTF-16LE" }, { "\xfe\xff", "UTF-16BE" } };

/* On the web, many labels mean a superset of what they name. Unknown ones are ignored. */
static const struct {
	const char *charset; /* for iconv; NULL: the label itself */
	const char *labels[10];
} encodings[] = {
	{ "UTF-8", { "utf-8", "utf8" } },
	{ "CP1252", { "iso*8859?1", "iso88591", "latin1", "latin-1", "l1", "us-ascii", "ascii" } },
	{ "CP1254", { "iso*8859?9", "latin5" } },
	{ "CP874", { "iso*8859?11", "tis-620", "windows-874" } },
	{ "ISO-8859-8", { "iso-8859-8-i" } },
	{ "GB18030", { "gb2312", "gbk", "x-gbk", "gb18030" } },
	{ "BIG5-HKSCS", { "big5", "big5-hkscs" } },
	{ "CP932", { "shift?jis", "sjis", "x-sjis", "windows-31j", "ms932" } },
	{ "CP949", { "euc-kr", "ks_c_5601-1987", "windows-949" } },
	{ "UTF-16LE", { "utf-16", "utf-16le" } },
	{ "UTF-16BE", { "utf-16be" } },
	{ NULL, { "iso*8859-*", "windows-125?", "cp125?", "latin2", "koi8-?", "ibm866" } },
	{ NULL, { "euc-jp", "iso-2022-jp", "macintosh" } },
};

static void *compile(void *pattern)
{
	return g_regex_new(pattern, G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_DOTALL, 0, NULL);
}

static char *find_declared(const GRegex *pattern, const char *text, gsize length)
{
	g_autoptr(GMatchInfo) match = NULL;
	g_autofree char *given = NULL, *label = NULL;

	if (!g_regex_match_full(pattern, text, length, 0, 0, &match, NULL))
		return NULL;
	given = g_match_info_fetch(match, 1);
	label = g_ascii_strdown(given, -1);
	for (guint i = 0; i < G_N_ELEMENTS(encodings); i++) {
		if (strv_matches(encodings[i].labels, label))
			return g_strdup(encodings[i].charset ? encodings[i].charset : label);
	}
	return NULL;
}

static char *find_charset(const GString *body, const char *content_type, bool markup, gsize *skip)
{
	static GOnce header = G_ONCE_INIT, document = G_ONCE_INIT;
	char *charset = NULL;

	for (guint i = 0; i < G_N_ELEMENTS(marks); i++) {
		if (strncmp(body->str, marks[i].bytes, strlen(marks[i].bytes)) == 0) {
			*skip = strlen(marks[i].bytes);
			return g_strdup(marks[i].charset);
		}
	}
	if (content_type)
		charset = find_declared(g_once(&header, compile, (void *)in_header), content_type,
					strlen(content_type));
	if (charset || !markup)
		return charset;
	charset = find_declared(g_once(&document, compile, (void *)in_markup), body->str,
				MIN(body->len, SCAN_BYTES));
	/* A declaration that could be read as ASCII is not written in UTF-16. */
	if (charset && g_str_has_prefix(charset, "UTF-16"))
		g_clear_pointer(&charset, g_free);
	return charset;
}

/* g_convert() would give up on a page for one stray byte; this writes such a byte as "\9D". */
GString *charset_decode(const GString *body, const char *content_type, bool markup, GError **error)
{
	gsize skip = 0;
	g_autofree char *charset = find_charset(body, content_type, markup, &skip);
	g_autoptr(GOutputStream) memory = g_memory_output_stream_new_resizable();
	g_autoptr(GCharsetConverter) converter = NULL;
	g_autoptr(GOutputStream) stream = NULL;

	converter = g_charset_converter_new("UTF-8", charset ? charset : "UTF-8", error);
	if (!converter)
		return NULL;
	g_charset_converter_set_use_fallback(converter, TRUE);
	stream = g_converter_output_stream_new(memory, G_CONVERTER(converter));
	if (!g_output_stream_write_all(stream, body->str + skip, body->len - skip, NULL, NULL,
				       error))
		return NULL;
	/* This fails over half a character at the very end, which can be spared. */
	g_output_stream_close(stream, NULL, NULL);
	return g_string_new_len(
		g_memory_output_stream_get_data(G_MEMORY_OUTPUT_STREAM(memory)),
		g_memory_output_stream_get_data_size(G_MEMORY_OUTPUT_STREAM(memory)));
}

void charset_drop_controls(GString *text)
{
	gsize kept = 0;

	for (gsize i = 0; i < text->len; i++) {
		guchar c = text->str[i];

		if (c >= ' ' || c == '\n' || c == '\t')
			text->str[kept++] = c;
		else if ((c == '\r' && text->str[i + 1] != '\n') || c == '\f')
			text->str[kept++] = '\n';
	}
	g_string_truncate(text, kept);
}
