/*
 * A configuration is refused in words or can be listed, and an edit changes one member and keeps
 * every comment. The input is a line with a key, a line with its value, and the file.
 */
#include "fuzz.h"

#include "config/config.h"
#include "config/schema/keys.h"
#include "config/settings.h"
#include "json/jsonc.h"

#define PATH "/nonexistent/geselle/config.json"

static void check_loading(const char *text, const char *dotted)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Config) config = config_parse(PATH, text, &error);
	g_autoptr(GString) listing = g_string_new(NULL);
	g_autoptr(GPtrArray) rows = NULL;
	g_autoptr(Config) again = NULL;

	fuzz_check_outcome(config, error);
	if (!config)
		return;
	/* A job resumes under what was stored of its configuration. */
	again = config_parse(PATH, config->source, &error);
	g_assert_no_error(error);
	rows = settings_list(config, *dotted ? dotted : NULL, &error);
	fuzz_check_outcome(rows, error);
	if (rows)
		settings_print(rows, listing);
}

static void check_key(const char *dotted, const char *text)
{
	g_autoptr(GError) error = NULL;
	g_auto(SettingKey) key = { 0 };
	bool known = key_parse(dotted, &key, &error);
	guint line;

	fuzz_check_outcome(known, error);
	g_strfreev(jsonc_trace(text, dotted, &line));
}

static void check_comments(const char *before, const char *after)
{
	for (const char *at = before; *at; at += *at != '\0') {
		const char *end = at;
		g_autofree char *comment = NULL;

		if (*at == '"' || *at == '\'') {
			for (char quote = *at++; *at && *at != quote;)
				at += at[0] == '\\' && at[1] ? 2 : 1;
			continue;
		}
		if (g_str_has_prefix(at, "//"))
			end = at + strcspn(at, "\n");
		else if (g_str_has_prefix(at, "/*"))
			end = strstr(at + 2, "*/") ? strstr(at + 2, "*/") + 2 : at + strlen(at);
		if (end == at)
			continue;
		comment = g_strchomp(g_strndup(at, end - at));
		if (!strstr(after, comment))
			fuzz_fail("the comment '%s' is not in: %s", comment, after);
		at = end - 1;
	}
}

/* What jsonc_set() does, on the parsed document. Takes `value`. */
static void set_member(json_object *object, Strings path, json_object *value)
{
	for (; path[1]; path++) {
		json_object *inner = json_get(object, *path, json_type_object);

		if (!inner && !value)
			return;
		object = inner ? inner : json_add_object(object, *path);
	}
	if (value)
		json_object_object_add(object, *path, value);
	else
		json_object_object_del(object, *path);
}

static void check_edit(const char *text, Strings path, const char *typed)
{
	g_autoptr(json_object) value = json_parse(typed, -1, NULL);
	g_autoptr(json_object) expected = jsonc_parse(text, NULL);
	g_autoptr(json_object) actual = NULL;
	g_autoptr(GError) error = NULL;
	g_autofree char *edited = jsonc_set(text, path, value ? json_text(value) : NULL, &error);

	fuzz_check_outcome(edited, error);
	if (!edited || !jsonc_check_twins(text, NULL))
		return;
	actual = jsonc_parse(edited, &error);
	if (!actual)
		fuzz_fail("%s in: %s", error->message, edited);
	set_member(expected, path, g_steal_pointer(&value));
	g_assert_cmpstr(json_text(actual), ==, json_text(expected));
	check_comments(text, edited);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *input = fuzz_text(data, size);
	g_auto(GStrv) lines = g_strsplit(input, "\n", 3);
	g_auto(GStrv) path = NULL;

	if (g_strv_length(lines) < 3)
		return 0;
	path = g_strsplit(lines[0], ".", 8);
	check_loading(lines[2], lines[0]);
	check_key(lines[0], lines[2]);
	if (*path)
		check_edit(lines[2], (Strings)path, lines[1]);
	return 0;
}
