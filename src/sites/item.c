#include "sites/item.h"

#include "base/diff.h"
#include "base/text.h"
#include "files/span.h"
#include "sites/blocks.h"
#include "sites/markup.h"

#define QUOTED_BYTES 70

static char *flatten(const char *text)
{
	return text ? g_strstrip(g_strdelimit(g_strdup(text), "\r\n", ' ')) : NULL;
}

SiteItem *item_new(const char *title, const char *status, const char *alt, const char *file)
{
	SiteItem item = { flatten(title), flatten(status), flatten(alt), flatten(file),
			  g_string_new(NULL) };

	return g_memdup2(&item, sizeof item);
}

void item_free(SiteItem *item)
{
	g_free(item->title);
	g_free(item->status);
	g_free(item->alt);
	g_free(item->file);
	g_string_free(item->content, TRUE);
	g_free(item->link);
	g_free(item);
}

GBytes *item_print(const SiteItem *item)
{
	GString *text;

	if (!item)
		return NULL;
	text = g_string_new(NULL);
	g_string_printf(text, "title: %s\nstatus: %s\n", item->title, item->status);
	if (item->alt)
		g_string_append_printf(text, "alt: %s\n", item->alt);
	if (item->file)
		g_string_append_printf(text, "file: %s\n", item->file);
	span_append(g_string_append_c(text, '\n'), span_of_string(item->content));
	return g_string_free_to_bytes(g_string_append_c(text, '\n'));
}

/* Takes the first line off `text` if it begins with `key`, and returns the rest of that line. */
static char *take_field(Span *text, const char *key)
{
	Span rest = *text, line = span_take_line(&rest);

	if (span_length(line) < strlen(key) || memcmp(line.start, key, strlen(key)) != 0)
		return NULL;
	*text = rest;
	return g_strndup(line.start + strlen(key), span_length(line) - strlen(key));
}

SiteItem *item_parse(GBytes *bytes)
{
	gsize size = 0;
	const char *data = bytes ? g_bytes_get_data(bytes, &size) : NULL;
	Span text = data ? (Span){ data, data + size } : span_of("");
	g_autofree char *title = take_field(&text, "title:");
	g_autofree char *status = take_field(&text, "status:");
	g_autofree char *alt = take_field(&text, "alt:");
	g_autofree char *file = take_field(&text, "file:");
	SiteItem *item;

	if (!title || !status || span_length(span_trim(span_take_line(&text))) > 0)
		return NULL;
	item = item_new(title, status, alt, file);
	text.end -= span_length(text) > 0 && text.end[-1] == '\n';
	span_append(item->content, text);
	return item;
}

bool item_equal(const SiteItem *a, const SiteItem *b)
{
	g_autoptr(GBytes) left = item_print(a), right = item_print(b);

	return a && b ? g_bytes_equal(left, right) : a == b;
}

bool item_is_alike(const SiteItem *sent, const SiteItem *stored)
{
	if (!sent || !stored)
		return sent == stored;
	return g_str_equal(sent->status, stored->status) &&
	       markup_is_alike(sent->title, stored->title) &&
	       markup_is_alike(sent->alt ?: "", stored->alt ?: "") &&
	       (sent->file || markup_is_alike(sent->content->str, stored->content->str));
}

bool item_is_live(const SiteItem *item)
{
	return !strv_has(STRINGS("draft", "pending"), item->status);
}

/* ---- Merging ---- */

static const char *merge_field(const char *base, const char *ours, const char *theirs, bool *clash)
{
	if (g_strcmp0(base, theirs) == 0)
		return ours;
	*clash |= g_strcmp0(base, ours) != 0 && g_strcmp0(ours, theirs) != 0;
	return theirs;
}

static GBytes *lend_content(const SiteItem *item)
{
	return g_bytes_new_static(item->content->str, item->content->len);
}

SiteItem *item_merge(const SiteItem *base, const SiteItem *ours, const SiteItem *theirs)
{
	g_autoptr(GBytes) first = lend_content(base), left = lend_content(ours),
			  right = lend_content(theirs);
	g_autoptr(GBytes) content = diff_merge(first, left, right);
	bool clash = !content;
	g_autoptr(SiteItem) item =
		item_new(merge_field(base->title, ours->title, theirs->title, &clash),
			 merge_field(base->status, ours->status, theirs->status, &clash),
			 merge_field(base->alt, ours->alt, theirs->alt, &clash), NULL);

	if (clash)
		return NULL;
	g_string_append_len(item->content, g_bytes_get_data(content, NULL),
			    (gssize)g_bytes_get_size(content));
	if (!blocks_check(item->content->str, NULL) && blocks_check(ours->content->str, NULL))
		return NULL;
	return g_steal_pointer(&item);
}

/* ---- Comparing ---- */

static char *quote(const char *text, gsize start, gsize end)
{
	g_autofree char *part = g_strndup(text + start, end - start);
	g_autofree char *shown = text_excerpt(part, QUOTED_BYTES);

	return start < end ? g_strdup_printf("\"%s\"", shown) : g_strdup("nothing");
}

static bool is_gap(char byte)
{
	return g_ascii_isspace(byte) || byte == '>';
}

/* Quotes whole words and tags, from the first that differs to the last. */
static char *describe_field(const char *field, const char *sent, const char *stored)
{
	gsize start = 0, sent_end = strlen(sent), stored_end = strlen(stored);
	g_autofree char *was = NULL, *is = NULL;

	if (g_str_equal(sent, stored))
		return NULL;
	while (sent[start] == stored[start])
		start++;
	while (start > 0 && !is_gap(sent[start - 1]))
		start--;
	while (MIN(sent_end, stored_end) > start && sent[sent_end - 1] == stored[stored_end - 1])
		sent_end--, stored_end--;
	while (sent[sent_end] && !g_ascii_isspace(sent[sent_end]) && sent[sent_end] != '<')
		sent_end++, stored_end++;
	was = quote(sent, start, sent_end);
	is = quote(stored, start, stored_end);
	return g_strdup_printf("in the %s, WordPress stored %s in place of %s", field, is, was);
}

char *item_describe_difference(const SiteItem *sent, const SiteItem *stored)
{
	const char *const fields[][3] = {
		{ "content", sent->file ? stored->content->str : sent->content->str,
		  stored->content->str },
		{ "title", sent->title, stored->title },
		{ "status", sent->status, stored->status },
		{ "alt text", sent->alt ?: "", stored->alt ?: "" },
	};
	g_auto(GStrv) phrases = NULL;

	for (gsize i = 0; i < G_N_ELEMENTS(fields); i++) {
		g_autofree char *phrase = describe_field(fields[i][0], fields[i][1], fields[i][2]);

		if (phrase)
			strv_add(&phrases, phrase);
	}
	return phrases ? strv_join((Strings)phrases, "; ") : NULL;
}
