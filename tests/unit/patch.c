/* Runs the cases of tests/data/edits, whose README tells their form. */
#include "code/patch.h"

#include "base/text.h"
#include "code/source/definitions.h"

#define MAX_FILES 4
#define SECRET "hunter2hunter2"

/* How people save a file. */
typedef struct {
	const char *name, *line_end, *mark, *charset;
	bool open_end;
} Form;

static const Form forms[] = {
	{ "plain", "\n", "", "UTF-8" },
	{ "CRLF", "\r\n", "", "UTF-8" },
	{ "no last line end", "\n", "", "UTF-8", true },
	{ "BOM, CRLF, no last line end", "\r\n", "\uFEFF", "UTF-8", true },
	{ "Latin-1", "\n", "", "ISO-8859-1" },
	{ "UTF-16", "\r\n", "\uFEFF", "UTF-16LE" },
};

typedef struct {
	char *title;
	GStrv parts; /* each a line of words, and a text */
	GHashTable *files;
} Case;

static GBytes *save(const char *text, const Form *form)
{
	g_autoptr(GString) out = g_string_new(text);
	gsize size;
	char *bytes;

	if (form->open_end && out->len > 0)
		g_string_truncate(out, out->len - 1);
	g_string_replace(out, "\n", form->line_end, 0);
	g_string_prepend(out, form->mark);
	bytes = g_convert(out->str, (gssize)out->len, form->charset, "UTF-8", NULL, &size, NULL);
	g_assert_nonnull(bytes);
	return g_bytes_new_take(bytes, size);
}

static GStrv words_of(const char *part)
{
	g_autofree char *line = g_strndup(part, strcspn(part, "\n"));

	return g_strsplit(line, " ", -1);
}

/* "$" ends a line whose last blanks count. */
static char *text_of(const char *part)
{
	const char *start = strchrnul(part, '\n');
	GString *text = g_string_new(start + (*start == '\n'));

	while (g_str_has_suffix(text->str, "\n"))
		g_string_truncate(text, text->len - 1);
	if (text->len > 0)
		g_string_append_c(text, '\n');
	g_string_replace(text, " $\n", " \n", 0);
	return g_string_free(text, FALSE);
}

static char *apply_hunks(const Case *test, const char *before, const char *hunks)
{
	GString *text = g_string_new(before);
	g_auto(GStrv) list = g_strsplit(hunks, "@@\n", -1);

	strv_foreach(hunk, list) {
		g_autoptr(GString) old = g_string_new(NULL);
		g_autoptr(GString) new = g_string_new(NULL);

		for (Span rest = span_of(*hunk); rest.start < rest.end;) {
			Span line = span_take_line(&rest);
			char sign = *line.start;

			line.start += sign != '\n';
			if (sign != '+')
				span_append(old, line);
			if (sign != '-')
				span_append(new, line);
		}
		if (g_string_replace(text, old->str, new->str, 0) != 1)
			g_test_fail_printf("%s: a hunk does not fit once", test->title);
	}
	return g_string_free(text, FALSE);
}

static void aim_at(Patch *patch, const char *text, const char *place)
{
	g_autoptr(GArray) found =
		definitions_find(language_of(patch->aim->path, span_of(text)), span_of(text));
	char *end;

	patch->first_line = (int)strtol(place, &end, 10);
	patch->last_line = *end == '-' ? (int)strtol(end + 1, NULL, 10) : patch->first_line;
	for (guint i = 0; end == place && i < found->len && !patch->first_line; i++) {
		if (definitions_match(found, i, place)) {
			patch->first_line = g_array_index(found, Definition, i).first_line;
			patch->last_line = g_array_index(found, Definition, i).last_line;
		}
	}
	g_assert_true(end > place || patch->first_line);
}

static void add_file(const Case *test, const Form *form, Patch *patch, GStrv words)
{
	const char *text = g_hash_table_lookup(test->files, words[1]);
	PatchFile *file = &patch->files[patch->count++];

	*file = (PatchFile){ g_intern_string(words[1]), text ? save(text, form) : NULL,
			     strv_has((Strings)words, "whole") };
	for (int i = 2; words[i]; i++) {
		if (!g_str_equal(words[i], "aim"))
			continue;
		patch->aim = file;
		if (words[i + 1] && text)
			aim_at(patch, text, words[i + 1]);
	}
}

static void check_file(const Case *test, const Form *form, const PatchFile *file)
{
	const char *before = g_hash_table_lookup(test->files, file->path);
	g_autoptr(GBytes) expected = NULL;

	strv_foreach(part, test->parts) {
		g_auto(GStrv) words = words_of(*part);
		g_autofree char *text = text_of(*part);

		if (!g_str_equal(words[0], "becomes") ||
		    (words[1] && !g_str_equal(words[1], file->path)))
			continue;
		if (before)
			text_take(&text, apply_hunks(test, before, text));
		expected = save(text, before ? form : &forms[0]);
	}
	if (expected && file->result ? g_bytes_equal(expected, file->result)
				     : expected == file->result)
		return;
	g_test_message("%s (%s): '%s' became:\n%.*s", test->title, form->name, file->path,
		       file->result ? (int)g_bytes_get_size(file->result) : 0,
		       file->result ? (const char *)g_bytes_get_data(file->result, NULL) : "");
	g_test_fail();
}

