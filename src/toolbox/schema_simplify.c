#include "toolbox/schema.h"

#include "json/json.h"

/* References can nest without end, and multiply. Past these, a value has only its type. */
#define MAX_DEPTH 12
#define MAX_NODES 400

#define NOTE_BYTES 120

/* llama.cpp refuses many patterns and large bounds, so the model reads them instead. */
static const char *const constraints[] = {
	"pattern",   "format",	  "minimum",  "maximum",  "exclusiveMinimum", "exclusiveMaximum",
	"minLength", "maxLength", "minItems", "maxItems", "default",	      NULL,
};

typedef struct {
	json_object *root;
	GPtrArray *path; /* the schemas that are being simplified, outermost first */
	int nodes;
} Simplifier;

static json_object *simplify(Simplifier *simplifier, json_object *schema);

static json_object *member(json_object *object, const char *key)
{
	return json_object_object_get(object, key);
}

static void copy_member(json_object *from, const char *key, json_object *to)
{
	if (member(from, key))
		json_object_object_add(to, key, json_object_get(member(from, key)));
}

static json_object *resolve(const Simplifier *simplifier, const char *reference)
{
	g_autofree char *pointer =
		reference && *reference == '#' ? g_uri_unescape_string(reference + 1, NULL) : NULL;
	json_object *target = NULL;

	return pointer && json_pointer_get(simplifier->root, pointer, &target) == 0 ? target : NULL;
}

static void unite(json_object *into, const char *key, json_object *more)
{
	json_object *had = member(into, key);

	if (json_object_is_type(more, json_type_array)) {
		had = had ?: json_add_array(into, key);
		for (gsize i = 0; i < json_length(more); i++)
			json_object_array_add(had,
					      json_object_get(json_object_array_get_idx(more, i)));
		return;
	}
	had = had ?: json_add_object(into, key);
	json_object_object_foreach(more, name, value)
		json_object_object_add(had, name, json_object_get(value));
}

/* Lays a schema, after those that it refers to or is made of, over `flat`. */
static void flatten(Simplifier *simplifier, json_object *schema, json_object *flat)
{
	json_object *parts = member(schema, "allOf");

	if (!json_object_is_type(schema, json_type_object) ||
	    g_ptr_array_find(simplifier->path, schema, NULL) ||
	    simplifier->path->len > 4 * MAX_DEPTH || simplifier->nodes++ > 4 * MAX_NODES) {
		copy_member(schema, "type", flat);
		return;
	}
	g_ptr_array_add(simplifier->path, schema);
	flatten(simplifier, resolve(simplifier, json_get_string(schema, "$ref")), flat);
	for (gsize i = 0; i < json_length(parts); i++)
		flatten(simplifier, json_object_array_get_idx(parts, i), flat);
	json_object_object_foreach(schema, key, value) {
		if (g_str_equal(key, "properties") || g_str_equal(key, "required"))
			unite(flat, key, value);
		else
			json_object_object_add(flat, g_str_equal(key, "oneOf") ? "anyOf" : key,
					       json_object_get(value));
	}
}

static void describe(json_object *flat, json_object *simple)
{
	const char *description = json_get_string(flat, "description");
	g_autoptr(GString) text = g_string_new(description);
	const char *before = text->len ? " (" : "(";

	strv_foreach(key, constraints) {
		const char *value = json_object_get_string(member(flat, *key));

		if (value && *value && strlen(value) <= NOTE_BYTES) {
			g_string_append_printf(text, "%s%s: %s", before, *key, value);
			before = ", ";
		}
	}
	g_string_append(text, *before == ',' ? ")" : "");
	json_set_string(simple, "description", text->len ? text->str : NULL);
}

static void add_properties(Simplifier *simplifier, json_object *flat, json_object *simple)
{
	json_object *properties = member(flat, "properties");
	json_object *others = member(flat, "additionalProperties");
	g_auto(GStrv) wanted = json_get_strings(flat, "required"), required = NULL;
	json_object *own;

	/* In a grammar, an empty list of them would allow only the empty object. */
	if (!properties || json_object_object_length(properties) == 0) {
		if (json_object_is_type(others, json_type_object) &&
		    !member(flat, "patternProperties"))
			json_object_object_add(simple, "additionalProperties",
					       simplify(simplifier, others));
		return;
	}
	own = json_add_object(simple, "properties");
	json_object_object_foreach(properties, name, property) {
		json_object_object_add(own, name, simplify(simplifier, property));
		if (strv_has((Strings)wanted, name))
			strv_add(&required, name);
	}
	json_set_strings(simple, "required", (Strings)required);
	if (json_object_is_type(others, json_type_object) || json_object_get_boolean(others) ||
	    member(flat, "patternProperties"))
		json_set_bool(simple, "additionalProperties", true);
}

