#include "json/jsonc.h"

static char *set(const char *text, const char *key, const char *value, GError **error)
{
	g_auto(GStrv) path = g_strsplit(key, ".", -1);

	return jsonc_set(text, (Strings)path, value, error);
}

static void test_layouts(void)
{
	static const char *const cases[][4] = {
		{ "", "a.b", "1", "{\n  \"a\": {\n    \"b\": 1\n  }\n}\n" },
		{ "// mine", "a", "[1,2]", "// mine\n{\n  \"a\": [1, 2]\n}\n" },
		{ "{\"a\": 1}", "b.c", "2", "{\"a\": 1, \"b\": {\"c\": 2}}" },
		{ "{\"a\": null}", "a.b", "2", "{\"a\": {\"b\": 2}}" },
		{ "\xef\xbb\xbf{\r\n\t\"a\": 1, // one\r\n}\r\n", "b.c", "2",
		  "\xef\xbb\xbf{\r\n\t\"a\": 1, // one\r\n\t\"b\": {\r\n\t\t\"c\": "
		  "2\r\n\t},\r\n}\r\n" },
		{ "{\n  \"a\": 1 // one\n}", "b", "2", "{\n  \"a\": 1, // one\n  \"b\": 2\n}" },
		{ "{\n  \"a\": 1,\n  \"b\": 2\n}", "b", NULL, "{\n  \"a\": 1\n}" },
		{ "{\"a\": 1, \"b\": 2, \"a\": 3}", "a", NULL, "{\"b\": 2}" },
		{ "{\n  // why\n  \"a\": 1, // so\n  \"b\": 2\n}", "a", NULL,
		  "{\n  // why\n  // so\n  \"b\": 2\n}" },
		{ "{\"a\": 1}", "b.c", NULL, "{\"a\": 1}" },
		{ "{\"n\": 123456789012345678901234567890, \"s\": \"\\ud83d //\", \"a\": 1}", "a",
		  "2", "{\"n\": 123456789012345678901234567890, \"s\": \"\\ud83d //\", \"a\": 2}" },
		{ "{\"m\": [\n  \"a\", // fast\n  // slow\n  \"b\" // wise\n]}", "m",
		  "[\"b\",\"a\"]", "{\"m\": [\n  // slow\n  \"b\", // wise\n  \"a\" // fast\n]}" },
		{ "{\"m\": [1 /* s */, 2 /* m */]}", "m", "[3,1,2]",
		  "{\"m\": [3, 1 /* s */, 2 /* m */]}" },
	};

	for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *text = set(cases[i][0], cases[i][1], cases[i][2], NULL);

		g_assert_cmpstr(text, ==, cases[i][3]);
	}
}

static void test_refusals(void)
{
	strv_foreach(text, STRINGS("{", "[]", "{\"a\": 1}", "{\"a\": [{}]}")) {
		g_autoptr(GError) error = NULL;

		g_assert_null(set(*text, "a.b", "1", &error));
		g_assert_nonnull(error);
	}
}

static int dice(int sides)
{
	return g_test_rand_int_range(0, sides);
}

/* Comments are numbered, so that a lost one shows. `count` is NULL for none. */
static void roll_gap(GString *out, int *count)
{
	static const char *const spaces[] = { "", "", " ", "\n", "\n  ", "\r\n\t" };

	do {
		g_string_append(out, spaces[dice(G_N_ELEMENTS(spaces))]);
		if (count && dice(6) == 0)
			g_string_append_printf(out, dice(2) ? "// <%d> \"},\n" : "/* <%d> ,] */",
					       (*count)++);
	} while (dice(5) == 0);
}

static void roll_value(GString *out, int depth, int *count)
{
	static const char *const scalars[] = { "1", "2", "true", "\"//\"", "\"a\\\",\"" };
	int kind = depth == 0 ? 0 : dice(depth < 3 ? 4 : 1) + (depth < 3 ? 0 : 2), length = dice(4);

	if (kind > 1) {
		g_string_append(out, scalars[dice(G_N_ELEMENTS(scalars))]);
		return;
	}
	g_string_append_c(out, "{["[kind]);
	for (int i = 0; i < length; i++) {
		roll_gap(out, count);
		if (kind == 0)
			roll_gap(g_string_append(
					 g_string_append_c(g_string_append_c(out, '"'), 'a' + i),
					 "\":"),
				 count);
		roll_value(out, depth + 1, count);
		roll_gap(out, count);
		if (i + 1 < length || (count && dice(3) == 0))
			g_string_append_c(out, ',');
	}
	roll_gap(out, count);
	g_string_append_c(out, "}]"[kind]);
}

static void check_one_change(bool strict)
{
	g_autoptr(GString) text = g_string_new(NULL), value = g_string_new(NULL);
	const char name[] = { 'a' + dice(4), 0 };
	bool removes = dice(4) == 0;
	int count = 0;
	g_autoptr(json_object) wanted = NULL;
	g_autoptr(json_object) got = NULL;
	g_autofree char *changed = NULL;

	roll_value(text, 0, strict ? NULL : &count);
	roll_value(value, 1, NULL);
	wanted = jsonc_parse(text->str, NULL);
	if (removes)
		json_object_object_del(wanted, name);
	else
		json_object_object_add(wanted, name, json_parse(value->str, -1, NULL));
	changed = set(text->str, name, removes ? NULL : value->str, NULL);
	got = strict ? json_parse(changed, -1, NULL) : jsonc_parse(changed, NULL);
	while (count > 0 && got) {
		g_autofree char *mark = g_strdup_printf("<%d>", --count);

		if (!strstr(changed, mark))
			g_clear_pointer(&got, json_object_put);
	}
	if (!json_object_equal(got, wanted))
		g_error("%s\nwith %s = %s became\n%s", text->str, name,
			removes ? "nothing" : value->str, changed);
}

static void test_any_layout_keeps_meaning_and_comments(void)
{
	for (int i = 0; i < (g_test_thorough() ? 1000000 : 10000); i++)
		check_one_change(i % 4 == 0);
}

static void test_lines(void)
{
	const char *text = "{\n\"a\": {\n\"b\": 1,\n\"b.c\": {\n\"d\": 2}}}";
	g_autoptr(GError) error = NULL;
	guint line;
	g_auto(GStrv) path = jsonc_trace(text, "a.b.c.x", &line);

	g_assert_cmpstrv(path, STRINGS("a", "b.c"));
	g_assert_cmpuint(line, ==, 4);
	g_assert_true(jsonc_check_twins(text, NULL));
	g_assert_false(jsonc_check_twins("{\"a\": [{\"b\": 1,\n\"\\u0062\": 2}]}", &error));
	g_assert_cmpstr(error->message, ==, "line 2: 'b' is also on line 1; join the two");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/jsonc/layouts", test_layouts);
	g_test_add_func("/jsonc/refusals", test_refusals);
	g_test_add_func("/jsonc/any-layout", test_any_layout_keeps_meaning_and_comments);
	g_test_add_func("/jsonc/lines", test_lines);
	return g_test_run();
}
