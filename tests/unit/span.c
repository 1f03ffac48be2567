/* A zeroed span has NULL for its text, which the C library must never be given. */
#include "files/span.h"

static void test_find(void)
{
	Span text = span_of("one two"), none = { 0 };

	g_assert_true(span_find(text, span_of("two")) == text.start + 4);
	g_assert_true(span_find(text, text) == text.start);
	g_assert_true(span_find(text, none) == text.start);
	g_assert_null(span_find(text, span_of("one two three")));
	g_assert_null(span_find(none, text));
}

static void test_line_at(void)
{
	Span text = span_of("one\ntwo"), none = { 0 };

	g_assert_true(span_equal(span_line_at(text, text.start), span_of("one\n")));
	g_assert_true(span_equal(span_line_at(text, text.start + 4), span_of("two")));
	g_assert_cmpuint(span_length(span_line_at(none, none.start)), ==, 0);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/span/find", test_find);
	g_test_add_func("/span/line-at", test_line_at);
	return g_test_run();
}