static void add_form(Simplifier *simplifier, json_object *flat, const char *type,
		     json_object *forms)
{
	json_object *form = json_append_object(forms), *choices = member(flat, "enum");
	json_object *items = member(flat, "prefixItems") ? NULL : member(flat, "items");
	g_autoptr(json_object) fitting = json_object_new_array();

	json_set_string(form, "type", type);
	for (gsize i = 0; i < json_length(choices); i++) {
		json_object *choice = json_object_array_get_idx(choices, i);

		if (choice &&
		    json_object_is_type(choice, json_type_string) == g_str_equal(type, "string"))
			json_object_array_add(fitting, json_object_get(choice));
	}
	if (json_length(fitting) > 0 && !g_str_equal(type, "null"))
		json_object_object_add(form, "enum", g_steal_pointer(&fitting));
	if (simplifier->path->len > MAX_DEPTH || simplifier->nodes > MAX_NODES)
		return;
	if (g_str_equal(type, "object"))
		add_properties(simplifier, flat, form);
	if (g_str_equal(type, "array") && json_object_is_type(items, json_type_object))
		json_object_object_add(form, "items", simplify(simplifier, items));
}

/* The types that a schema names, or else shows by its other keywords. */
static GStrv list_types(json_object *flat)
{
	static const char *const names[] = {
		[json_type_null] = "null",     [json_type_boolean] = "boolean",
		[json_type_double] = "number", [json_type_int] = "number",
		[json_type_object] = "object", [json_type_array] = "array",
		[json_type_string] = "string",
	};
	json_object *choices = member(flat, "enum");
	GStrv types = json_get_strings(flat, "type");

	if (json_get_string(flat, "type"))
		strv_add(&types, json_get_string(flat, "type"));
	if (types)
		return types;
	for (gsize i = 0; i < json_length(choices); i++)
		strv_add(&types,
			 names[json_object_get_type(json_object_array_get_idx(choices, i))]);
	if (!types && (member(flat, "properties") || member(flat, "items")))
		strv_add(&types, member(flat, "items") ? "array" : "object");
	return types ?: g_strsplit("string number boolean object array null", " ", -1);
}

/* Lays `schema` over `flat`, and appends a simple schema for each type that the result allows. */
static void add_forms(Simplifier *simplifier, json_object *schema, json_object *flat,
		      json_object *forms)
{
	guint depth = simplifier->path->len;
	g_autoptr(json_object) alternatives = NULL;
	g_auto(GStrv) types = NULL;

	flatten(simplifier, schema, flat);
	if (member(flat, "const"))
		json_object_array_add(json_add_array(flat, "enum"),
				      json_object_get(member(flat, "const")));
	alternatives = json_object_get(member(flat, "anyOf"));
	json_object_object_del(flat, "anyOf");
	for (gsize i = 0; i < json_length(alternatives); i++) {
		g_autoptr(json_object) own = json_object_new_object();
		guint before = simplifier->path->len;

		strv_foreach(key, STRINGS("type", "enum", "items"))
			copy_member(flat, *key, own);
		strv_foreach(key, STRINGS("properties", "required")) {
			if (member(flat, *key))
				unite(own, *key, member(flat, *key));
		}
		add_forms(simplifier, json_object_array_get_idx(alternatives, i), own, forms);
		g_ptr_array_set_size(simplifier->path, (int)before);
		strv_foreach(key, constraints)
			copy_member(member(flat, *key) ? NULL : own, *key, flat);
	}
	types = json_length(alternatives) ? NULL : list_types(flat);
	strv_foreach(type, types)
		add_form(simplifier, flat, *type, forms);
	g_ptr_array_set_size(simplifier->path, (int)depth);
}

static json_object *simplify(Simplifier *simplifier, json_object *schema)
{
	g_autoptr(json_object) flat = json_object_new_object(), forms = json_object_new_array();
	json_object *simple;

	add_forms(simplifier, schema, flat, forms);
	if (json_length(forms) == 1) {
		simple = json_object_get(json_object_array_get_idx(forms, 0));
	} else {
		simple = json_object_new_object();
		json_object_object_add(simple, "anyOf", g_steal_pointer(&forms));
	}
	describe(flat, simple);
	return simple;
}

/* Adds the forms of `more` to those of the property `name`. */
static void widen(json_object *properties, const char *name, json_object *more)
{
	json_object *had = member(properties, name), *both, *forms;

	if (!had || json_object_equal(had, more)) {
		json_object_object_add(properties, name, json_object_get(more));
		return;
	}
	both = json_object_new_object();
	forms = json_add_array(both, "anyOf");
	for (int i = 0; i < 2; i++) {
		json_object *one = i ? more : had;

		if (member(one, "anyOf"))
			unite(both, "anyOf", member(one, "anyOf"));
		else
			json_object_array_add(forms, json_object_get(one));
	}
	json_object_object_add(properties, name, both);
}

/* Servers want one object at the top, so its alternatives are joined. */
char *schema_simplify(const char *schema)
{
	g_autoptr(json_object) root = json_parse(schema, -1, NULL), top = json_object_new_object();
	g_autoptr(json_object) flat = json_object_new_object(), forms = json_object_new_array();
	g_autoptr(GPtrArray) path = g_ptr_array_new();
	json_object *properties;

	add_forms(&(Simplifier){ root, path }, root, flat, forms);
	json_set_string(top, "type", "object");
	properties = json_add_object(top, "properties");
	for (gsize i = 0; i < json_length(forms); i++) {
		json_object *form = json_object_array_get_idx(forms, i);

		copy_member(json_length(forms) == 1 ? form : NULL, "required", top);
		if (member(form, "additionalProperties"))
			json_set_bool(top, "additionalProperties", true);
		if (!member(form, "properties"))
			continue;
		json_object_object_foreach(member(form, "properties"), name, property)
			widen(properties, name, property);
	}
	return g_strdup(json_text(top));
}
