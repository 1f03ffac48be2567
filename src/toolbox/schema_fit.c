#include "toolbox/schema.h"

#include "toolbox/params.h"
#include "json/loose.h"

static void fit(Raw schema, Raw value, GString *out);

static const char *type_of(Raw value)
{
	switch (raw_kind(value)) {
	case '{':
		return "object";
	case '[':
		return "array";
	case '"':
		return "string";
	case 't':
	case 'f':
		return "boolean";
	case 'n':
		return "null";
	default:
		return "number";
	}
}

static bool is_of_type(Raw form, const char *type)
{
	Raw own = raw_get(form, "type");

	return raw_says(own, type) || (g_str_equal(type, "number") && raw_says(own, "integer"));
}

/* Whether `schema` allows the type. Sets `form` to its schema, unless there are several. */
static bool allows(Raw schema, const char *type, Raw *form)
{
	Raw forms = raw_get(schema, "anyOf");
	int count = is_of_type(schema, type);

	*form = schema;
	raw_foreach(other, forms) {
		if (is_of_type(other.value, type))
			*form = count++ ? (Raw){ 0 } : other.value;
	}
	return count > 0 || !schema.text;
}

/* The string of `choices`, or with `keys` the key, that `word` is or else alone resembles. */
static Raw respell(Raw word, Raw choices, bool keys)
{
	g_autofree char *text = raw_string(word);
	Raw near = word;
	int count = 0;

	raw_foreach(entry, choices) {
		Raw choice = keys ? entry.key : entry.value;
		g_autofree char *other = raw_string(choice);

		if (g_strcmp0(other, text) == 0)
			return word;
		if (other && !strchr(other, ' ') && text_spells(other, text))
			near = count++ ? word : choice;
	}
	return near;
}

static bool is_required(Raw form, const char *name)
{
	Raw required = raw_get(form, "required");

	raw_foreach(item, required) {
		if (raw_says(item.value, name))
			return true;
	}
	return false;
}

/* Models fill in optional parameters that they do not need with null or "". */
static bool is_left_out(Raw schema, Raw value)
{
	return (raw_is(value, "null") || raw_is(value, "\"\"")) &&
	       !allows(schema, type_of(value), &(Raw){ 0 });
}

static void fit_member(Raw form, Raw object, RawEntry member, GString *out)
{
	Raw properties = raw_get(form, "properties");
	Raw others = raw_get(form, "additionalProperties");
	Raw key = others.text ? member.key : respell(member.key, properties, true), schema;
	g_autofree char *name = raw_string(key);

	if (key.text != member.key.text && raw_get(object, name).text) {
		key = member.key;
		text_take(&name, raw_string(key));
	}
	schema = raw_get(properties, name);
	if (!is_required(form, name) && is_left_out(schema, member.value))
		return;
	raw_append(out, key);
	fit(!schema.text && raw_kind(others) == '{' ? others : schema, member.value,
	    g_string_append_c(out, ':'));
	g_string_append_c(out, ',');
}

/* `value` has the type of `form`, which may be absent. */
static void fit_within(Raw form, Raw value, GString *out)
{
	char kind = raw_kind(value);
	Raw items = raw_get(form, "items");

	if (kind == '"') {
		raw_append(out, respell(value, raw_get(form, "enum"), false));
	} else if (kind == '[' && items.text) {
		g_string_append_c(out, '[');
		raw_foreach(item, value) {
			fit(items, item.value, out);
			g_string_append_c(out, ',');
		}
		raw_close(out, ']');
	} else if (kind == '{' && form.text) {
		g_string_append_c(out, '{');
		raw_foreach(member, value)
			fit_member(form, value, member, out);
		raw_close(out, '}');
	} else {
		raw_append(out, value);
	}
}

/* The JSON that a string is, from its first character to its last; or NULL. */
static char *unquote(Raw value)
{
	g_autoptr(GString) text = raw_decode(value), json = g_string_new(NULL);
	const char *at = text && strlen(text->str) == text->len ? text->str : NULL;

	if (!at || !loose_read(&at, NULL, json) || *loose_skip(at) ||
	    !raw_parse(json->str, json->len).text)
		return NULL;
	return g_string_free(g_steal_pointer(&json), FALSE);
}

static void fit(Raw schema, Raw value, GString *out)
{
	g_autofree char *inner = NULL;
	Raw form;

	if (allows(schema, type_of(value), &form)) {
		fit_within(form, value, out);
	} else if ((inner = unquote(value)) && allows(schema, type_of(raw_of(inner)), &form)) {
		fit_within(form, raw_of(inner), out);
	} else if (!strchr("{[n", raw_kind(value)) && allows(schema, "string", &form)) {
		g_string_append_printf(out, "\"%.*s\"", RAW_FORMAT(value));
	} else if (raw_kind(value) != 'n' && !(raw_kind(value) == '"' && value.text[1] == '[') &&
		   allows(schema, "array", &form)) {
		fit(raw_get(form, "items"), value, g_string_append_c(out, '['));
		g_string_append_c(out, ']');
	} else {
		raw_append(out, value);
	}
}

void schema_fit(const char *simple, Raw arguments, GString *out)
{
	fit(raw_of(simple), arguments, out);
}
