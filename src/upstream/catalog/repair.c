#include "upstream/catalog/repair.h"

#define MAX_DEPTH 24
#define NUMBER "-0123456789"

typedef struct {
	GString *out;
	Raw root;
	int depth;
	bool changed, hopeless;
	bool refers_outside;
} Repair;

/* Appends a value as it should be. Returns false when its member is better left out. */
typedef bool (*Mender)(Repair *repair, Raw value);

typedef struct {
	const char *keys;  /* with a space on both sides of each */
	const char *kinds; /* that the value may have, as raw_kind() tells them */
	Mender mend;	   /* NULL: any such value is fine */
} Rule;

static bool mend_schema(Repair *repair, Raw schema);

static bool is_kind(Raw value, const char *kinds)
{
	return value.text && strchr(kinds, *value.text);
}

static bool keep(Repair *repair, Raw value)
{
	raw_append(repair->out, value);
	return true;
}

static bool replace(Repair *repair, const char *json)
{
	repair->changed = true;
	return keep(repair, raw_of(json));
}

/* Appends one entry of an object or an array and a comma, unless `mend` (may be NULL) declines. */
static bool add_entry(Repair *repair, RawEntry entry, Mender mend)
{
	gsize start = repair->out->len;
	bool kept;

	raw_append(repair->out, entry.key);
	g_string_append(repair->out, entry.key.text ? ":" : "");
	kept = mend && mend(repair, entry.value);
	if (kept)
		g_string_append_c(repair->out, ',');
	else
		g_string_truncate(repair->out, start);
	repair->changed |= !kept;
	return kept;
}

/* Returns how many entries are left. */
static guint mend_each(Repair *repair, Raw container, Mender mend)
{
	guint count = 0;

	g_string_append_c(repair->out, raw_kind(container));
	raw_foreach(entry, container)
		count += add_entry(repair, entry, mend);
	raw_close(repair->out, raw_kind(container) == '{' ? '}' : ']');
	return count;
}

static Mender find_mender(const Rule *rules, RawEntry member)
{
	g_autofree char *key = raw_string(member.key);
	g_autofree char *word = g_strconcat(" ", key, " ", NULL);

	for (; rules->keys; rules++) {
		if (strstr(rules->keys, word))
			return !is_kind(member.value, rules->kinds) ? NULL
			       : rules->mend			    ? rules->mend
								    : keep;
	}
	return keep;
}

static void add_members(Repair *repair, Raw object, const Rule *rules, Strings except)
{
	raw_foreach(member, object) {
		g_autofree char *key = raw_string(member.key);

		if (!strv_has(except, key ? key : ""))
			add_entry(repair, member, find_mender(rules, member));
	}
}

static bool mend_object(Repair *repair, Raw object, const Rule *rules)
{
	g_string_append_c(repair->out, '{');
	add_members(repair, object, rules, NULL);
	raw_close(repair->out, '}');
	return true;
}

/* ---- Schemas ---- */

static bool mend_type(Repair *repair, Raw type)
{
	static const char *const spellings[][2] = {
		{ "\"string\"", " string str text " },
		{ "\"integer\"", " integer int long " },
		{ "\"number\"", " number float double " },
		{ "\"boolean\"", " boolean bool " },
		{ "\"object\"", " object dict map " },
		{ "\"array\"", " array list " },
		{ "\"null\"", " null none " },
	};
	g_autofree char *name = raw_string(type);
	g_autofree char *word = g_strconcat(" ", name, " ", NULL);

	for (guint i = 0; name && i < G_N_ELEMENTS(spellings); i++) {
		if (strcasestr(spellings[i][1], word))
			return raw_is(type, spellings[i][0]) ? keep(repair, type)
							     : replace(repair, spellings[i][0]);
	}
	return false;
}

static bool mend_types(Repair *repair, Raw types)
{
	return raw_kind(types) == '[' ? mend_each(repair, types, mend_type)
				      : mend_type(repair, types);
}

static bool keep_string(Repair *repair, Raw value)
{
	return raw_kind(value) == '"' && keep(repair, value);
}

static bool mend_strings(Repair *repair, Raw list)
{
	mend_each(repair, list, keep_string);
	return true;
}

