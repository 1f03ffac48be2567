#include "upstream/link/request_headers.h"

#define MARK "x-mcp-header"
#define TOKEN G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "!#$%&'*+-.^_`|~"

static bool is_plain(const char *value)
{
	for (const char *at = value; *at; at++) {
		if (!g_ascii_isprint(*at))
			return false;
	}
	return *value != ' ' && !g_str_has_suffix(value, " ") &&
	       !(g_str_has_prefix(value, "=?base64?") && g_str_has_suffix(value, "?="));
}

static void add(GPtrArray *headers, const char *name, const char *suffix, Raw value)
{
	g_autofree char *text = raw_kind(value) == '"' ? raw_string(value) : raw_copy(value);
	g_autofree char *base64 = NULL;

	if (!text || strchr("{[n", raw_kind(value)))
		return;
	if (is_plain(text)) {
		/* To libcurl, "Name:" removes a header and "Name;" is an empty one. */
		g_ptr_array_add(headers, g_strconcat(name, suffix, *text ? ": " : ";", text, NULL));
		return;
	}
	base64 = g_base64_encode((const guchar *)text, strlen(text));
	g_ptr_array_add(headers, g_strdup_printf("%s%s: =?base64?%s?=", name, suffix, base64));
}

bool request_headers_has_marks(Raw json)
{
	return json.text && memmem(json.text, json.length, MARK, strlen(MARK));
}

static void add_arguments(GPtrArray *headers, Raw schema, Raw value)
{
	g_autofree char *suffix = raw_string(raw_get(schema, MARK));
	Raw properties = raw_get(schema, "properties");

	if (suffix)
		add(headers, "Mcp-Param-", suffix, value);
	raw_foreach(property, properties) {
		g_autofree char *key =
			request_headers_has_marks(property.value) ? raw_string(property.key) : NULL;

		if (key)
			add_arguments(headers, property.value, raw_get(value, key));
	}
}

void request_headers_add(GPtrArray *headers, const char *method, Raw params, Raw schema)
{
	const char *key = g_str_has_prefix(method, "resources/") ? "uri"
			  : g_str_has_prefix(method, "tasks/")	 ? "taskId"
								 : "name";

	g_ptr_array_add(headers, g_strconcat("Mcp-Method: ", method, NULL));
	add(headers, "Mcp-Name", "", raw_get(params, key));
	if (request_headers_has_marks(schema))
		add_arguments(headers, schema, raw_get(params, "arguments"));
}

static bool accepts_mark(Raw schema, Raw mark, GStrv *seen)
{
	g_autofree char *name = raw_string(mark);
	g_autofree char *folded = name ? g_ascii_strdown(name, -1) : NULL;
	Raw type = raw_get(schema, "type");

	if (!name || !*name || name[strspn(name, TOKEN)] || strv_has((Strings)*seen, folded))
		return false;
	strv_add(seen, folded);
	return raw_says(type, "string") || raw_says(type, "integer") || raw_says(type, "boolean");
}

/* A mark may stand only where a chain of `properties` leads. */
static bool accepts(Raw schema, bool reachable, GStrv *seen)
{
	if (!request_headers_has_marks(schema))
		return true;
	raw_foreach(entry, schema) {
		if (raw_says(entry.key, "properties")) {
			raw_foreach(property, entry.value) {
				if (!accepts(property.value, reachable, seen))
					return false;
			}
		} else if (raw_says(entry.key, MARK)
				   ? !reachable || !accepts_mark(schema, entry.value, seen)
				   : !accepts(entry.value, false, seen)) {
			return false;
		}
	}
	return true;
}

bool request_headers_accepts(Raw schema)
{
	g_auto(GStrv) seen = NULL;

	return accepts(schema, true, &seen);
}
