#include "json/json.h"

#include "base/error.h"
#include "base/textfile.h"
#include "json/loose.h"

#define FLAT_BYTES 1024

static void report_position(const char *text, gsize offset, const char *problem, GError **error)
{
	guint line = 1, column = 1;

	for (gsize i = 0; i < offset; i++) {
		line += text[i] == '\n';
		column = text[i] == '\n' ? 1 : column + 1;
	}
	error_set(error, ERR_INVALID, "invalid JSON at line %u, column %u: %s", line, column,
		  problem);
}

/* json-c's words for the slips that people make most tell them little. */
static const char *explain(enum json_tokener_error status, const char *at, gsize left)
{
	gunichar character = left ? g_utf8_get_char_validated(at, left) : 0;

	if (status == json_tokener_error_parse_string)
		return "a string has an unknown escape; write a backslash as \\\\, or use /";
	if (character == '#')
		return "a comment begins with //";
	if (character == '`')
		return "leave out the Markdown fence";
	if (character >= 0x2018 && character <= 0x201f)
		return "use straight quotes, like \"this\"";
	if (character > 0x7f && (g_unichar_isspace(character) || g_unichar_iszerowidth(character)))
		return "an invisible character stands here; type a plain space in its place";
	return status == json_tokener_success ? "text follows the value"
					      : json_tokener_error_desc(status);
}

/* A fault is explained from `shown`, which has the same positions as `text`. */
static json_object *parse_as(const char *text, const char *shown, gssize length, int flags,
			     GError **error)
{
	gsize size = MIN(length < 0 ? strlen(text) : (gsize)length, G_MAXINT);
	json_tokener *tokener = json_tokener_new_ex(JSON_MAX_DEPTH);
	enum json_tokener_error status;
	json_object *value;
	gsize end;

	json_tokener_set_flags(tokener, flags);
	value = json_tokener_parse_ex(tokener, text, size);
	end = json_tokener_get_parse_end(tokener);
	/* Only a NUL tells the tokener that a number or a comment has ended. */
	if (json_tokener_get_error(tokener) == json_tokener_continue)
		value = json_tokener_parse_ex(tokener, "", 1);
	status = json_tokener_get_error(tokener);
	json_tokener_free(tokener);
	if (value && end == size)
		return value;
	end = MIN(end, size);
	report_position(shown, end,
			value || status != json_tokener_success
				? explain(status, shown + end, size - end)
				: "null is not a document",
			error);
	json_object_put(value);
	return NULL;
}

static json_object *parse(const char *text, gssize length, GError **error)
{
	return parse_as(text, text, length, 0, error);
}

/*
 * Judges what our own check does not pass. The strict mode of json-c 0.18 refuses every byte past
 * ASCII, so it sees letters in place of those.
 */
static json_object *parse_doubtful(const char *text, gsize size, GError **error)
{
	g_autofree char *ascii = g_malloc0(size + 1);
	g_autoptr(json_object) value = NULL;

	for (gsize i = 0; i < size; i++)
		ascii[i] = (guchar)text[i] < 0x80 ? text[i] : 'x';
	value = parse_as(ascii, text, size, JSON_TOKENER_STRICT, error);
	return value ? parse(text, size, error) : NULL;
}

/* json-c takes 80 bytes for a value and 800 for an object, however short their text. */
static bool check_counts(const char *text, gsize size, GError **error)
{
	gsize values = 0, containers = 0;
	bool quoted = false;

	for (gsize i = 0; size > JSON_MAX_CONTAINERS && i < size; i++) {
		quoted ^= text[i] == '"';
		values += !quoted && text[i] == ',';
		containers += !quoted && (text[i] == '{' || text[i] == '[');
		i += text[i] == '\\';
	}
	return (values < JSON_MAX_VALUES && containers <= JSON_MAX_CONTAINERS) ||
	       error_set(
		       error, ERR_LIMIT,
		       "the JSON has more than %d values, or more than %d objects and arrays; send "
		       "less at a time",
		       JSON_MAX_VALUES, JSON_MAX_CONTAINERS);
}

json_object *json_parse(const char *text, gssize length, GError **error)
{
	gsize size = length < 0 ? strlen(text) : (gsize)length;

	if (!check_counts(text, size, error))
		return NULL;
	return raw_parse(text, size).text ? parse(text, size, error)
					  : parse_doubtful(text, size, error);
}

/* A value that is no container; NULL for all but a plain string, a small integer or a boolean. */
static json_object *read_simple(Raw value)
{
	gint64 number;

	if (raw_kind(value) == '"')
		return memchr(value.text, '\\', value.length)
			       ? NULL
			       : json_object_new_string_len(value.text + 1, (int)value.length - 2);
	if (raw_kind(value) == 't' || raw_kind(value) == 'f')
		return json_object_new_boolean(raw_kind(value) == 't');
	number = raw_int(value, G_MININT64);
	return number == G_MININT64 ? NULL : json_object_new_int64(number);
}

