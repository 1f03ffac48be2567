#include "config/settings.h"

#include "base/error.h"
#include "config/schema/builtins.h"
#include "config/schema/keys.h"

/* One place in the settings, as each of these documents has it. Any may be NULL there. */
enum {
	MERGED,
	BUILT_IN,
	CENTRAL,
	PROJECT,
	READ, /* the Config itself, which has the defaults that no text has */
	VIEWS
};

typedef struct {
	json_object *views[VIEWS];
	const char *key;
	bool central;
} Place;

typedef struct {
	const Config *config;
	const char *wanted; /* a dotted key, or NULL for all */
	GPtrArray *rows;
} Listing;

bool settings_is_name(const Config *config, const char *name)
{
	return g_hash_table_contains(config->secrets, name) ||
	       !g_regex_match_simple("^(?=.*[a-z])(?=.*\\d).{16}|[^\\w]|^\\d", name, G_REGEX_RAW,
				     0);
}

/* Services put their keys before the host, in the query, or in a long part of the path. */
static char *hide_in_urls(const char *text)
{
	static const char *const places[] = {
		"://\\K\\S*(?=@)", "://[^\\s?#]*[?#]\\K\\S+",
		"(?:://[^\\s/]*|\\G(?!^))[^\\s?#]*?/\\K[^\\s/?#]{20,}", NULL
	};
	char *shown = g_strdup(text);

	strv_foreach(place, strstr(text, "://") ? places : NULL) {
		g_autoptr(GRegex) regex = g_regex_new(*place, G_REGEX_RAW, 0, NULL);

		text_take(&shown,
			  g_regex_replace_literal(regex, shown, -1, 0, SETTINGS_HIDDEN, 0, NULL)
				  ?: g_strdup(SETTINGS_HIDDEN));
	}
	return shown;
}

static void show_string(const Config *config, const Field *field, const char *text, bool hidden,
			GString *out)
{
	g_autofree char *masked = mask_text(config->masker, text);
	g_autofree char *shown = hide_in_urls(masked);

	if (field->secret_name)
		hidden = !settings_is_name(config, text);
	json_quote(out, hidden ? SETTINGS_HIDDEN : shown, -1);
}

/* Nothing says which strings in a free object are credentials, so none of them is shown. */
static void show_json(const Config *config, const Field *field, json_object *json, bool hidden,
		      GString *out)
{
	const char *gap = "";

	if (json_object_is_type(json, json_type_string)) {
		show_string(config, field, json_object_get_string(json), hidden, out);
	} else if (json_object_is_type(json, json_type_array)) {
		g_string_append_c(out, '[');
		for (gsize i = 0; i < json_length(json); i++)
			show_json(config, field, json_object_array_get_idx(json, i),
				  hidden || (i > 0 && field->confidential),
				  g_string_append(out, i ? ", " : ""));
		g_string_append_c(out, ']');
	} else if (json_object_is_type(json, json_type_object)) {
		g_string_append_c(out, '{');
		json_object_object_foreach(json, name, member) {
			json_quote(g_string_append(out, gap), name, -1);
			show_json(config, field, member, true, g_string_append(out, ": "));
			gap = ", ";
		}
		g_string_append_c(out, '}');
	} else {
		g_string_append(out, json_text(json));
	}
}

static char *show(const Config *config, const Field *field, json_object *json)
{
	GString *out = g_string_new(NULL);
	bool lone = field->type == FIELD_STRINGS && json_object_is_type(json, json_type_string);
	/* A whole command line may have been written as one string. */
	bool hidden = lone && field->confidential && strchr(json_object_get_string(json), ' ');

	show_json(config, field, json, hidden, g_string_append(out, lone ? "[" : ""));
	return g_string_free(g_string_append(out, lone ? "]" : ""), !json);
}

static json_object *active(const Field *field, json_object *json)
{
	return !record_takes_list(field) && json_length(json) ? json_object_array_get_idx(json, 0)
							      : json;
}

static bool is_within(const char *key, const char *section)
{
	return g_str_has_prefix(key, section) && strchr(".", key[strlen(section)]);
}

static void add_row(Listing *listing, const Field *field, const Place *place)
{
	const Config *config = listing->config;
	json_object *const *views = place->views, *written = views[MERGED];
	g_autoptr(json_object) fallback =
		settings_fallback(field) ? json_parse(settings_fallback(field), -1, NULL) : NULL;
	/* A flag is taken as read, since local_only may hold without being written. */
	json_object *value = field->type == FIELD_BOOL ? NULL : active(field, written) ?: fallback;
	Setting *row = g_new(Setting, 1);

	*row = (Setting){
		.key = g_strdup(place->key),
		.value = show(config, field, value ?: views[READ]),
		.fallback = show(config, field, views[BUILT_IN] ?: fallback),
		.origin = written && views[PROJECT]   ? "project"
			  : written && views[CENTRAL] ? "central"
						      : "default",
		.central = place->central,
		.field = field,
	};
	for (gsize i = 1; !record_takes_list(field) && i < json_length(written); i++) {
		g_autofree char *other = show(config, field, json_object_array_get_idx(written, i));

		strv_add(&row->alternatives, other);
	}
	g_ptr_array_add(listing->rows, row);
}

