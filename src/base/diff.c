#include "base/diff.h"

#include <git2.h>

typedef struct {
	DiffCount count;
	GString *out;
} Printer;

static void *start_libgit2(void *unused)
{
	git_libgit2_init();
	return NULL;
}

/* On first use, since it takes milliseconds. */
static void need_libgit2(void)
{
	static GOnce once = G_ONCE_INIT;

	g_once(&once, start_libgit2, NULL);
}

/* Never NULL, which libgit2 would not take for empty. */
static const char *data_of(GBytes *bytes, gsize *length)
{
	*length = bytes ? g_bytes_get_size(bytes) : 0;
	return *length ? g_bytes_get_data(bytes, NULL) : "";
}

static bool is_binary(GBytes *bytes)
{
	gsize length;
	const char *data = data_of(bytes, &length);

	return memchr(data, '\0', length);
}

char *diff_quote(const char *name)
{
	g_autofree char *escaped = strpbrk(name, "\n\r\t\"\\") ? g_strescape(name, NULL) : NULL;

	return escaped ? g_strconcat("\"", escaped, "\"", NULL) : g_strdup(name);
}

static void print_name(GString *out, const char *lead, const char *path, bool exists)
{
	const char *side = *lead == '-' ? "a/" : "b/";
	g_autofree char *name = g_strconcat(*path == '/' ? "" : side, path, NULL);
	g_autofree char *quoted = diff_quote(exists ? name : "/dev/null");

	g_string_append_printf(out, "%s %s\n", lead, quoted);
}

static int print_hunk(const git_diff_delta *delta, const git_diff_hunk *hunk, void *data)
{
	Printer *printer = data;

	if (printer->out)
		g_string_append_printf(printer->out, "@@ -%d,%d +%d,%d @@\n", hunk->old_start,
				       hunk->old_lines, hunk->new_start, hunk->new_lines);
	return 0;
}

static int print_line(const git_diff_delta *delta, const git_diff_hunk *hunk,
		      const git_diff_line *line, void *data)
{
	Printer *printer = data;

	printer->count.added += line->origin == GIT_DIFF_LINE_ADDITION;
	printer->count.removed += line->origin == GIT_DIFF_LINE_DELETION;
	if (!printer->out)
		return 0;
	/* The other origins bring the note on a missing line end, complete as it is. */
	if (strchr("+- ", line->origin))
		g_string_append_c(printer->out, line->origin);
	g_string_append_len(printer->out, line->content, line->content_len);
	return 0;
}

DiffCount diff_bytes(const char *path, GBytes *before, GBytes *after, int context, GString *out)
{
	git_diff_options options = GIT_DIFF_OPTIONS_INIT;
	Printer printer = { .count.binary = is_binary(before) || is_binary(after), .out = out };
	gsize old_length, new_length;
	const char *old = data_of(before, &old_length), *new = data_of(after, &new_length);

	if (before == after || (before && after && g_bytes_equal(before, after)))
		return printer.count;
	if (out) {
		print_name(out, "---", path, before);
		print_name(out, "+++", path, after);
	}
	if (printer.count.binary) {
		if (out)
			g_string_append_printf(out, "Binary files differ: %zu bytes, then %zu\n",
					       old_length, new_length);
		return printer.count;
	}
	need_libgit2();
	options.flags = GIT_DIFF_FORCE_TEXT | GIT_DIFF_INDENT_HEURISTIC;
	options.context_lines = context;
	printer.count.failed =
		git_diff_buffers(old, old_length, NULL, new, new_length, NULL, &options, NULL, NULL,
				 print_hunk, print_line, &printer);
	return printer.count;
}

static GBytes *mask_bytes(const Masker *masker, GBytes *bytes)
{
	gsize length;
	const char *data = data_of(bytes, &length);
	GString *text = bytes ? g_string_new_len(data, length) : NULL;

	if (!text)
		return NULL;
	mask_apply(masker, text);
	return g_string_free_to_bytes(text);
}

DiffCount diff_masked(const Masker *masker, const char *path, GBytes *before, GBytes *after,
		      int context, GString *out)
{
	g_autoptr(GBytes) old = mask_bytes(masker, before), new = mask_bytes(masker, after);

	return diff_bytes(path, old, new, context, out);
}

static git_merge_file_input merge_input(GBytes *bytes)
{
	git_merge_file_input input = GIT_MERGE_FILE_INPUT_INIT;

	input.ptr = data_of(bytes, &input.size);
	return input;
}

GBytes *diff_merge(GBytes *base, GBytes *ours, GBytes *theirs)
{
	git_merge_file_input sides[] = { merge_input(base), merge_input(ours),
					 merge_input(theirs) };
	git_merge_file_result result = { 0 };
	GBytes *merged = NULL;

	if (g_bytes_equal(base, ours) || g_bytes_equal(ours, theirs))
		return g_bytes_ref(theirs);
	if (g_bytes_equal(base, theirs))
		return g_bytes_ref(ours);
	if (is_binary(base) || is_binary(ours) || is_binary(theirs))
		return NULL;
	need_libgit2();
	if (git_merge_file(&result, &sides[0], &sides[1], &sides[2], NULL) == 0 &&
	    result.automergeable)
		merged = g_string_free_to_bytes(g_string_new_len(result.ptr, result.len));
	git_merge_file_result_free(&result);
	return merged;
}
