#include "commands/digest.h"

#include "base/text.h"

/* What the tools really printed for small broken projects. */
static const struct Sample {
	const char *file, *kept[4], *dropped;
} samples[] = {
	{ "gcc", { "cart.c:7:30: error", "no member named", "cart.c:8:35" }, "unused" },
	{ "assert", { "cart.c:4: main: Assertion `total(2, 3) == 5' failed" }, "handles error" },
	{ "pytest", { "test_discount", "E       assert 0 == 180", "test_cart.py:7" }, "rootdir" },
	{ "unittest", { "test_total", "cart.py\", line 2", "KeyError: 'price'" }, "^^^" },
	{ "node", { "not ok 2 - discount", "cart.test.js:3", "0 !== 180" }, "node:internal" },
	{ "cargo-test", { "src/lib.rs:3:28", "left: 0", "right: 180" }, "spare" },
	{ "cargo-build", { "mismatched types", "src/lib.rs:4:5", "found `i32`" }, "HashMap" },
	{ "go-test",
	  { "cart_test.go:4: Discount(200, 10) = 0", "out of range", "cart.go:3" },
	  "testing.go" },
	{ "go-build", { "cart.go:2:8", "undefined: summ" }, "goroutine" },
};

static void test_sample(const void *data)
{
	const struct Sample *sample = data;
	g_autofree char *name = g_strconcat(sample->file, ".txt", NULL);
	g_autofree char *path = g_test_build_filename(G_TEST_DIST, "data", "failures", name, NULL);
	g_autoptr(GString) output = NULL;
	g_autofree char *text = NULL;

	g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
	output = g_string_new(text);
	for (gsize limit = 0; limit <= 2000; limit += limit < 50 ? 1 : 50) {
		g_autofree char *digest = digest_lines(output, limit);

		g_assert_cmpuint(strlen(digest), <=, limit);
		g_assert_true(g_utf8_validate(digest, -1, NULL));
		g_assert_null(strstr(digest, sample->dropped));
		strv_foreach(kept, limit >= 300 ? sample->kept : NULL) {
			if (!strstr(digest, *kept))
				g_error("within %zu bytes, '%s' is missing from:\n%s", limit, *kept,
					digest);
		}
	}
}

static void expect(const char *text, gssize length, gsize limit, const char *wanted)
{
	g_autoptr(GString) output = g_string_new_len(text, length);
	g_autofree char *digest = digest_lines(output, limit);

	g_assert_cmpstr(digest, ==, wanted);
}

static void test_any_bytes(void)
{
	expect("", 0, 300, "");
	expect("\033[1;31merror:\033[0m no\r\n", -1, 300, "error: no");
	expect("got 3\rwant 4\r", -1, 300, "got 3\nwant 4");
	expect("a\0b\xff\n", 5, 300, "ab\xef\xbf\xbd");
	expect("first\nsecond\nthird\n", -1, 12, "second\nthird");
	expect("ok 1\n", -1, 300, "ok 1");
	expect("ok 1\nPASS: 3 FAIL: 2\n", -1, 300, "PASS: 3 FAIL: 2");
}

static void test_needle_in_a_flood(void)
{
	g_autoptr(GString) output = g_string_new(NULL);
	g_autofree char *digest = NULL;

	for (int i = 0; i < 5000; i++)
		g_string_append_printf(output, i == 2000 ? "a.c:%d: error: here\n" : "step %d\n",
				       i);
	digest = digest_lines(output, 300);
	g_assert_nonnull(strstr(digest, "a.c:2000: error: here"));
}

static bool alike(const char *a, const char *b)
{
	g_autoptr(GString) one = g_string_new(a), other = g_string_new(b);
	g_autofree char *first = digest_signature(one), *second = digest_signature(other);

	return g_str_equal(first, second);
}

static void test_signature(void)
{
	g_assert_true(alike("2 failed in 0.02s", "2 failed in 1.31s"));
	g_assert_true(alike("E   <A at 0x7f523a477f40>", "E   <A at 0x7f0000000000>"));
	g_assert_true(alike("thread 'a' (56) panicked at x", "thread 'a' (57) panicked at x"));
	g_assert_true(alike("cart.c:7:3: error: x", "cart.c:9:3: error: x"));
	g_assert_true(alike("gcc -c a.c\na.c:1: warning: w\nFAIL a\nFAIL b", "FAIL b\nFAIL a"));
	g_assert_false(alike("FAIL test_cart.c:7", "FAIL test_cart.c:9"));
	g_assert_false(alike("got 3\nFAILED", "got 4\nFAILED"));
	g_assert_false(alike("2 failed in 0.02s", "1 failed in 0.02s"));
	g_assert_false(alike("want 0xff, got 0x01", "want 0xff, got 0x02"));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	for (guint i = 0; i < G_N_ELEMENTS(samples); i++) {
		g_autofree char *name = g_strconcat("/digest/", samples[i].file, NULL);

		g_test_add_data_func(name, &samples[i], test_sample);
	}
	g_test_add_func("/digest/any-bytes", test_any_bytes);
	g_test_add_func("/digest/needle-in-a-flood", test_needle_in_a_flood);
	g_test_add_func("/digest/signature", test_signature);
	return g_test_run();
}
