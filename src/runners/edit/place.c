#include "runners/edit/place.h"

#include "cage/view.h"
#include "code/merge/blocks.h"
#include "code/patch.h"
#include "code/preamble.h"
#include "code/signature.h"
#include "code/source/syntax.h"
#include "files/splice.h"
#include "runners/edit/reference.h"
#include "toolbox/gate.h"

#define MAX_REPEATED_LINES 40

typedef struct {
	const RunnerHost *host;
	GHashTable *before; /* the path of each file written, to its earlier GBytes or NULL */
} Placer;

static bool check_syntax(const RunnerHost *host, const CageFile *file, GBytes *bytes,
			 GError **error)
{
	const Call *call = &host->call;
	g_autofree char *complaint =
		syntax_find_break(call->config, (Strings)call->caller->env, file->path, file->bytes,
				  bytes, call->cancel);

	return !complaint || error_set(error, ERR_INVALID, "%s would not parse: %s",
				       cage_shorten(call->cage, file->path), complaint);
}

/*
 * `read` is the file as the model saw it, which may be minutes ago. Reading asks less of a file
 * than writing does.
 */
static bool write_file(Placer *placer, const CageFile *read, GBytes *bytes, GError **error)
{
	const RunnerHost *host = placer->host;
	g_auto(CageFile) now = { 0 };

	if (!cage_prepare_name(host->call.cage, read->path, &now, error) ||
	    !host->context.replace(host->context.data, read, bytes, error))
		return false;
	if (!g_hash_table_contains(placer->before, read->path))
		g_hash_table_insert(placer->before, g_strdup(read->path),
				    read->bytes ? g_bytes_ref(read->bytes) : NULL);
	return true;
}

static bool replace_checked(void *data, const CageFile *file, GBytes *bytes, GError **error)
{
	Placer *placer = data;

	return (!bytes || check_syntax(placer->host, file, bytes, error)) &&
	       write_file(placer, file, bytes, error);
}

/* A reply is placed whole or not at all. */
static void take_back(const Placer *placer)
{
	const RunnerHost *host = placer->host;
	const char *path;
	GBytes *before;

	table_foreach(path, before, placer->before) {
		g_auto(CageFile) file = { 0 };

		if (cage_prepare_name(host->call.cage, path, &file, NULL))
			host->context.replace(host->context.data, &file, before, NULL);
	}
}

static bool place_calls(Placer *placer, const EditView *view, const GPtrArray *calls,
			GError **error)
{
	const RunnerHost *host = placer->host;
	g_autoptr(Seen) seen = seen_new(NULL);
	g_autoptr(GHashTable) counts = weights_new();
	JobContext context = { host->id,   host->context.session, seen,	 counts, calls->len,
			       calls->len, replace_checked,	  placer };
	Call call = host->call;

	for (guint i = 0; i < view->whole->len; i++) {
		const CageFile *file = &((Source *)view->whole->pdata[i])->file;

		if (file->bytes)
			seen_change(seen, file->path, file->bytes, SEEN_ALL);
	}
	seen_deliver(seen);
	call.job_context = &context;
	call.tools = strv_has(call.tools, "move") && strv_has(call.tools, "delete")
			     ? STRINGS("write", "edit", "move", "delete")
			     : STRINGS("write", "edit");
	call.output_limit = 600;
	for (guint i = 0; i < calls->len; i++) {
		const ToolCall *made = calls->pdata[i];
		g_autoptr(json_object) args = json_parse(made->arguments, -1, NULL);
		g_autoptr(GString) out = g_string_new(NULL);

		host->progress->calls++;
		if (gate_call(&call, made->name, args, out) != GATE_DONE)
			return error_set(error, ERR_INVALID, "%s", out->str);
	}
	return true;
}

static void patch_file_clear(void *file)
{
	g_clear_pointer(&((PatchFile *)file)->result, g_bytes_unref);
}

