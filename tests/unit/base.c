/* JSON and text helpers. */
#include "base/error.h"
#include "json/json.h"

static void assert_quoted(const char *text, gssize length, const char *expected)
{
	g_autoptr(GString) out = g_string_new(NULL);

	json_quote(out, text, length);
	g_assert_cmpstr(out->str, ==, expected);
}

static void test_quoting(void)
{
	assert_quoted("", -1, "\"\"");
	assert_quoted("a\"b\\\n\r\t/\x01\x7f", -1, "\"a\\\"b\\\\\\n\\r\\t/\\u0001\x7f\"");
	assert_quoted("a\0b", 3, "\"a\\u0000b\"");
	assert_quoted("ü€😀", -1, "\"ü€😀\"");
	assert_quoted("\xff\xc3(\xed\xa0\x80\xe2\x82", -1, "\"��(�����\"");
}

/* Each byte in each place of a text that is long enough to be written sixteen bytes at a time. */
static void test_long_text_is_quoted_like_its_bytes(void)
{
	for (int place = 0; place < 40; place++) {
		for (int byte = 0; byte < 256; byte++) {
			char text[] = "a\"b\\\n\r\tcdefgh\"\"\"\"\"\"\"\"\"ijklmnopqrstuvwx\\yz";
			g_autoptr(GString) expected = g_string_new("\"");

			text[place] = byte;
			for (gsize i = 0; i < sizeof text - 1; i++) {
				gsize opening = expected->len;

				json_quote(expected, text + i, 1);
				g_string_erase(expected, opening, 1);
				g_string_truncate(expected, expected->len - 1);
			}
			assert_quoted(text, sizeof text - 1, g_string_append_c(expected, '"')->str);
		}
	}
}

/* Long enough for characters to straddle the blocks in which it is written. */
static void test_any_text_reads_back(void)
{
	static const char *const pieces[] = {
		"a", "\"", "\\", "\n", "\x02", "ß", "€", "😀", "word "
	};

	for (int round = 0; round < 50; round++) {
		g_autoptr(GString) text = g_string_new(NULL);
		g_autoptr(GString) quoted = g_string_new(NULL);
		g_autoptr(json_object) read = NULL;

		for (int left = g_test_rand_int_range(0, 9000); left > 0; left--)
			g_string_append(text,
					pieces[g_test_rand_int_range(0, G_N_ELEMENTS(pieces))]);
		json_quote(quoted, text->str, text->len);
		read = json_parse(quoted->str, quoted->len, NULL);
		g_assert_cmpstr(json_object_get_string(read), ==, text->str);
	}
}

static void test_only_one_whole_value_parses(void)
{
	g_autoptr(json_object) number = json_parse(" 12 ", -1, NULL);

	g_assert_cmpint(json_object_get_int(number), ==, 12);
	strv_foreach(text, STRINGS("", "null", "{} {}", "{\"a\": 1", "[1,]")) {
		g_autoptr(GError) error = NULL;

		g_assert_null(json_parse(*text, -1, &error));
		g_assert_true(error_is(error, ERR_INVALID));
	}
}

static void test_a_sibling_is_not_within(void)
{
	g_assert_true(path_is_within("/srv/a", "/srv"));
	g_assert_true(path_is_within("/srv", "/"));
	g_assert_false(path_is_within("/srv2", "/srv"));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/json/quoting", test_quoting);
	g_test_add_func("/json/long-text", test_long_text_is_quoted_like_its_bytes);
	g_test_add_func("/json/reads-back", test_any_text_reads_back);
	g_test_add_func("/json/one-value", test_only_one_whole_value_parses);
	g_test_add_func("/path/within", test_a_sibling_is_not_within);
	return g_test_run();
}
