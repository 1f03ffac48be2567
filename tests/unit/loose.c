#include "json/loose.h"

#include "json/json.h"

static void test_mends(void)
{
	static const char *const cases[][2] = {
		{ "{ \"a\" : [1, -2.50e+3, true, null] }", "{\"a\":[1,-2.50e+3,true,null]}" },
		{ "123456789012345678901234567890", "123456789012345678901234567890" },
		{ "{a: 'it\\'s \"so\"', b: [None, True,],}",
		  "{\"a\":\"it's \\\"so\\\"\",\"b\":[null,true]}" },
		{ "{/* x */ \"a\": \"//y,}\" // z\n}", "{\"a\":\"//y,}\"}" },
		{ "\"a\n\tb\"", "\"a\\n\\u0009b\"" },
		{ "\"\\d+\\n\\user\"", "\"\\\\d+\\n\\\\user\"" },
		{ "'''a 'b' \"c\"'''", "\"a 'b' \\\"c\\\"\"" },
		{ "<|\"|>a\\n\"<|\"|>", "\"a\\\\n\\\"\"" },
		{ "[007, .5, \"\"]", "[\"007\",\".5\",\"\"]" },
	};

	for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *strict = loose_copy(cases[i][0]);
		g_autoptr(json_object) parsed = json_parse(cases[i][1], -1, NULL);

		g_assert_cmpstr(strict, ==, cases[i][1]);
		g_assert_nonnull(parsed);
	}
}

static void test_never_guesses(void)
{
	g_autofree char *deep = g_strnfill(100000, '[');

	strv_foreach(text,
		     STRINGS("", "{", "{\"a\":\"b", "{\"a\":\"b\"", "{\"a\":1,", "[,]", "{a:b}",
			     "{\"a\":\"say \"hi\"\"}", "\"\\bword\\s\"", "\"a\\", "[1 2]", deep))
		g_assert_null(loose_copy(*text));
}

static void test_closer(void)
{
	g_autoptr(GString) out = g_string_new(NULL);
	const char *at = "{\"a\":{\"b\":\"</x>\"}\n</x>", *cut = "{\"a\":</x>";

	g_assert_true(loose_read(&at, "</x>", out));
	g_assert_cmpstr(out->str, ==, "{\"a\":{\"b\":\"</x>\"}}");
	g_assert_cmpstr(at, ==, "</x>");
	g_assert_false(loose_read(&cut, "</x>", out));
}

static void test_finds(void)
{
	const char *text = "{\"x\":{\"b\":0}, \"b\": [\"\\u0000\", \"\\u00e4\"]}";
	g_autofree char *second = loose_string(loose_item(loose_member(text, "b"), 1));

	g_assert_cmpstr(second, ==, "ä");
	g_assert_null(loose_string(loose_item(loose_member(text, "b"), 0)));
	g_assert_null(loose_item(loose_member(text, "b"), 2));
	g_assert_null(loose_member(loose_member(text, "c"), "b"));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/loose/mends", test_mends);
	g_test_add_func("/loose/never-guesses", test_never_guesses);
	g_test_add_func("/loose/closer", test_closer);
	g_test_add_func("/loose/finds", test_finds);
	return g_test_run();
}
