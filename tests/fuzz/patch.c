/*
 * Any reply to any file is placed or refused in words, and definitions lie within their text.
 * The input is a byte each for the language and the aim, and then "FILE|REPLY".
 */
#include "fuzz.h"

#include "code/patch.h"
#include "code/source/definitions.h"

#define MAX_BYTES 100000

static const char *const paths[] = { "a.py", "a.c",    "a.cpp", "a.js", "a.ts", "a.go",
				     "a.rs", "a.java", "a.php", "a.sh", "a.md", "a.ini" };

static void check_definitions(const char *path, Span text)
{
	g_autoptr(GArray) found = definitions_find(language_of(path, text), text);

	for (guint i = 0; i < found->len; i++) {
		const Definition *one = &g_array_index(found, Definition, i);

		g_assert_true(text.start <= one->lead.start && one->lead.end == one->text.start);
		g_assert_true(one->head.start == one->text.start && one->head.end <= one->text.end);
		g_assert_true(one->text.start < one->text.end && one->text.end <= text.end);
		g_assert_cmpint(one->parent, <, (int)i);
		g_assert_true(definitions_match(found, i, one->name));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static Masker *masker;
	const uint8_t *bar = size > 2 ? memchr(data + 2, '|', size - 2) : NULL;
	g_autoptr(GBytes) bytes = bar ? g_bytes_new(data + 2, bar - data - 2) : NULL;
	g_autofree char *reply = bar ? fuzz_text(bar + 1, data + size - bar - 1) : NULL;
	g_autoptr(GError) error = NULL;
	bool placed;
	PatchFile file = { .bytes = bytes };
	Patch patch = { &file, 1, .aim = &file, .max_bytes = MAX_BYTES };

	if (!bar)
		return 0;
	if (!masker) {
		g_autoptr(GHashTable) secrets = g_hash_table_new(g_str_hash, g_str_equal);

		masker = mask_new(secrets);
	}
	file.path = paths[data[0] % G_N_ELEMENTS(paths)];
	file.shown_whole = data[1] & 1;
	patch.drops_repeats = data[0] >> 7;
	patch.masker = masker;
	patch.first_line = data[1] >> 1 & 7;
	patch.last_line = patch.first_line + (data[1] >> 4 & 7);
	check_definitions(file.path, (Span){ (const char *)data + 2, (const char *)bar });
	for (PatchEndKind kind = END_AT_DEFINITION; kind <= END_AT_LINES; kind++) {
		PatchEnd end = patch_expect_end(kind, file.path, span_of(reply));

		patch_is_complete(&end, reply);
	}
	placed = patch_apply(&patch, reply, data[1] >> 7, &error);
	fuzz_check_outcome(placed, error);
	g_assert_true(!file.result || (!error && !g_bytes_equal(file.result, bytes)));
	g_bytes_unref(file.result);
	return 0;
}