static Place enter(const Place *outer, const Field *field, const char *name, const char *key)
{
	Place place = { .key = key, .central = outer->central || field->central };

	for (int i = 0; i < VIEWS; i++)
		place.views[i] = json_object_object_get(active(field, outer->views[i]), name);
	return place;
}

static void list_record(Listing *listing, const Record *record, const Place *outer);

static void list_map(Listing *listing, const Field *field, const Place *outer)
{
	json_object_object_foreach(outer->views[READ], name, entry) {
		g_autofree char *key = g_strconcat(outer->key, ".", name, NULL);
		Place place = enter(outer, field, name, key);

		(void)entry;
		list_record(listing, field->record, &place);
	}
}

static void list_record(Listing *listing, const Record *record, const Place *outer)
{
	const char *wanted = listing->wanted;

	for (const Field *field = record->fields; field->name; field++) {
		g_autofree char *key =
			g_strconcat(outer->key, *outer->key ? "." : "", field->name, NULL);
		Place place = enter(outer, field, field->name, key);

		if (field->type == FIELD_RECORD)
			list_record(listing, field->record, &place);
		else if (field->type == FIELD_MAP)
			list_map(listing, field, &place);
		else if ((!wanted || is_within(key, wanted)) &&
			 (listing->config->project || !g_str_equal(key, "root")))
			add_row(listing, field, &place);
	}
}

static void setting_free(void *data)
{
	Setting *row = data;

	g_free(row->key);
	g_free(row->value);
	g_free(row->fallback);
	g_strfreev(row->alternatives);
	g_free(row);
}

/* A valid key has no rows if it names an empty map, or an entry that does not exist. */
static bool explain_absence(json_object *read, const char *wanted, GError **error)
{
	g_auto(SettingKey) key = { 0 };
	g_auto(GStrv) names = NULL;
	guint depth = 0;

	if (!key_parse(wanted, &key, error))
		return false;
	while (key.path[depth] && key_look_up(&key, depth + 1, read))
		depth++;
	if (!key.path[depth] || depth == 0)
		return true;
	json_object_object_foreach(key_look_up(&key, depth, read), name, entry) {
		(void)entry;
		strv_add(&names, name);
	}
	error_set_unknown(error, "entry", key.path[depth], (Strings)names);
	g_prefix_error(error, "in '%s': ", key.path[depth - 1]);
	return false;
}

GPtrArray *settings_list(const Config *config, const char *key, GError **error)
{
	const GPtrArray *layers = config->layers;
	g_autofree char *printed = record_print(&config_record, config);
	g_autoptr(json_object) merged = builtins_merge(layers, config->layer, NULL);
	g_autoptr(json_object) built_in = json_parse(config_builtins, -1, NULL);
	g_autoptr(json_object) central = layer_parse(*layers->pdata, NULL);
	g_autoptr(json_object) own = config->project ? layer_parse(config->layer, NULL) : NULL;
	g_autoptr(json_object) read = json_parse_stored(printed, NULL);
	g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(setting_free);

	list_record(&(Listing){ config, key, rows }, &config_record,
		    &(Place){ .views = { merged, built_in, central, own, read }, .key = "" });
	return rows->len || explain_absence(read, key, error) ? g_steal_pointer(&rows) : NULL;
}

void settings_print_row(const Setting *row, GString *out)
{
	g_autofree char *others = strv_join((Strings)row->alternatives, ", ");

	g_string_append_printf(out, "\n%s = %s (%s%s%s%s)", row->key, row->value ?: "unset",
			       row->origin, row->field->tunable ? ", tunable" : "",
			       *others ? "; alternatives: " : "", others);
}

void settings_print(const GPtrArray *rows, GString *out)
{
	if (rows->len == 0)
		g_string_append(out, "\nthere are no entries");
	for (guint i = 0; i < rows->len; i++) {
		const Setting *row = rows->pdata[i];
		g_autofree char *values = rows->len == 1 ? settings_describe(row->field) : NULL;

		if (values || row->value || row->field->tunable)
			settings_print_row(row, out);
		if (values)
			g_string_append_printf(out, "\n%s Takes: %s. Default: %s.",
					       row->field->doc ?: "", values,
					       row->fallback ?: "unset");
	}
}

char *settings_describe(const Field *field)
{
	const char *word = field->path ? "path" : field->secret_name ? "secret name" : "string";

	if (field->choices)
		return strv_join(field->choices, ", ");
	if (field->min != 0 || field->max != 0)
		return g_strdup_printf("%.10g to %.10g", field->min, field->max);
	if (field->type == FIELD_STRINGS)
		return g_strdup_printf("list of %ss", word);
	if (field->type == FIELD_BOOL)
		return g_strdup("true, false");
	return g_strdup(field->type == FIELD_STRING ? word : settings_type(field));
}

const char *settings_fallback(const Field *field)
{
	return field->fallback ?: (field->type == FIELD_BOOL ? "false" : NULL);
}

const char *settings_type(const Field *field)
{
	static const char *const types[] = {
		[FIELD_STRING] = "string", [FIELD_STRINGS] = "array", [FIELD_INT] = "integer",
		[FIELD_TIME] = "integer",  [FIELD_DOUBLE] = "number", [FIELD_BOOL] = "boolean",
		[FIELD_JSON] = "object",   [FIELD_RECORD] = "object", [FIELD_LIST] = "array",
		[FIELD_MAP] = "object",
	};

	return types[field->type];
}