static void add_imports(const RunnerHost *host, const EditView *view, const Source *source,
			PatchFile *file)
{
	PatchFile again = { file->path, file->result };
	const Patch patch = { &again, 1, .aim = &again, .masker = host->call.config->masker,
			      .max_bytes = host->call.config->limits.file_bytes };
	g_autofree char *lines = NULL, *block = NULL;
	g_auto(Document) document = { 0 };

	if (file->result && document_open(&document, file->result))
		lines = reference_list_missing(host->call.cage, source, document.text, view->shown);
	block = lines ? g_strconcat("```python\n", lines, "```\n", NULL) : NULL;
	if (block && patch_apply(&patch, block, false, NULL) && again.result) {
		g_bytes_unref(file->result);
		file->result = again.result;
	}
}

static bool write_results(Placer *placer, const GPtrArray *sources, const Patch *patch,
			  GError **error)
{
	for (guint i = 0; i < patch->count; i++) {
		GBytes *result = patch->files[i].result;

		if (result && !check_syntax(placer->host, &((Source *)sources->pdata[i])->file,
					    result, error))
			return false;
	}
	for (guint i = 0; i < patch->count; i++) {
		GBytes *result = patch->files[i].result;

		if (result &&
		    !write_file(placer, &((Source *)sources->pdata[i])->file, result, error))
			return false;
	}
	return true;
}

/* Whether two texts have the same lines, but for blanks around and between them. */
static bool has_same_lines(Span a, Span b)
{
	for (a = span_trim(a), b = span_trim(b); span_length(a) && span_length(b);
	     a = span_trim(a), b = span_trim(b)) {
		if (!span_equal(span_trim(span_take_line(&a)), span_trim(span_take_line(&b))))
			return false;
	}
	return !span_length(a) && !span_length(b);
}

static bool holds_line(Span text, Span line)
{
	while (text.start < text.end) {
		if (span_equal(span_trim(span_take_line(&text)), span_trim(line)))
			return true;
	}
	return false;
}

/* A reply often repeats the lines around those that were asked for. They must not be doubled. */
static Span include_repeated(Span whole, Span asked, Span code)
{
	Span wide = asked, before = { asked.start, asked.start }, after = { asked.end, asked.end };
	Span head = { code.start, code.start }, tail = { code.end, code.end };

	for (int count = 0; count < MAX_REPEATED_LINES && span_length(head) < span_length(code);
	     count++) {
		head.end = span_line_at(code, head.end).end;
		tail.start = tail.start > code.start ? span_line_at(code, tail.start - 1).start
						     : code.start;
		if (before.start > whole.start)
			before.start = span_line_at(whole, before.start - 1).start;
		if (after.end < whole.end)
			after.end = span_line_at(whole, after.end).end;
		/* A lone bracket at either end may as well be the asked lines' own. */
		if (has_same_lines(head, before) && (count > 0 || !holds_line(asked, head)))
			wide.start = before.start;
		if (has_same_lines(tail, after) && (count > 0 || !holds_line(asked, tail)))
			wide.end = after.end;
	}
	return wide;
}

static void point_at_lines(Patch *patch, const Aim *aim, const char *reply)
{
	g_autoptr(GArray) blocks = blocks_find(span_of(reply), aim->source->name);
	Span whole = aim->source->document.text;
	Span lines = aim->head_of ? aim->head_of->text : aim->text;

	if (aim->is_excerpt && blocks->len > 0)
		lines = include_repeated(whole, lines,
					 span_of_string(g_array_index(blocks, Block, 0).text));
	patch->first_line = (int)span_line_number(whole, lines.start);
	patch->last_line = patch->first_line + (int)span_count_lines(lines) - 1;
}

