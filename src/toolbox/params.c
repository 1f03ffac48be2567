#include "toolbox/params.h"

#include <math.h>

#include "toolbox/schema.h"

#define MAX_ITEMS 1000

static const char *const schema_types[] = {
	[PARAM_STRING] = "\"string\"",
	[PARAM_INT] = "\"integer\"",
	[PARAM_BOOL] = "\"boolean\"",
	[PARAM_STRINGS] = "\"array\",\"items\":{\"type\":\"string\"}",
	[PARAM_NUMBER] = "\"number\"",
	[PARAM_NUMBERS] = "\"array\",\"items\":{\"type\":\"number\"}",
	[PARAM_OBJECT] = "\"object\"",
	[PARAM_VALUE] = "\"string\"",
};

static bool is_offered(const Param *param, Audience audience)
{
	if (param->terminal_only)
		return audience == FOR_TERMINAL;
	return !param->masters_only || audience != FOR_SLAVE;
}

static void append_property(GString *out, const Param *param, Audience audience)
{
	const char *doc = audience == FOR_SLAVE ? param->brief : param->doc;

	g_string_append_printf(out, "\"%s\":{\"type\":%s", param->name, schema_types[param->type]);
	if (param->choices) {
		g_autoptr(GString) list = g_string_new(NULL);

		json_quote(list, param->choices, -1);
		g_string_replace(list, " ", "\",\"", 0);
		g_string_append_printf(out, ",\"enum\":[%s]", list->str);
	}
	if (doc)
		json_quote(g_string_append(out, ",\"description\":"), doc, -1);
	g_string_append_c(out, '}');
}

static char *derive_schema(const Tool *tool, Audience audience)
{
	GString *out = g_string_new("{\"type\":\"object\",\"properties\":{");
	g_autoptr(GString) required = g_string_new(NULL);
	const char *comma = "";

	for (const Param *param = tool->params; param && param->name; param++) {
		if (!is_offered(param, audience))
			continue;
		append_property(g_string_append(out, comma), param, audience);
		comma = ",";
		if (param->required)
			g_string_append_printf(required, "%s\"%s\"", required->len ? "," : "",
					       param->name);
	}
	g_string_append_c(out, '}');
	if (required->len)
		g_string_append_printf(out, ",\"required\":[%s]", required->str);
	return g_string_free(g_string_append_c(out, '}'), FALSE);
}

char *params_schema(const Tool *tool, Audience audience)
{
	if (tool->schema)
		return g_strdup(audience == FOR_SLAVE ? tool->simple_schema : tool->schema);
	return derive_schema(tool, audience);
}

/* json-c clamps an integer past 64 bits, so the ends of its range cannot be trusted. */
static bool was_clamped(json_object *value)
{
	return json_object_is_type(value, json_type_int) &&
	       (json_object_get_uint64(value) == UINT64_MAX ||
		json_object_get_int64(value) == INT64_MIN);
}

static bool holds_clamped(json_object *value)
{
	bool holds = was_clamped(value);

	if (json_object_is_type(value, json_type_object)) {
		json_object_object_foreach(value, key, member) {
			(void)key;
			holds |= holds_clamped(member);
		}
	}
	for (gsize i = 0; i < json_length(value); i++)
		holds |= holds_clamped(json_object_array_get_idx(value, i));
	return holds;
}

/* The take_ functions return the value in its canonical type, or NULL and what was `wanted`. */
static json_object *take_string(json_object *value, const char **wanted)
{
	json_type type = json_object_get_type(value);

	*wanted = "a string";
	if (type == json_type_array || type == json_type_object || type == json_type_null)
		return NULL;
	*wanted = "in quotes, being so large a number";
	if (was_clamped(value))
		return NULL;
	if (type != json_type_string)
		return json_object_new_string(json_text(value));
	*wanted = "free of NUL characters";
	if (strlen(json_object_get_string(value)) != (gsize)json_object_get_string_len(value))
		return NULL;
	return json_object_get(value);
}

