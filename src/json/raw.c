#include "json/raw.h"

#include "base/textfile.h"

#define UNIT_LENGTH 6 /* of \uXXXX */

/* What each letter means after a backslash. */
static const char escaped[256] = { ['"'] = '"',	 ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
				   ['f'] = '\f', ['n'] = '\n',	['r'] = '\r', ['t'] = '\t' };

/* The check. Each function returns where its part ends, or NULL. */

static const char *check_value(const char *at, const char *end, int depth);

static bool is_space(char byte)
{
	return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

static const char *past_space(const char *at, const char *end)
{
	while (at < end && is_space(*at))
		at++;
	return at;
}

static const char *check_word(const char *at, const char *end, const char *word)
{
	gsize length = strlen(word);

	return at && (gsize)(end - at) >= length && memcmp(at, word, length) == 0 ? at + length
										  : NULL;
}

static const char *check_digits(const char *at, const char *end)
{
	const char *start = at;

	while (at < end && g_ascii_isdigit(*at))
		at++;
	return at > start ? at : NULL;
}

static const char *check_number(const char *at, const char *end)
{
	at += *at == '-';
	at = at < end && *at == '0' ? at + 1 : check_digits(at, end);
	if (at && at < end && *at == '.')
		at = check_digits(at + 1, end);
	if (at && at + 1 < end && (*at == 'e' || *at == 'E'))
		at = check_digits(at + 1 + (at[1] == '+' || at[1] == '-'), end);
	return at;
}

static const char *check_escape(const char *at, const char *end)
{
	if (at < end && escaped[(guchar)*at])
		return at + 1;
	for (int i = 0; i <= 4; i++) {
		if (at + i >= end || !(i ? g_ascii_isxdigit(at[i]) : *at == 'u'))
			return NULL;
	}
	return at + 5;
}

/* Past the bytes that stand for themselves in a string, eight at a time: most text is in strings.
 */
static const char *past_plain(const char *at, const char *end)
{
	const guint64 ones = 0x0101010101010101;

	for (guint64 word; end - at >= (gssize)sizeof word; at += sizeof word) {
		memcpy(&word, at, sizeof word);
		word = GUINT64_FROM_LE(word);
		/* The lowest byte with its top bit set is the first that needs a look. */
		word |= (word - ones * ' ') | ((word ^ ones * '"') - ones) |
			((word ^ ones * '\\') - ones);
		if (word & ones << 7)
			return at + __builtin_ctzll(word & ones << 7) / 8;
	}
	return at;
}

static const char *check_character(const char *at, const char *end)
{
	if ((guchar)*at < 0x80)
		return *at >= ' ' ? at + 1 : NULL;
	return g_unichar_validate(g_utf8_get_char_validated(at, end - at)) ? g_utf8_next_char(at)
									   : NULL;
}

static const char *check_string(const char *at, const char *end)
{
	at = check_word(at, end, "\"");
	while (at && (at = past_plain(at, end)) < end) {
		if (*at == '"')
			return at + 1;
		at = *at == '\\' ? check_escape(at + 1, end) : check_character(at, end);
	}
	return NULL;
}

static const char *check_key(const char *at, const char *end)
{
	at = check_string(past_space(at, end), end);
	return at ? check_word(past_space(at, end), end, ":") : NULL;
}

static const char *check_entries(const char *at, const char *end, int depth)
{
	const char *closer = *at == '{' ? "}" : "]";
	const char *empty = check_word(past_space(at + 1, end), end, closer);

	if (depth == RAW_MAX_DEPTH)
		return NULL;
	if (empty)
		return empty;
	do {
		at = *closer == '}' ? check_key(at + 1, end) : at + 1;
		at = at ? check_value(past_space(at, end), end, depth + 1) : NULL;
		at = at ? past_space(at, end) : NULL;
	} while (check_word(at, end, ","));
	return check_word(at, end, closer);
}

static const char *check_value(const char *at, const char *end, int depth)
{
	switch (at < end ? *at : '\0') {
	case '\0':
		return NULL;
	case '{':
	case '[':
		return check_entries(at, end, depth);
	case '"':
		return check_string(at, end);
	case 't':
		return check_word(at, end, "true");
	case 'f':
		return check_word(at, end, "false");
	case 'n':
		return check_word(at, end, "null");
	default:
		return check_number(at, end);
	}
}

Raw raw_parse(const char *text, gsize length)
{
	const char *end = text + length, *marked = check_word(text, end, UTF8_MARK);
	const char *start = past_space(marked ? marked : text, end);
	const char *stop = check_value(start, end, 0);

	if (!stop || past_space(stop, end) != end)
		return (Raw){ 0 };
	return (Raw){ start, stop - start };
}

Raw raw_of(const char *text)
{
	return (Raw){ text, text ? strlen(text) : 0 };
}

/* Walking checked text. */

static const char *skip_string(const char *at, const char *end)
{
	for (;;) {
		const char *before = at = memchr(at + 1, '"', end - at - 1);

		while (before[-1] == '\\')
			before--;
		if ((at - before) % 2 == 0)
			return at + 1;
	}
}

/* The value at `at`, within a container that ends at `end`. */
static Raw span_value(const char *at, const char *end)
{
	const char *start = at;

	for (int depth = 0;
	     depth || !(*at == ',' || *at == ':' || at == end - 1 || is_space(*at));) {
		depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
		at = *at == '"' ? skip_string(at, end) : at + 1;
	}
	return (Raw){ start, at - start };
}

/* Where the next value begins: past white space, a bracket, comma or colon, and more space. */
static const char *past_mark(const char *at, const char *end)
{
	return past_space(past_space(at, end) + 1, end);
}

bool raw_next(Raw container, RawEntry *entry)
{
	const char *end, *at = container.text;

	if (raw_kind(container) != '{' && raw_kind(container) != '[')
		return false;
	end = container.text + container.length;
	at = past_mark(entry->value.text ? entry->value.text + entry->value.length : at, end);
	if (at >= end - 1)
		return false;
	if (*container.text == '{') {
		entry->key = span_value(at, end);
		at = past_mark(at + entry->key.length, end);
	}
	entry->value = span_value(at, end);
	return true;
}

bool raw_is(Raw value, const char *json)
{
	return value.text && value.length == strlen(json) &&
	       memcmp(value.text, json, value.length) == 0;
}

static bool has_escapes(Raw string)
{
	return memchr(string.text, '\\', string.length);
}

int raw_code_unit(const char *at)
{
	int unit = 0;

	if (at[0] != '\\' || at[1] != 'u')
		return -1;
	for (int i = 2; i < UNIT_LENGTH; i++) {
		if (!g_ascii_isxdigit(at[i]))
			return -1;
		unit = unit << 4 | g_ascii_xdigit_value(at[i]);
	}
	return unit;
}

/* Reads one code unit or a surrogate pair. */
static gunichar read_units(const char **at)
{
	gunichar first = raw_code_unit(*at), second = raw_code_unit(*at += UNIT_LENGTH);

	if (first >> 10 != 0xd800 >> 10 || second >> 10 != 0xdc00 >> 10)
		return g_unichar_validate(first) ? first : 0xfffd;
	*at += UNIT_LENGTH;
	return 0x10000 + ((first & 0x3ff) << 10 | (second & 0x3ff));
}

GString *raw_decode(Raw value)
{
	const char *at, *end;
	GString *text;
	char *to;

	if (raw_kind(value) != '"')
		return NULL;
	text = g_string_set_size(g_string_sized_new(value.length), value.length);
	for (to = text->str, at = value.text + 1, end = value.text + value.length - 1; at < end;) {
		const char *escape = memchr(at, '\\', end - at);

		to = mempcpy(to, at, (escape ? escape : end) - at);
		if (!(at = escape))
			break;
		if (at[1] == 'u') {
			to += g_unichar_to_utf8(read_units(&at), to);
		} else {
			*to++ = escaped[(guchar)at[1]];
			at += 2;
		}
	}
	return g_string_truncate(text, to - text->str);
}

char *raw_string(Raw value)
{
	GString *text = raw_decode(value);

	return text ? g_string_free(text, FALSE) : NULL;
}

bool raw_says(Raw value, const char *string)
{
	g_autofree char *said = NULL;

	if (raw_kind(value) != '"')
		return false;
	/* Most keys that are compared differ in their first letter. */
	if (value.length > 2 && value.text[1] != '\\' && value.text[1] != *string)
		return false;
	if (!has_escapes(value))
		return raw_is((Raw){ value.text + 1, value.length - 2 }, string);
	said = raw_string(value);
	return g_strcmp0(said, string) == 0;
}

Raw raw_get(Raw object, const char *key)
{
	Raw found = { 0 };

	raw_foreach(entry, object) {
		if (raw_says(entry.key, key))
			found = entry.value;
	}
	return found;
}

gint64 raw_int(Raw value, gint64 fallback)
{
	char digits[24] = "";
	gint64 number;

	if (!value.text || value.length >= sizeof digits)
		return fallback;
	memcpy(digits, value.text, value.length);
	return g_ascii_string_to_signed(digits, 10, G_MININT64, G_MAXINT64, &number, NULL)
		       ? number
		       : fallback;
}

void raw_append(GString *out, Raw value)
{
	gsize start = out->len;

	g_string_append_len(out, value.text, value.length);
	for (const char *mark = "\r\n"; *mark; mark++) {
		for (char *at = out->str + start; (at = strchr(at, *mark));)
			*at = ' ';
	}
}

char *raw_copy(Raw value)
{
	GString *copy = g_string_sized_new(value.length);

	raw_append(copy, value);
	return g_string_free(copy, !value.text);
}

bool raw_is_among(Raw value, Strings strings)
{
	strv_foreach(string, strings) {
		if (raw_says(value, *string))
			return true;
	}
	return false;
}

void raw_close(GString *out, char bracket)
{
	g_string_truncate(out, out->len - (out->str[out->len - 1] == ','));
	g_string_append_c(out, bracket);
}
