#include "base/diff.h"

#include <dlfcn.h>
#include <git2.h>
#include <sys/resource.h>

#include "base/edits.h"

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

static void test_merge_neighbours(void)
{
	expect_merge("a\nb\n", "A\nb\n", "a\nB\n", NULL);
	expect_merge("a\nb\n", "a\nx\nb\n", "a\ny\nb\n", NULL);
	expect_merge("a\nb\nc\n", "x\na\nb\nC\n", "x\na\nb\nc\n", "x\na\nb\nC\n");
	expect_merge("a\nb\nc\nd", "b\nc\nd", "a\nb\nc\nd\ne", "b\nc\nd\ne");
}

/* Numbered lines, of which those in `changed` are different. `period` makes them repeat. */
static GBytes *make_lines(int count, int period, const int *changed)
{
	GString *text = g_string_new(NULL);

	for (int i = 0; i < count; i++) {
		char line[16];

		g_snprintf(line, sizeof line, i == *changed ? "new\n" : "%d\n", i % period);
		g_string_append(text, line);
		changed += i == *changed;
	}
	return g_string_free_to_bytes(text);
}

#define LINES(count, period, ...) make_lines(count, period, (const int[]){ __VA_ARGS__, -1 })

static long peak_megabytes(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_maxrss / 1024;
}

/* 20 MiB each. Shown all of them, libgit2 takes more than a gigabyte. */
static void test_large(void)
{
	const int count = 5500000;
	g_autoptr(GBytes) base = LINES(count, 1000, -1), ours = LINES(count, 1000, 5, count - 9);
	g_autoptr(GBytes) theirs = LINES(count, 1000, 2000000);
	g_autoptr(GBytes) both = LINES(count, 1000, 5, 2000000, count - 9), merged = NULL;
	g_autoptr(GString) out = g_string_new(NULL);
	long before = peak_megabytes();

	diff_bytes("f", base, ours, 0, out);
	g_assert_cmpstr(out->str, ==,
			"--- a/f\n+++ b/f\n@@ -6,1 +6,1 @@\n-5\n+new\n"
			"@@ -5499992,1 +5499992,1 @@\n-991\n+new\n");
	g_assert_cmpint(diff_bytes("f", NULL, base, 0, NULL).added, ==, count);
	g_assert_cmpint(peak_megabytes() - before, <, 20);
	merged = diff_merge(base, ours, theirs);
	g_assert_true(merged && g_bytes_equal(merged, both));
	g_assert_cmpint(peak_megabytes() - before, <, 150);
}

/* Drops and adds runs of lines at random, and counts them. */
static GBytes *mutate(GBytes *base, int rarity, int longest, int *touched)
{
	GString *text = g_string_new(NULL);

	for (LineCursor from = line_cursor(base); from.at < from.end;) {
		const char *start = from.at;
		int run = g_test_rand_int_range(1, longest + 1);
		int kind = g_test_rand_int_range(0, rarity);

		line_seek(&from, from.line + (kind == 0 ? run : 1));
		if (kind != 0)
			g_string_append_len(text, start, from.at - start);
		for (int i = 0; kind == 1 && i < run; i++)
			g_string_append_printf(text, "new %d\n", g_test_rand_int());
		*touched += kind <= 1 ? run : 0;
	}
	return g_string_free_to_bytes(text);
}

static void expect_patch_applies(GBytes *before, GBytes *after)
{
	g_autoptr(GArray) edits = edits_find(before, after);
	g_autoptr(GString) made = g_string_new(NULL);
	LineCursor old = line_cursor(before), new = line_cursor(after);

	for (guint i = 0; i < edits->len; i++) {
		const LineEdit *edit = &g_array_index(edits, LineEdit, i);
		const char *kept = old.at, *added = line_seek(&new, edit->new_from);

		g_string_append_len(made, kept, line_seek(&old, edit->old_from) - kept);
		g_string_append_len(made, added, line_seek(&new, edit->new_to) - added);
		line_seek(&old, edit->old_to);
	}
	g_string_append_len(made, old.at, old.end - old.at);
	g_assert_cmpmem(made->str, made->len, g_bytes_get_data(after, NULL),
			g_bytes_get_size(after));
}

