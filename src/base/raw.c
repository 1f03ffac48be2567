#include "base/raw.h"

#include "base/json.h"

#define BOM "\xef\xbb\xbf"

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
	if (at < end && *at && strchr("\"\\/bfnrt", *at))
		return at + 1;
	for (int i = 0; i <= 4; i++) {
		if (at + i >= end || !(i ? g_ascii_isxdigit(at[i]) : *at == 'u'))
			return NULL;
	}
	return at + 5;
}

static const char *check_string(const char *at, const char *end)
{
	for (at = check_word(at, end, "\""); at && at < end && (guchar)*at >= ' ';) {
		char byte = *at++;

		if (byte == '"')
			return at;
		if (G_UNLIKELY(byte == '\\'))
			at = check_escape(at, end);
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

	if (empty || depth == RAW_MAX_DEPTH)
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
	const char *end = text + length, *marked = check_word(text, end, BOM);
	const char *start = past_space(marked ? marked : text, end);
	const char *stop = check_value(start, end, 0);

	if (!stop || past_space(stop, end) != end || !g_utf8_validate_len(text, length, NULL))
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

char *raw_string(Raw value)
{
	g_autoptr(json_object) string = NULL;

	if (raw_kind(value) != '"')
		return NULL;
	if (!has_escapes(value))
		return g_strndup(value.text + 1, value.length - 2);
	string = json_parse(value.text, value.length, NULL);
	return g_strdup(json_object_get_string(string));
}

bool raw_says(Raw value, const char *string)
{
	g_autofree char *said = NULL;

	if (raw_kind(value) != '"')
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
	for (char *at = out->str + start; (at = strpbrk(at, "\r\n"));)
		*at = ' ';
}

char *raw_copy(Raw value)
{
	GString *copy = g_string_sized_new(value.length);

	raw_append(copy, value);
	return g_string_free(copy, !value.text);
}

static bool is_among(Raw key, Strings keys)
{
	strv_foreach(other, keys) {
		if (raw_says(key, *other))
			return true;
	}
	return false;
}

void raw_append_members(GString *out, Raw object, Strings except)
{
	raw_foreach(entry, object) {
		if (!entry.key.text || is_among(entry.key, except))
			continue;
		raw_append(out, entry.key);
		raw_append(g_string_append_c(out, ':'), entry.value);
		g_string_append_c(out, ',');
	}
}

void raw_close(GString *out, char bracket)
{
	g_string_truncate(out, out->len - (out->str[out->len - 1] == ','));
	g_string_append_c(out, bracket);
}