/* Most arguments are an object of a few such values, for which starting json-c costs the most. */
static json_object *read_flat(Raw text)
{
	g_autoptr(json_object) object = json_object_new_object();

	raw_foreach(entry, text) {
		g_autofree char *key = raw_string(entry.key);
		json_object *value = read_simple(entry.value);

		if (!value)
			return NULL;
		json_object_object_add(object, key, value);
	}
	return g_steal_pointer(&object);
}

json_object *json_parse_raw(Raw value, GError **error)
{
	json_object *flat =
		raw_kind(value) == '{' && value.length <= FLAT_BYTES ? read_flat(value) : NULL;

	if (flat || !check_counts(value.text, value.length, error))
		return flat;
	return parse(value.text, (gssize)value.length, error);
}

json_object *json_parse_stored(const char *text, GError **error)
{
	return parse(text, -1, error);
}

/* json-c misses the end of a comment that closes with two stars. Every position stays as it is. */
static void blank_comments(char *text)
{
	for (char quote = 0, *at = text; *at;) {
		const char *end = quote ? NULL : loose_past_comment(at);

		for (; end && at < end; at++)
			*at = *at == '\n' ? '\n' : ' ';
		if (end)
			continue;
		if (!quote && *at == '/') /* a fault, which the parser names */
			return;
		if (quote ? *at == quote : *at == '"' || *at == '\'')
			quote = quote ? 0 : *at;
		at += *at == '\\' && at[1] ? 2 : 1;
	}
}

json_object *json_parse_typed(const char *text, gssize length, GError **error)
{
	gsize size = length < 0 ? strlen(text) : (gsize)length;
	g_autofree char *bare = NULL;
	const char *bad;

	if (!g_utf8_validate_len(text, size, &bad)) {
		report_position(text, bad - text, "the text is not UTF-8; save it as UTF-8", error);
		return NULL;
	}
	bare = g_strndup(text, size);
	blank_comments(bare);
	return parse(textfile_skip_mark(bare), -1, error);
}

const char *json_text(json_object *value)
{
	return json_object_to_json_string_ext(value, JSON_C_TO_STRING_PLAIN |
							     JSON_C_TO_STRING_NOSLASHESCAPE);
}

json_object *json_get(json_object *object, const char *key, json_type type)
{
	json_object *member = json_object_object_get(object, key);

	return json_object_is_type(member, type) ? member : NULL;
}

const char *json_get_string(json_object *object, const char *key)
{
	return json_object_get_string(json_get(object, key, json_type_string));
}

gint64 json_get_int(json_object *object, const char *key, gint64 fallback)
{
	json_object *member = json_get(object, key, json_type_int);

	return member ? json_object_get_int64(member) : fallback;
}

bool json_get_bool(json_object *object, const char *key)
{
	return json_object_get_boolean(json_get(object, key, json_type_boolean));
}

GStrv json_get_strings(json_object *object, const char *key)
{
	json_object *array = json_get(object, key, json_type_array);
	GStrv list = array ? g_new0(char *, json_length(array) + 1) : NULL;

	for (gsize i = 0, count = 0; list && i < json_length(array); i++) {
		json_object *item = json_object_array_get_idx(array, i);

		if (json_object_is_type(item, json_type_string))
			list[count++] = g_strdup(json_object_get_string(item));
	}
	return list;
}

gsize json_length(json_object *array)
{
	return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

void json_set_string(json_object *object, const char *key, const char *text)
{
	if (text)
		json_object_object_add(object, key, json_object_new_string(text));
}

void json_set_strings(json_object *object, const char *key, Strings list)
{
	json_object *array = list ? json_add_array(object, key) : NULL;

	strv_foreach(item, list)
		json_object_array_add(array, json_object_new_string(*item));
}

void json_set_int(json_object *object, const char *key, gint64 number)
{
	json_object_object_add(object, key, json_object_new_int64(number));
}

void json_set_double(json_object *object, const char *key, double number)
{
	json_object_object_add(object, key, json_object_new_double(number));
}

void json_set_bool(json_object *object, const char *key, bool flag)
{
	json_object_object_add(object, key, json_object_new_boolean(flag));
}

json_object *json_add_object(json_object *object, const char *key)
{
	json_object *member = json_object_new_object();

	json_object_object_add(object, key, member);
	return member;
}

json_object *json_add_array(json_object *object, const char *key)
{
	json_object *member = json_object_new_array();

	json_object_object_add(object, key, member);
	return member;
}

json_object *json_append_object(json_object *array)
{
	json_object *item = json_object_new_object();

	json_object_array_add(array, item);
	return item;
}

void json_merge(json_object *base, json_object *over)
{
	json_object_object_foreach(over, key, value) {
		json_object *under = json_get(base, key, json_type_object);

		if (!value)
			json_object_object_del(base, key);
		else if (under && json_object_is_type(value, json_type_object))
			json_merge(under, value);
		else
			json_object_object_add(base, key, json_object_get(value));
	}
}
