/* cat: a file's text, without line numbers, since models copy those into their edits. */
#include "tools/files/files.h"

typedef struct {
	gsize first, most; /* lines */
	gsize column;	   /* bytes of the first line to skip */
	gsize total;	   /* lines of the file */
} Page;

static bool read_or_explain(const Call *call, const char *path, CageFile *file, GError **error)
{
	g_autoptr(GError) problem = NULL;
	g_autofree char *real = NULL;
	struct stat status;

	if (cage_read(call->cage, path, file, &problem))
		return true;
	if (error_is(problem, ERR_INVALID))
		real = cage_resolve(call->cage, path, &status, NULL);
	if (real && S_ISDIR(status.st_mode)) {
		g_autoptr(json_object) args = json_object_new_object();
		g_autoptr(GString) listing = g_string_new(NULL);
		Call brief = *call;

		brief.output_limit = MIN(call->output_limit, 1000);
		json_set_string(args, "path", real);
		if (files_ls(&brief, args, listing, NULL))
			return error_set(error, ERR_INVALID, "%s:\n%s", problem->message,
					 listing->str);
	}
	g_propagate_error(error, g_steal_pointer(&problem));
	return false;
}

static void append_footer(GString *out, const Page *page, Span shown, bool cut)
{
	gsize last = page->first + MAX(span_count_lines(shown), 1) - 1;

	if (page->first == 1 && !page->column && last == page->total && !cut)
		return;
	if (out->len && out->str[out->len - 1] != '\n')
		g_string_append_c(out, '\n');
	if (cut)
		g_string_append_printf(out, "[line %zu of %zu is cut; next: offset=%zu column=%zu]",
				       last, page->total, last,
				       page->column + span_length(shown) + 1);
	else if (last < page->total)
		g_string_append_printf(out, "[lines %zu-%zu of %zu; next: offset=%zu]", page->first,
				       last, page->total, last + 1);
	else
		g_string_append_printf(out, "[lines %zu-%zu of %zu]", page->first, last,
				       page->total);
}

/* Whole lines are masked before any is cut: a part of a secret would not be recognised. */
static void show_page(const Call *call, const CageFile *file, const Document *document, Page *page,
		      GString *out)
{
	Span text = document->text, source = span_skip_lines(text, page->first - 1), rest, shown;
	gsize reach = MIN(span_length(source), page->column + call->output_limit);
	g_autoptr(GString) lines = NULL;
	bool masked, cut;

	source.end = span_line_at(source, source.start + reach).end;
	lines = span_append(g_string_new(NULL), source);
	masked = mask_apply(call->config->masker, lines);
	rest = span_of_string(lines);
	page->column =
		text_fit(rest.start, span_length(span_line_at(rest, rest.start)) - 1, page->column);
	rest.start += page->column;
	shown = pager_fit_lines(rest, page->most, call->output_limit);
	cut = shown.start == shown.end;
	if (cut)
		shown.end += text_fit(rest.start, span_length(rest), call->output_limit);
	append_footer(span_append(out, shown), page, shown, cut);
	if (call->job_context) {
		gsize from = source.start - text.start + page->column;

		seen_add(call->job_context->seen, file->path, file->bytes, from,
			 masked ? from : from + span_length(shown), span_length(text));
	}
}

bool files_cat(const Call *call, json_object *args, GString *out, GError **error)
{
	g_auto(CageFile) file = { 0 };
	g_auto(Document) document = { 0 };
	gint64 offset = json_get_int(args, "offset", 1), limit = json_get_int(args, "limit", 0);
	Page page = { .most = limit ? (gsize)limit : G_MAXSIZE,
		      .column = MAX(json_get_int(args, "column", 1), 1) - 1 };
	gsize length;

	if (!read_or_explain(call, files_path(args), &file, error) ||
	    !files_open_text(call, &file, &document, error))
		return false;
	length = span_length(document.text);
	/* The gate masks a small file well enough, with room for masks longer than their values. */
	if (length == 0 || (json_object_object_length(args) == 1 &&
			    length <= call->output_limit / 2 && !call->job_context)) {
		span_append(out, length ? document.text : span_of("[empty file]"));
		if (call->job_context)
			seen_add(call->job_context->seen, file.path, file.bytes, 0, 0, 0);
		return true;
	}
	if (!document_masks_by_line(document.text))
		document_mask(&document, call->config->masker);
	page.total = span_count_lines(document.text);
	page.first = MAX(offset < 0 ? (gint64)page.total + offset + 1 : offset, 1);
	if (page.first > page.total)
		return error_set(error, ERR_INVALID, "'%s' ends at line %zu; there is no more",
				 cage_shorten(call->cage, file.path), page.total);
	show_page(call, &file, &document, &page, out);
	return true;
}
