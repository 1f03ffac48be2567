/*
 * An edit does what a plain replacement does, and neither it nor its refusal shows a secret.
 * The input is "OLD|NEW|FILE"; one of odd length replaces all.
 */
#include "fuzz.h"

#include "files/edit.h"

#define SECRET "hunter2hunter2"
#define MAX_GROWTH 100000

static Masker *masker(void)
{
	static Masker *made;

	if (!made) {
		g_autoptr(GHashTable) secrets = g_hash_table_new(g_str_hash, g_str_equal);

		g_hash_table_insert(secrets, "KEY", SECRET);
		made = mask_new(secrets);
	}
	return made;
}

static char *take_field(Span *rest)
{
	const char *bar = memchr(rest->start, '|', span_length(*rest));
	const char *start = rest->start, *end = bar ? bar : rest->end;

	rest->start = bar ? bar + 1 : end;
	return fuzz_text((const uint8_t *)start, end - start);
}

static bool is_plain(const Document *document)
{
	return !document->decoded && !document->masked && document->mark == 0;
}

static void check_result(const Document *before, const Edit *edit, const EditReport *report,
			 GBytes *bytes)
{
	g_autoptr(GString) expected = span_append(g_string_new(NULL), before->text);
	g_autoptr(GString) old = document_adapt(before, edit->old);
	g_autoptr(GString) new = document_adapt(before, edit->new);

	g_assert_true(report->count == 1 || (edit->all && report->count > 1));
	g_assert_cmpuint(report->first_line, >=, 1);
	g_assert_cmpuint(report->first_line, <=, span_count_lines(before->text));
	if (report->reindented || !is_plain(before) || strlen(expected->str) < expected->len ||
	    !strstr(expected->str, old->str))
		return;
	g_assert_cmpuint(g_string_replace(expected, old->str, new->str, 0), ==, report->count);
	g_assert_cmpmem(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), expected->str,
			expected->len);
}

static bool shows_secret(Span text)
{
	return span_find(text, span_of(SECRET));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	Span rest = { (const char *)data, (const char *)data + size };
	g_autofree char *old = take_field(&rest);
	g_autofree char *new = take_field(&rest);
	g_autoptr(GString) content = span_append(g_string_new(NULL), rest);
	g_autoptr(GBytes) file = g_bytes_new_static(content->str, content->len);
	const Edit edit = { old, new, size % 2, MAX_GROWTH, .hint_bytes = 400 };
	g_auto(Document) document = { 0 };
	g_autoptr(GError) error = NULL;
	g_autoptr(GBytes) edited = NULL;
	EditReport report = { 0 };

	if (!document_open(&document, file))
		return 0;
	document_mask(&document, masker());
	g_assert_false(shows_secret(document.text));
	edited = edit_apply(&document, masker(), &edit, &report, &error);
	fuzz_check_outcome(edited, error);
	if (edited)
		check_result(&document, &edit, &report, edited);
	else if (!strstr(old, SECRET) && !strstr(new, SECRET))
		g_assert_false(shows_secret(span_of(error->message)));
	return 0;
}