static bool keep_filled(Repair *repair, Raw list)
{
	return raw_next(list, &(RawEntry){ 0 }) && keep(repair, list);
}

static bool mend_schema_map(Repair *repair, Raw map)
{
	mend_each(repair, map, mend_schema);
	return true;
}

static bool mend_schemas(Repair *repair, Raw value)
{
	return raw_kind(value) == '[' ? mend_each(repair, value, mend_schema)
				      : mend_schema(repair, value);
}

/* Clients compile patterns as JavaScript, which lacks Python's named groups and inline flags. */
static bool keep_pattern(Repair *repair, Raw value)
{
	g_autofree char *pattern = raw_string(value);
	g_autoptr(GRegex) regex = pattern ? g_regex_new(pattern, 0, 0, NULL) : NULL;

	/* PCRE spells these two escapes otherwise, and so cannot judge them. */
	return pattern && (regex || strstr(pattern, "\\u") || strstr(pattern, "\\p")) &&
	       !g_regex_match_simple("\\(\\?(P|[a-z]+\\))", pattern, 0, 0) && keep(repair, value);
}

static Raw step_into(Raw container, const char *step)
{
	g_autoptr(GString) key = g_string_new(step);
	gint64 index = raw_int(raw_of(step), -1);

	if (raw_kind(container) == '[') {
		raw_foreach(item, container) {
			if (index-- == 0)
				return item.value;
		}
	}
	g_string_replace(key, "~1", "/", 0);
	g_string_replace(key, "~0", "~", 0);
	return raw_get(container, key->str);
}

static bool keep_reference(Repair *repair, Raw value)
{
	g_autofree char *escaped = raw_string(value);
	g_autofree char *reference = escaped ? g_uri_unescape_string(escaped, NULL) : NULL;
	g_auto(GStrv) steps = NULL;
	Raw target = repair->root;

	if (!reference)
		return false;
	repair->refers_outside |= *reference != '#';
	if (g_str_has_prefix(reference, "#/"))
		steps = g_strsplit(reference + strlen("#/"), "/", -1);
	strv_foreach(step, steps)
		target = step_into(target, *step);
	return target.text && keep(repair, value);
}

/* clang-format off */
static const Rule schema_rules[] = {
	{ " type ", "\"[", mend_types },
	{ " properties patternProperties $defs definitions dependentSchemas ", "{", mend_schema_map },
	{ " items ", "{[tf", mend_schemas },
	{ " anyOf oneOf allOf prefixItems ", "[", mend_schemas },
	{ " additionalProperties additionalItems unevaluatedProperties unevaluatedItems contains"
	  " propertyNames not if then else ", "{tf", mend_schema },
	{ " required ", "[", mend_strings },
	{ " enum ", "[", keep_filled },
	{ " pattern ", "\"", keep_pattern },
	{ " $ref ", "\"", keep_reference },
	{ " title description format $schema $id $anchor ", "\"" },
	{ " minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength"
	  " minItems maxItems minProperties maxProperties ", NUMBER },
	{ " uniqueItems readOnly writeOnly deprecated ", "tf" },
	{ " examples ", "[" },
	{ 0 },
};
/* clang-format on */

static bool mend_schema(Repair *repair, Raw schema)
{
	if (is_kind(schema, "tf"))
		return keep(repair, schema);
	if (raw_kind(schema) == '"') {
		/* "name": "string" */
		g_string_append_c(repair->out, '{');
		add_entry(repair, (RawEntry){ raw_of("\"type\""), schema }, mend_type);
		raw_close(repair->out, '}');
		return repair->changed = true;
	}
	repair->hopeless |= repair->depth == MAX_DEPTH;
	if (raw_kind(schema) != '{' || repair->hopeless)
		return replace(repair, "{}");
	repair->depth++;
	mend_object(repair, schema, schema_rules);
	repair->depth--;
	return true;
}

/* At the top, clients take only objects for properties. */
static bool mend_parameter(Repair *repair, Raw schema)
{
	if (is_kind(schema, "tf"))
		return replace(repair, raw_kind(schema) == 't' ? "{}" : "{\"not\":{}}");
	return mend_schema(repair, schema);
}

