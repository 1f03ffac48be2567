#include "runners/edit/place.h"

#include "code/patch.h"
#include "code/syntax.h"
#include "files/splice.h"
#include "toolbox/gate.h"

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

/* Reading a file asks less of it than writing does. */
static bool write_file(const RunnerHost *host, const char *path, GBytes *bytes, GError **error)
{
	g_auto(CageFile) file = { 0 };

	return cage_prepare(host->call.cage, path, &file, error) &&
	       host->context.replace(host->context.data, &file, bytes, error);
}

static bool replace_checked(void *data, const CageFile *file, GBytes *bytes, GError **error)
{
	const RunnerHost *host = data;

	return check_syntax(host, file, bytes, error) &&
	       host->context.replace(host->context.data, file, bytes, error);
}

static bool place_calls(RunnerHost *host, const View *view, const GPtrArray *calls, GError **error)
{
	g_autoptr(Seen) seen = seen_new(NULL);
	g_autoptr(GHashTable) counts = weights_new();
	JobContext context = { host->id,   host->context.session, seen, counts, calls->len,
			       calls->len, replace_checked,	  host };
	Call call = host->call;

	for (guint i = 0; i < view->whole->len; i++) {
		const CageFile *file = &((Source *)view->whole->pdata[i])->file;

		if (file->bytes)
			seen_change(seen, file->path, file->bytes, SEEN_ALL);
	}
	seen_deliver(seen);
	call.job_context = &context;
	call.tools = STRINGS("write", "edit");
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

static bool write_results(const RunnerHost *host, const GPtrArray *sources, const Patch *patch,
			  GError **error)
{
	for (guint i = 0; i < patch->count; i++) {
		GBytes *result = patch->files[i].result;

		if (result &&
		    !check_syntax(host, &((Source *)sources->pdata[i])->file, result, error))
			return false;
	}
	for (guint i = 0; i < patch->count; i++) {
		GBytes *result = patch->files[i].result;

		if (result &&
		    !write_file(host, ((Source *)sources->pdata[i])->file.path, result, error))
			return false;
	}
	return true;
}

static void point_at_lines(Patch *patch, const Aim *aim)
{
	patch->first_line = (int)span_line_number(aim->source->document.text, aim->text.start);
	patch->last_line = patch->first_line + (int)span_count_lines(aim->text) - 1;
}

bool place_reply(RunnerHost *host, const Aim *aim, const View *view, const Message *reply,
		 bool cut_off, GError **error)
{
	g_autoptr(GArray) files =
		g_array_sized_new(FALSE, FALSE, sizeof(PatchFile), view->shown->len);
	g_autoptr(GPtrArray) sources = g_ptr_array_new();
	Patch patch = { .masker = host->call.config->masker,
			.max_bytes = host->call.config->limits.file_bytes };
	guint aimed = 0;

	if (reply->calls->len > 0)
		return place_calls(host, view, reply->calls, error);
	g_array_set_clear_func(files, patch_file_clear);
	for (guint i = 0; i < view->shown->len; i++) {
		Source *source = view->shown->pdata[i];
		PatchFile file = { source->name, source->file.bytes,
				   g_ptr_array_find(view->whole, source, NULL) };

		if (!source->editable)
			continue;
		aimed = source == aim->source ? files->len : aimed;
		g_array_append_val(files, file);
		g_ptr_array_add(sources, source);
	}
	patch.files = (PatchFile *)files->data;
	patch.count = files->len;
	patch.aim = &patch.files[aimed];
	if (aim->form == FORM_PART)
		point_at_lines(&patch, aim);
	return patch_apply(&patch, reply->content ? reply->content : "", cut_off, error) &&
	       write_results(host, sources, &patch, error);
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
	return bytes && replace_checked((void *)host, &file, bytes, NULL);
}