static json_object *take_strings(json_object *value, const char **wanted)
{
	g_autoptr(json_object) list = json_object_new_array();
	g_autoptr(json_object) parsed =
		json_object_is_type(value, json_type_string)
			? json_parse(json_object_get_string(value), -1, NULL)
			: NULL;
	json_object *array = json_object_is_type(parsed, json_type_array) ? parsed : value;
	bool lone = !json_object_is_type(array, json_type_array);

	for (gsize i = 0; i < (lone ? 1 : json_length(array)); i++) {
		json_object *item = lone ? value : json_object_array_get_idx(array, i);
		json_object *text = take_string(item, wanted);

		if (!text) {
			*wanted = was_clamped(item) ? *wanted : "a flat list, without null or NUL";
			return NULL;
		}
		json_object_array_add(list, text);
	}
	return g_steal_pointer(&list);
}

static json_object *take_int(json_object *value, const char **wanted)
{
	const char *text = json_object_get_string(value);
	char *end;
	double number = g_ascii_strtod(text, &end);

	*wanted = "a whole number";
	if (end == text || !text_is_blank(end) || number != floor(number))
		return NULL;
	return json_object_new_int64(CLAMP(number, -1e18, 1e18));
}

static json_object *take_bool(json_object *value, const char **wanted)
{
	const char *text = json_object_get_string(value);

	*wanted = "true or false";
	if (!text_spells("true false", text))
		return NULL;
	return json_object_new_boolean(text_spells("true", text));
}

static json_object *take_object(json_object *value, const char **wanted)
{
	const char *text = json_object_is_type(value, json_type_string)
				   ? json_object_get_string(value)
				   : json_text(value);
	g_autofree char *object = raw_copy(raw_parse(text, strlen(text)));

	*wanted = "a JSON object";
	if (!object || *object != '{')
		return NULL;
	*wanted = "in quotes, as JSON text, since it holds so large a number";
	return holds_clamped(value) ? NULL : json_object_new_string(object);
}

static json_object *take_value(json_object *value, const char **wanted)
{
	if (json_object_is_type(value, json_type_string))
		return take_string(value, wanted);
	*wanted = "in quotes, as JSON text, since it holds so large a number";
	return holds_clamped(value) ? NULL : json_object_new_string(json_text(value));
}

static json_object *take_choice(const Param *param, const char *text, GError **error)
{
	g_auto(GStrv) choices = g_strsplit(param->choices, " ", -1);

	if (strv_has((Strings)choices, text))
		return json_object_new_string(text);
	strv_foreach(choice, choices) {
		if (text_spells(*choice, text))
			return json_object_new_string(*choice);
	}
	error_set_unknown(error, param->name, text, (Strings)choices);
	return NULL;
}

static bool check_range(const Param *param, gint64 number, GError **error)
{
	gint64 max = param->max ? param->max : INT_MAX;

	if (number >= param->min && number <= max)
		return true;
	return error_set(error, ERR_INVALID, "'%s' must be at %s %" G_GINT64_FORMAT, param->name,
			 number > max ? "most" : "least", number > max ? max : param->min);
}

static bool check_size(const Param *param, json_object *value, GError **error)
{
	gint64 items = param->max ? param->max : MAX_ITEMS;

	if (param->type == PARAM_STRING && param->max &&
	    json_object_get_string_len(value) > param->max)
		return error_set(error, ERR_LIMIT,
				 "'%s' is longer than %" G_GINT64_FORMAT " bytes; shorten it",
				 param->name, param->max);
	return param->type != PARAM_STRINGS || (gint64)json_length(value) <= items ||
	       error_set(error, ERR_LIMIT,
			 "'%s' has more than %" G_GINT64_FORMAT " items; give fewer", param->name,
			 items);
}

static json_object *take(const Param *param, json_object *value, GError **error)
{
	static json_object *(*const takers[])(json_object *, const char **) = {
		[PARAM_STRING] = take_string, [PARAM_INT] = take_int,
		[PARAM_BOOL] = take_bool,     [PARAM_STRINGS] = take_strings,
		[PARAM_NUMBER] = take_string, [PARAM_NUMBERS] = take_strings,
		[PARAM_OBJECT] = take_object, [PARAM_VALUE] = take_value,
	};
	const char *wanted = "a value";
	g_autoptr(json_object) taken = takers[param->type](value, &wanted);

	if (!taken) {
		error_set(error, ERR_INVALID, "'%s' must be %s", param->name, wanted);
		return NULL;
	}
	if (!check_size(param, taken, error))
		return NULL;
	if (param->choices)
		return take_choice(param, json_object_get_string(taken), error);
	if (param->type == PARAM_INT && !check_range(param, json_object_get_int64(taken), error))
		return NULL;
	return g_steal_pointer(&taken);
}