static void test_random_edits(void)
{
	const struct {
		int period, rarity, longest;
	} kinds[] = { { 30000, 5000, 6000 }, { 30000, 40, 3 }, { 30000, 3, 2 }, { 3, 3000, 9 } };

	for (guint i = 0; i < 3 * G_N_ELEMENTS(kinds); i++) {
		g_autoptr(GBytes) base = LINES(30000, kinds[i / 3].period, -1);
		int touched = 0;
		g_autoptr(GBytes) other =
			mutate(base, kinds[i / 3].rarity, kinds[i / 3].longest, &touched);
		DiffCount count = diff_bytes("f", base, other, 0, NULL);

		expect_patch_applies(base, other);
		if (kinds[i / 3].period == 30000)
			g_assert_cmpint(count.added + count.removed, <=, touched);
	}
}

static git_merge_file_input as_input(GBytes *bytes)
{
	git_merge_file_input input = GIT_MERGE_FILE_INPUT_INIT;

	input.ptr = g_bytes_get_data(bytes, &input.size);
	return input;
}

static void test_merges_as_git_does(void)
{
	g_autoptr(GBytes) base = LINES(60, 60, -1);

	git_libgit2_init();
	for (int i = 0, touched = 0; i < 500; i++) {
		g_autoptr(GBytes) ours = mutate(base, 30, 3, &touched);
		g_autoptr(GBytes) theirs = mutate(base, 30, 3, &touched);
		g_autoptr(GBytes) merged = diff_merge(base, ours, theirs);
		git_merge_file_input sides[] = { as_input(base), as_input(ours), as_input(theirs) };
		git_merge_file_result result = { 0 };

		g_assert_cmpint(git_merge_file(&result, sides, sides + 1, sides + 2, NULL), ==, 0);
		g_assert_cmpint(merged != NULL, ==, result.automergeable);
		if (merged)
			g_assert_cmpmem(result.ptr, result.len, g_bytes_get_data(merged, NULL),
					g_bytes_get_size(merged));
		git_merge_file_result_free(&result);
	}
}

static GBytes *make_key(char middle)
{
	GString *text = g_string_new("-----BEGIN PRIVATE"
				     " KEY-----\n");

	for (int i = 0; i < 400; i++)
		g_string_append_printf(text, "%060d%cQ0x\n", i, i == 200 ? middle : 'a');
	return g_string_free_to_bytes(text);
}

static void test_masked(void)
{
	g_autoptr(Masker) masker = mask_new(NULL);
	g_autoptr(GBytes) before = make_key('a'), after = make_key('b');
	g_autoptr(GString) out = g_string_new(NULL);

	g_assert_cmpint(diff_append_hunks(out, masker, before, after, 1).added, ==, 1);
	g_assert_cmpstr(out->str, ==,
			"@@ -201,3 +201,3 @@\n [masked:key]\n-[masked:key]\n"
			"+[masked:key]\n [masked:key]\n");
}

static bool memory_is_short;

int git_diff_buffers(const void *old, size_t old_length, const char *old_path, const void *new,
		     size_t new_length, const char *new_path, const git_diff_options *options,
		     git_diff_file_cb file, git_diff_binary_cb binary, git_diff_hunk_cb hunk,
		     git_diff_line_cb line, void *data)
{
	__typeof__(&git_diff_buffers) real = dlsym(RTLD_NEXT, "git_diff_buffers");

	return memory_is_short ? -1
			       : real(old, old_length, old_path, new, new_length, new_path, options,
				      file, binary, hunk, line, data);
}

static void test_no_memory(void)
{
	g_autoptr(GBytes) before = bytes_of("a\nb\nc\n"), after = bytes_of("A\nb\nc\n");
	g_autoptr(GBytes) other = bytes_of("a\nb\nC\n");
	g_autoptr(GString) out = g_string_new(NULL);

	memory_is_short = true;
	g_assert_true(diff_bytes("f", before, after, 1, out).failed);
	g_assert_nonnull(strstr(out->str, "memory ran out"));
	g_assert_null(diff_merge(before, after, other));
	memory_is_short = false;
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/diff/lines", test_diff);
	g_test_add_func("/diff/binary", test_binary);
	g_test_add_func("/diff/merge", test_merge);
	g_test_add_func("/diff/merge-neighbours", test_merge_neighbours);
	g_test_add_func("/diff/large", test_large);
	g_test_add_func("/diff/random-edits", test_random_edits);
	g_test_add_func("/diff/merges-as-git-does", test_merges_as_git_does);
	g_test_add_func("/diff/masked", test_masked);
	g_test_add_func("/diff/no-memory", test_no_memory);
	return g_test_run();
}
