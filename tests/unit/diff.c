#include "base/diff.h"

static GBytes *bytes_of(const char *text)
{
	return text ? g_bytes_new(text, strlen(text)) : NULL;
}

static void expect_diff(const char *before, const char *after, int added, int removed,
			const char *text)
{
	g_autoptr(GBytes) old = bytes_of(before), new = bytes_of(after);
	g_autoptr(GString) out = g_string_new(NULL);
	DiffCount count = diff_bytes("f", old, new, 1, out);

	g_assert_cmpstr(out->str, ==, text);
	g_assert_cmpint(count.added, ==, added);
	g_assert_cmpint(count.removed, ==, removed);
	g_assert_cmpint(diff_bytes("f", old, new, 3, NULL).added, ==, added);
}

static void test_diff(void)
{
	expect_diff("a\n", "a\n", 0, 0, "");
	expect_diff("a\nb\nc\nd\n", "a\nb\nC\r\nd\n", 1, 1,
		    "--- a/f\n+++ b/f\n@@ -2,3 +2,3 @@\n b\n-c\n+C\r\n d\n");
	expect_diff(NULL, "a", 1, 0,
		    "--- /dev/null\n+++ b/f\n@@ -0,0 +1,1 @@\n+a\n\\ No newline at end of file\n");
	expect_diff("a\n", NULL, 0, 1, "--- a/f\n+++ /dev/null\n@@ -1,1 +0,0 @@\n-a\n");
	expect_diff(NULL, "", 0, 0, "--- /dev/null\n+++ b/f\n");
}

static void test_binary(void)
{
	g_autoptr(GBytes) old = g_bytes_new("a\0", 2), new = bytes_of("a\n");
	g_autoptr(GString) out = g_string_new(NULL);
	DiffCount count = diff_bytes("x\n+++ y", old, new, 3, out);

	g_assert_true(count.binary && count.added == 0 && count.removed == 0);
	g_assert_true(g_str_has_prefix(out->str, "--- \"a/x\\n+++ y\"\n"));
}

static void expect_merge(const char *base, const char *ours, const char *theirs, const char *wanted)
{
	g_autoptr(GBytes) a = bytes_of(base), b = bytes_of(ours), c = bytes_of(theirs);
	g_autoptr(GBytes) merged = diff_merge(a, b, c), result = bytes_of(wanted);

	g_assert_true(wanted ? merged && g_bytes_equal(merged, result) : !merged);
}

static void test_merge(void)
{
	expect_merge("a\r\nb\r\n\xe4", "A\r\nb\r\n\xe4", "a\r\nb\r\n\xf6", "A\r\nb\r\n\xf6");
	expect_merge("a\n", "b\n", "c\n", NULL);
	expect_merge("a\n", "b\n", "b\n", "b\n");
	expect_merge("a\n", "a\n", "", "");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/diff/lines", test_diff);
	g_test_add_func("/diff/binary", test_binary);
	g_test_add_func("/diff/merge", test_merge);
	return g_test_run();
}