static const Param *find_param(const Tool *tool, Audience audience, const char *key)
{
	const Param *near = NULL, *by_alias = NULL;

	for (const Param *param = tool->params; param && param->name; param++) {
		if (!is_offered(param, audience))
			continue;
		if (g_str_equal(param->name, key))
			return param;
		if (!near && text_spells(param->name, key))
			near = param;
		if (!by_alias && text_spells(param->aliases, key))
			by_alias = param;
	}
	return near ? near : by_alias;
}

/* Models fill in optional parameters that they do not need with null or "". */
static bool is_left_out(const Param *param, json_object *value)
{
	return !value || (!param->required && json_object_is_type(value, json_type_string) &&
			  json_object_get_string_len(value) == 0);
}

/* An unknown argument is refused, not dropped: it may be `append` or `dry_run`. */
static bool add_argument(const Tool *tool, Audience audience, const char *key, json_object *value,
			 json_object *args, GError **error)
{
	const Param *param = find_param(tool, audience, key);
	g_autoptr(json_object) taken = NULL;
	json_object *earlier;

	if (!param)
		return !value ||
		       error_set(error, ERR_INVALID, "there is no parameter '%.60s'", key);
	if (is_left_out(param, value))
		return true;
	taken = take(param, value, error);
	if (!taken)
		return false;
	earlier = json_object_object_get(args, param->name);
	if (earlier && !json_object_equal(earlier, taken))
		return error_set(error, ERR_INVALID, "'%s' is given twice", param->name);
	json_object_object_add(args, param->name, g_steal_pointer(&taken));
	return true;
}

static bool fill(const Tool *tool, Audience audience, json_object *given, json_object *args,
		 GError **error)
{
	if (given) {
		json_object_object_foreach(given, key, value) {
			if (!add_argument(tool, audience, key, value, args, error))
				return false;
		}
	}
	for (const Param *param = tool->params; param && param->name; param++) {
		if (param->required && is_offered(param, audience) &&
		    !json_object_object_get(args, param->name))
			return error_set(error, ERR_INVALID, "'%s' is missing", param->name);
	}
	return true;
}

static char *describe_usage(const Tool *tool, Audience audience)
{
	GString *usage = g_string_new(NULL);

	for (const Param *param = tool->params; param && param->name; param++) {
		if (is_offered(param, audience))
			g_string_append_printf(usage, "%s%s%s", usage->len ? ", " : "", param->name,
					       param->required ? "" : "?");
	}
	return g_string_free(usage, FALSE);
}

static json_object *fit_to_schema(const Tool *tool, json_object *given, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(json_object) args = NULL;

	schema_fit(tool->simple_schema, raw_of(given ? json_text(given) : "{}"), text);
	args = json_parse(text->str, (gssize)text->len, error);
	if (!holds_clamped(given) && !holds_clamped(args))
		return g_steal_pointer(&args);
	error_set(error, ERR_INVALID,
		  "a number is too large; if it is meant as text, put it in quotes");
	return NULL;
}

bool params_accept(const Tool *tool, Audience audience, json_object *given, GError **error)
{
	g_autoptr(json_object) args = json_object_new_object();

	return fill(tool, audience, given, args, error);
}

json_object *params_check(const Tool *tool, Audience audience, json_object *given, GError **error)
{
	g_autoptr(json_object) args = json_object_new_object();
	g_autofree char *usage = NULL;

	if (given && !json_object_is_type(given, json_type_object))
		error_set(error, ERR_INVALID, "the arguments must be a JSON object");
	else if (tool->schema)
		return fit_to_schema(tool, given, error);
	else if (fill(tool, audience, given, args, error))
		return g_steal_pointer(&args);
	if (tool->schema)
		return NULL;
	usage = describe_usage(tool, audience);
	if (error && *error)
		text_take(&(*error)->message,
			  g_strdup_printf("%s; call %s(%s)", (*error)->message, tool->name, usage));
	return NULL;
}