static bool mend_parameters(Repair *repair, Raw properties)
{
	/* PHP writes an empty map as a list. */
	if (raw_kind(properties) != '{')
		return replace(repair, "{}");
	mend_each(repair, properties, mend_parameter);
	return true;
}

static bool allows_object(Raw type)
{
	g_autoptr(GString) mended = g_string_new(NULL);

	return !mend_types(&(Repair){ .out = mended }, type) || strstr(mended->str, "\"object\"");
}

static SchemaVerdict mend_root(Repair *repair, Raw schema)
{
	Raw type = raw_get(schema, "type");

	repair->root = schema;
	repair->changed = !raw_says(type, "object");
	g_string_append_c(repair->out, '{');
	if (!type.text)
		g_string_append(repair->out, "\"type\":\"object\",");
	raw_foreach(member, raw_kind(schema) == '{' ? schema : (Raw){ 0 }) {
		if (raw_says(member.key, "type"))
			g_string_append(repair->out, "\"type\":\"object\",");
		else
			add_entry(repair, member,
				  raw_says(member.key, "properties")
					  ? mend_parameters
					  : find_mender(schema_rules, member));
	}
	if (repair->changed && !raw_get(schema, "properties").text)
		g_string_append(repair->out, "\"properties\":{}");
	raw_close(repair->out, '}');
	if (repair->hopeless || !allows_object(type))
		return SCHEMA_HOPELESS;
	return repair->changed ? SCHEMA_REPAIRED : SCHEMA_VALID;
}

SchemaVerdict repair_schema(GString *out, Raw schema)
{
	/* Some servers encode the schema twice. */
	g_autofree char *inner = raw_string(schema);
	SchemaVerdict verdict = mend_root(&(Repair){ .out = out },
					  inner ? raw_parse(inner, strlen(inner)) : schema);

	return inner ? MAX(verdict, SCHEMA_REPAIRED) : verdict;
}

/* ---- Entries ---- */

/* Clients hold results to it, so a guess at what it meant would do harm. */
static bool keep_output_schema(Repair *repair, Raw schema)
{
	Repair trial = { .out = repair->out };

	return mend_root(&trial, schema) == SCHEMA_VALID && !trial.refers_outside;
}

static bool mend_annotations(Repair *repair, Raw annotations)
{
	static const Rule rules[] = {
		{ " readOnlyHint destructiveHint idempotentHint openWorldHint ", "tf" },
		{ " title lastModified ", "\"" },
		{ " audience ", "[", mend_strings },
		{ " priority ", NUMBER },
		{ 0 },
	};

	return mend_object(repair, annotations, rules);
}

static bool mend_argument(Repair *repair, Raw argument)
{
	static const Rule rules[] = { { " title description ", "\"" },
				      { " required ", "tf" },
				      { 0 } };

	return raw_kind(raw_get(argument, "name")) == '"' && mend_object(repair, argument, rules);
}

static bool mend_arguments(Repair *repair, Raw arguments)
{
	mend_each(repair, arguments, mend_argument);
	return true;
}

static bool mend_icon(Repair *repair, Raw icon)
{
	static const Rule rules[] = { { " mimeType theme ", "\"" },
				      { " sizes ", "[", mend_strings },
				      { 0 } };

	return raw_kind(raw_get(icon, "src")) == '"' && mend_object(repair, icon, rules);
}

static bool mend_icons(Repair *repair, Raw icons)
{
	mend_each(repair, icons, mend_icon);
	return true;
}

bool repair_entry(GString *out, Raw entry)
{
	static const Rule rules[] = {
		{ " title description mimeType ", "\"" },
		{ " outputSchema ", "{", keep_output_schema },
		{ " annotations ", "{", mend_annotations },
		{ " arguments ", "[", mend_arguments },
		{ " icons ", "[", mend_icons },
		{ " size ", NUMBER },
		{ " _meta ", "{" },
		{ 0 },
	};
	Repair repair = { .out = out };

	/* `execution` offers the tasks of 2025-11-25, which the gateway does not relay. */
	add_members(&repair, entry, rules, STRINGS("name", "inputSchema", "execution"));
	return repair.changed;
}
