#include "json/json.h"

/* On a copy without a NUL, so that a sanitizer sees any read past the end. */
static bool parses(const char *text, gsize length)
{
	g_autofree char *copy = g_memdup2(text, MAX(length, 1));

	return raw_parse(copy, length).text;
}

static void test_check(void)
{
	const char *whole = "{\"a\" : [1, -0.5e+3, true, null, \"\\\\\\u00e4\\\"\"], \"b\":{}}";
	g_autofree char *opening = g_strnfill(RAW_MAX_DEPTH + 1, '[');
	g_autofree char *closing = g_strnfill(RAW_MAX_DEPTH + 1, ']');
	g_autofree char *deep = g_strconcat(opening, closing, NULL);

	for (gsize length = 0; length <= strlen(whole); length++)
		g_assert_cmpint(parses(whole, length), ==, length == strlen(whole));
	strv_foreach(good, STRINGS("0", "\xef\xbb\xbf [ ]\r\n", "\"\xc3\xa4\"", "1E5", "{\"\":0}"))
		g_assert_true(parses(*good, strlen(*good)));
	strv_foreach(bad,
		     STRINGS("01", "-", "1.", "1e", "1e+", "[1,]", "{\"a\":1,}", "{a:1}", "[1}",
			     "\"\\x\"", "\"\\u12\"", "\"\n\"", "\"\xff\"", "NaN", "1 2", "tru"))
		g_assert_false(parses(*bad, strlen(*bad)));
	g_assert_false(parses(deep, strlen(deep)));
	g_assert_true(parses(deep + 1, strlen(deep) - 2));
}

/* Each byte in each place of a string that is long enough to be read a word at a time. */
static void test_strings(void)
{
	g_autoptr(GString) text = raw_decode(raw_of("\"\\u0000\\ud83dx\\ude00\\u00e4\\/\\ud83d\""));
	const char expected[] = "\0\xef\xbf\xbdx\xef\xbf\xbd\xc3\xa4/\xef\xbf\xbd";

	for (int place = 1; place <= 20; place++) {
		for (int byte = 0; byte < 256; byte++) {
			char string[] = "\"xxxxxxxxxxxxxxxxxxxx\"";

			string[place] = byte;
			g_assert_cmpint(parses(string, sizeof string - 1), ==,
					byte >= ' ' && byte < 0x80 && byte != '"' && byte != '\\');
		}
	}
	g_assert_false(parses("\"\xed\xa0\x80\"", 5));
	g_assert_cmpmem(text->str, text->len, expected, sizeof expected - 1);
}

static void test_walk(void)
{
	Raw object = raw_of("{ \"a\" : \"}\\\\\" ,\n\"b\":[{\"c\":\"]\"},\n2], "
			    "\"\\u0061\":99999999999999999999,"
			    "\"n\":-7}");
	g_autoptr(GString) out = g_string_new("{");
	g_autofree char *text = raw_string(raw_of("\"a\\n\\ud83d\\ude00\""));

	g_assert_true(raw_is(raw_get(object, "a"), "99999999999999999999"));
	g_assert_cmpint(raw_int(raw_get(object, "a"), 1), ==, 1);
	g_assert_cmpint(raw_int(raw_get(object, "n"), 1), ==, -7);
	g_assert_null(raw_get(raw_get(object, "b"), "c").text);
	g_assert_null(raw_get(raw_get(object, "absent"), "c").text);
	g_assert_false(raw_next(raw_of("[ ]"), &(RawEntry){ 0 }));
	g_assert_cmpstr(text, ==, "a\n\xf0\x9f\x98\x80");
	raw_foreach(entry, object) {
		if (raw_is_among(entry.key, STRINGS("a")))
			continue;
		raw_append(out, entry.key);
		raw_append(g_string_append_c(out, ':'), entry.value);
		g_string_append_c(out, ',');
	}
	raw_close(out, '}');
	g_assert_cmpstr(out->str, ==, "{\"b\":[{\"c\":\"]\"}, 2],\"n\":-7}");
}

/* The short way for flat objects must give what json-c gives. */
static void test_values(void)
{
	strv_foreach(text, STRINGS("{}", "{\"a\":\"\xc3\xa4\",\"b\":-7,\"c\":true,\"d\":false}",
				   "{\"a\":1,\"b\":2,\"a\":\"\"}", "{\"\\u0061\":\"x\\n\"}",
				   "{\"a\":1.5,\"b\":1e2}", "{\"a\":null}",
				   "{\"a\":99999999999999999999}", "{\"a\":-9223372036854775808}",
				   "{\"a\":[1],\"b\":{}}", "[1]")) {
		g_autoptr(json_object) quick = json_parse_raw(raw_of(*text), NULL);
		g_autoptr(json_object) usual = json_tokener_parse(*text);

		g_assert_cmpstr(json_text(quick), ==, json_text(usual));
	}
}

/* Every kind of character and of fault, at every place in and between the blocks. */
static void test_valid_text(void)
{
	strv_foreach(piece, STRINGS("\xc3\xa4", "\xe2\x82\xac", "\xf0\x9f\x98\x80", "\xc3", "\xa4",
				    "\xc3\xa4\xa4", "\xc0\x80", "\xed\xa0\x80", "\xff", "")) {
		for (gsize place = 0; place < 200; place++) {
			g_autofree char *text = g_strnfill(204, 'x');
			g_autoptr(GString) quoted = g_string_new(NULL), decoded = NULL;
			const char *end;

			memcpy(text + place, *piece, MAX(strlen(*piece), 1));
			g_utf8_validate_len(text, 204, &end);
			g_assert_cmpuint(text_count_valid(text, 204), ==, end - text);
			json_quote(quoted, text, 204);
			decoded = raw_decode(raw_parse(quoted->str, quoted->len));
			g_assert_cmpmem(decoded->str, (end - text), text, (end - text));
			g_assert_true(g_str_has_suffix(quoted->str, "x\""));
		}
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/raw/check", test_check);
	g_test_add_func("/raw/strings", test_strings);
	g_test_add_func("/raw/walk", test_walk);
	g_test_add_func("/raw/values", test_values);
	g_test_add_func("/raw/valid-text", test_valid_text);
	return g_test_run();
}