static bool place_text(Placer *placer, const Aim *aim, const EditView *view, const char *text,
		       bool cut_off, GError **error)
{
	const RunnerHost *host = placer->host;
	g_auto(GStrv) others = NULL;
	g_autoptr(GArray) files =
		g_array_sized_new(FALSE, FALSE, sizeof(PatchFile), view->shown->len);
	g_autoptr(GPtrArray) sources = g_ptr_array_new();
	Patch patch = { .masker = host->call.config->masker,
			.max_bytes = host->call.config->limits.file_bytes };
	guint aimed = 0;

	g_array_set_clear_func(files, patch_file_clear);
	for (guint i = 0; i < view->shown->len; i++) {
		Source *source = view->shown->pdata[i];
		PatchFile file = { source->name, source->file.bytes,
				   g_ptr_array_find(view->whole, source, NULL) };

		if (!source->editable) {
			strv_add(&others, source->name);
			continue;
		}
		aimed = source == aim->source ? files->len : aimed;
		g_array_append_val(files, file);
		g_ptr_array_add(sources, source);
	}
	patch.files = (PatchFile *)files->data;
	patch.count = files->len;
	patch.others = (Strings)others;
	patch.aim = &patch.files[aimed];
	patch.drops_repeats = aim_is_new_test(aim);
	if (aim->form == FORM_PART)
		point_at_lines(&patch, aim, text);
	if (!patch_apply(&patch, text, cut_off, error))
		return false;
	for (guint i = 0; i < patch.count; i++)
		add_imports(host, view, sources->pdata[i], &patch.files[i]);
	if (!write_results(placer, sources, &patch, error))
		return false;
	if (patch.aim->lost_repeats)
		host->warn(host->data,
			   "the model began to repeat its tests, and was stopped there");
	return true;
}

/* The reply as it would read with the old body written out; NULL if it does more than add. */
static char *complete_head(const Aim *aim, const char *text, bool cut_off)
{
	g_autoptr(GArray) blocks = blocks_find(span_of(text), aim->source->name);
	const Block *block = blocks->len ? &g_array_index(blocks, Block, 0) : NULL;
	g_autofree char *code = NULL, *whole = NULL;

	if (!block || block->kind != BLOCK_FENCED || cut_off)
		return NULL;
	code = signature_mend(aim->source->language, span_of_string(block->text), aim->head_of,
			      aim->source->document.text, aim->finding);
	whole = preamble_put_on(aim->source->language, span_of(code), aim->head_of);
	return whole ? g_strdup_printf("````````\n%s%s````````\n", whole,
				       g_str_has_suffix(whole, "\n") ? "" : "\n")
		     : NULL;
}

static bool place_code(Placer *placer, const Aim *aim, const EditView *view, const char *text,
		       bool cut_off, GError **error)
{
	g_autofree char *whole = aim->head_of ? complete_head(aim, text, cut_off) : NULL;

	if (!whole && aim->head_of && aim->has_sequel)
		return error_set(error, ERR_INVALID,
				 "the reply does more than add to the head of `%s`, whose end you "
				 "have not seen",
				 aim->head_of->name);
	return place_text(placer, aim, view, whole ? whole : text, cut_off, error);
}

bool place_reply(const RunnerHost *host, const Aim *aim, const EditView *view, const Message *reply,
		 bool cut_off, GStrv *written, GError **error)
{
	g_autoptr(GHashTable) before = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
							     (GDestroyNotify)g_bytes_unref);
	Placer placer = { host, before };
	const char *path;
	GBytes *earlier;

	if (reply->calls->len > 0
		    ? !place_calls(&placer, view, reply->calls, error)
		    : !place_code(&placer, aim, view, reply->content ?: "", cut_off, error)) {
		take_back(&placer);
		return false;
	}
	table_foreach(path, earlier, before)
		strv_add(written, path);
	return true;
}

bool place_variant(const RunnerHost *host, const char *path, const Variant *variant)
{
	const Masker *masker = host->call.config->masker;
	g_auto(CageFile) file = { 0 };
	g_auto(Document) document = { 0 };
	g_autoptr(Splicer) splicer = NULL;
	g_autoptr(GBytes) bytes = NULL;
	Span rest, line;

	if (!cage_prepare(host->call.cage, path, &file, NULL) || !file.bytes ||
	    !document_open(&document, file.bytes))
		return false;
	document_mask(&document, masker);
	rest = span_skip_lines(document.text, variant->line - 1);
	line = span_take_line(&rest);
	line.end -= span_length(line) > 0 && line.end[-1] == '\n';
	splicer = splice_new(&document, masker);
	splice_replace(splicer, line, span_of(variant->text));
	bytes = splice_finish(splicer, NULL);
	return bytes && check_syntax(host, &file, bytes, NULL) &&
	       host->context.replace(host->context.data, &file, bytes, NULL);
}
