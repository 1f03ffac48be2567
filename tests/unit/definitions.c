#include "code/source/definitions.h"

#include "base/text.h"

static void check_case(const char *text)
{
	Span rest = span_of(text);
	Span title = span_trim(span_take_line(&rest));
	g_autofree char *path = g_strndup(title.start, span_length(title));
	const char *arrow = strstr(rest.start, "\n-> ");
	g_autofree char *expected = g_strstrip(g_strdelimit(g_strdup(arrow + 4), "\n", ' '));
	g_autoptr(GString) listed = g_string_new(NULL);
	g_autoptr(GArray) found = NULL;

	rest.end = arrow + 1;
	found = definitions_find(language_of(path, rest), rest);
	for (guint i = 0; i < found->len; i++) {
		const Definition *one = &g_array_index(found, Definition, i);
		const char *owner = one->owner || one->parent < 0
					    ? one->owner
					    : g_array_index(found, Definition, one->parent).name;
		g_autofree char *name =
			owner ? g_strconcat(owner, ".", one->name, NULL) : g_strdup(one->name);

		g_assert_true(definitions_match(found, i, name));
		g_assert_true(definitions_match(found, i, one->name));
		g_assert_cmpuint(span_line_number(rest, one->text.start), ==, one->first_line);
		g_string_append_printf(listed, "%s%s:%d-%d", i ? " " : "", name, one->first_line,
				       one->last_line);
	}
	g_assert_cmpstr(listed->str, ==, expected);
}

static void test_cases(void)
{
	g_autofree char *content = NULL;
	g_auto(GStrv) cases = NULL;

	g_assert_true(g_file_get_contents(
		g_test_get_filename(G_TEST_DIST, "data", "definitions.txt", NULL), &content, NULL,
		NULL));
	cases = g_strsplit(content, "\n== ", -1);
	g_assert_nonnull(cases[1]);
	strv_foreach(text, cases + 1)
		check_case(*text);
}

static void test_parts_and_names(void)
{
	Span text = span_of(
		"class Cart:\n    # Why.\n    @a\n    def add(\n        self):\n        pass\n");
	g_autoptr(GArray) found = definitions_find(language_of("a.py", text), text);
	g_autoptr(GArray) none = definitions_find(language_of("a.txt", text), text);
	const Definition *add = &g_array_index(found, Definition, 1);

	g_assert_cmpuint(none->len, ==, 0);
	g_assert_true(add[-1].is_container && !add->is_container);
	g_assert_true(span_equal(add->lead, span_of("    # Why.\n")));
	g_assert_true(span_equal(add->head, span_of("    @a\n    def add(\n        self):\n")));
	g_assert_true(definitions_match(found, 1, "Cart::add"));
	strv_foreach(name, STRINGS("", "dd", "padd", "Cart", "art.add", "Shelf.add", "a.Cart.add"))
		g_assert_false(definitions_match(found, 1, *name));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_set_nonfatal_assertions();
	g_test_add_func("/definitions/cases", test_cases);
	g_test_add_func("/definitions/parts-and-names", test_parts_and_names);
	return g_test_run();
}
