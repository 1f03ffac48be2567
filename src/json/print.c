#include "json/print.h"

static void append_value(GString *out, json_object *value);

static void append_object(GString *out, json_object *object)
{
	gsize start = g_string_append_c(out, '{')->len;

	json_object_object_foreach(object, key, member) {
		json_quote(out->len > start ? g_string_append_c(out, ',') : out, key, -1);
		append_value(g_string_append_c(out, ':'), member);
	}
	g_string_append_c(out, '}');
}

static void append_array(GString *out, json_object *array)
{
	g_string_append_c(out, '[');
	for (gsize i = 0; i < json_length(array); i++)
		append_value(i ? g_string_append_c(out, ',') : out,
			     json_object_array_get_idx(array, i));
	g_string_append_c(out, ']');
}

/* json_quote() would mend a file's name that is not UTF-8, and so lose the file. */
static bool append_string(GString *out, json_object *string)
{
	const char *text = json_object_get_string(string);
	gsize length = json_object_get_string_len(string), start = out->len;

	json_quote(out, text, length);
	if (!strstr(out->str + start, "\xef\xbf\xbd"))
		return true;
	g_string_truncate(out, start);
	return false;
}

static void append_value(GString *out, json_object *value)
{
	json_type type = json_object_get_type(value);

	if (type == json_type_object)
		append_object(out, value);
	else if (type == json_type_array)
		append_array(out, value);
	else if (type == json_type_boolean)
		g_string_append(out, json_object_get_boolean(value) ? "true" : "false");
	else if (type != json_type_string || !append_string(out, value))
		g_string_append(out, json_text(value));
}

char *json_print(json_object *value)
{
	GString *out = g_string_sized_new(1024);

	append_value(out, value);
	return g_string_free(out, FALSE);
}