static void run_case(const Case *test, const Form *form, const Masker *masker)
{
	PatchFile files[MAX_FILES];
	Patch patch = { files, .masker = masker, .max_bytes = 4000 };
	g_autoptr(GError) error = NULL;
	const char *refusal = NULL;

	strv_foreach(part, test->parts) {
		g_auto(GStrv) words = words_of(*part);
		g_autofree char *text = text_of(*part);

		if (g_str_equal(words[0], "file") && *text)
			g_hash_table_insert(test->files, g_strdup(words[1]), g_strdup(text));
		if (g_str_equal(words[0], "file"))
			add_file(test, form, &patch, words);
		else if (g_str_equal(words[0], "reply"))
			patch_apply(&patch, text, words[1] != NULL, &error);
		else if (g_str_equal(words[0], "refused"))
			refusal = g_intern_string(g_strchomp(text));
	}
	if (error ? !refusal || !strstr(error->message, refusal) : refusal != NULL) {
		g_test_message("%s (%s): %s", test->title, form->name,
			       error ? error->message : "not refused");
		g_test_fail();
	}
	for (guint i = 0; i < patch.count; i++) {
		check_file(test, form, &files[i]);
		g_bytes_unref(files[i].bytes);
		g_bytes_unref(files[i].result);
	}
}

static void test_cases(const void *name)
{
	g_autoptr(GHashTable) files =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autoptr(GHashTable) secrets = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(Masker) masker = NULL;
	g_autofree char *content = NULL;
	g_auto(GStrv) cases = NULL;

	g_hash_table_insert(secrets, "KEY", SECRET);
	masker = mask_new(secrets);
	g_assert_true(
		g_file_get_contents(g_test_get_filename(G_TEST_DIST, "data", "edits", name, NULL),
				    &content, NULL, NULL));
	cases = g_strsplit(content, "\n== ", -1);
	g_assert_nonnull(cases[1]);
	strv_foreach(text, cases + 1) {
		g_auto(GStrv) parts = g_strsplit(*text, "\n-- ", -1);
		Case test = { parts[0], parts + 1, files };

		/* After a failure, the plain form of each case says enough. */
		for (gsize i = 0; i < G_N_ELEMENTS(forms) && (i == 0 || !g_test_failed()); i++)
			run_case(&test, &forms[i], masker);
	}
}

/* Each reply is complete at the "|", and at no byte before. */
static void test_completion(void)
{
	static const struct {
		const char *path, *reply;
		PatchEndKind kind;
		const char *asked;
	} cases[] = {
		{ "a.py",
		  "So:\n```python\ndef f():\n    return 1\n\ndef g():\n    pass\n```\n|More" },
		{ "a.py",
		  "```python\nimport os\n\n@a\ndef f():\n    x = '''\nb\n'''\n# c\n    y = "
		  "[\n1]\n\nprint(f())\n|",
		  END_AT_DEFINITION },
		{ "a.py",
		  "```python\nclass A:\n    def f(self):\n        pass\n\n    def g(self):\n       "
		  " pass\n```\n|",
		  END_AT_DEFINITION },
		{ "a.c",
		  "```c\nstatic int\nf(void)\n{\n\tif (a) {\n\t}\n\treturn '}';\n}\n|int g;\n",
		  END_AT_DEFINITION },
		{ "a.js", "```js\nconst f = (a) => {\n  return `\n}`;\n};\n|f();\n",
		  END_AT_DEFINITION },
		{ "a.txt", "```\n<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE\n<<<<<<< "
			   "SEARCH\nc\n=======\nd\n>>>>>>> REPLACE\n```\n|" },
		{ "a.py", "```python\ndef f():\ndef f():\n    return 1\nf()\n|",
		  END_AT_DEFINITION },
		{ "a.c", "```c\nA;\nf;\nb;\nc;\nd;\ne;\nf;\ng;\n|h;\n", END_AT_LINES,
		  "\ta;\n\tb;\n\tc;\n\td;\n\te;\n\n\tf;\n\tg;\n" },
		{ "a.c", "```c\nb;\nb;\nb;\nb;\nb;\nb;\nb;\n", END_AT_LINES,
		  "b;\nb;\nb;\nb;\nb;\nb;\nb;\n" },
		{ "a.md", "````markdown\n# A\n```sh\nls\n```\nEnd\n````\n|" },
		{ "a.md", "```markdown\n# A\n```\nls\n```\nEnd\n```\n" },
		{ "a.py", "No code, and no fence.\n\nNone at all.\n", END_AT_DEFINITION },
	};

	for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
		gsize end = strcspn(cases[i].reply, "|");
		PatchEnd expected = patch_expect_end(cases[i].kind, cases[i].path,
						     span_of(cases[i].asked ?: ""));

		for (gsize length = 0; length <= end; length++) {
			g_autofree char *start = g_strndup(cases[i].reply, length);

			if (patch_is_complete(&expected, start) !=
			    (length == end && cases[i].reply[end]))
				g_test_fail_printf("wrong after: %s", start);
		}
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_set_nonfatal_assertions();
	g_test_add_data_func("/patch/python", "python.txt", test_cases);
	g_test_add_data_func("/patch/scripts", "scripts.txt", test_cases);
	g_test_add_data_func("/patch/compiled", "compiled.txt", test_cases);
	g_test_add_data_func("/patch/texts", "texts.txt", test_cases);
	g_test_add_func("/patch/completion", test_completion);
	return g_test_run();
}
