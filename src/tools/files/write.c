/* write and edit. */
#include "cage/glob.h"
#include "cage/view.h"
#include "files/edit.h"
#include "files/format.h"
#include "files/splice.h"
#include "tools/files/files.h"

#define HINT_BYTES 1200

/* Masters send calls in parallel. A slave is not held here, as its write may wait for a person. */
static GMutex direct_changes;

static GMutexLocker *take_turn(const Call *call)
{
	return call->job_context ? NULL : g_mutex_locker_new(&direct_changes);
}

static SeenState knowledge_of(const Call *call, const CageFile *file)
{
	return call->job_context ? seen_state(call->job_context->seen, file->path, file->bytes)
				 : SEEN_NOTHING;
}

static bool is_same(const CageFile *file, GBytes *bytes)
{
	return file->bytes && g_bytes_equal(file->bytes, bytes);
}

static void write_clear(void *write)
{
	cage_file_clear(&((FileWrite *)write)->file);
	g_bytes_unref(((FileWrite *)write)->bytes);
}

GArray *files_new_writes(void)
{
	GArray *writes = g_array_new(FALSE, TRUE, sizeof(FileWrite));

	g_array_set_clear_func(writes, write_clear);
	return writes;
}

static void take_back(const Call *call, const FileWrite *write)
{
	g_auto(CageFile) now = { 0 };

	if (!cage_prepare_name(call->cage, write->file.path, &now, NULL))
		return;
	now.mode = write->file.mode;
	call->job_context->replace(call->job_context->data, &now, write->file.bytes, NULL);
}

bool files_commit_all(const Call *call, const char *deed, const GArray *writes, GString *out,
		      GError **error)
{
	const FileWrite *all = (const FileWrite *)writes->data;
	JobContext *job_context = call->job_context;

	if (!job_context)
		return act_write(call, deed, all, writes->len, out, error);
	for (guint i = 0; i < writes->len; i++) {
		if (job_context->replace(job_context->data, &all[i].file, all[i].bytes, error))
			continue;
		while (i-- > 0)
			take_back(call, &all[i]);
		return false;
	}
	for (guint i = 0; i < writes->len; i++)
		seen_forget(job_context->seen, all[i].file.path);
	return g_string_append(out, deed);
}

static bool propose(const Call *call, const CageFile *file, GBytes *bytes, GString *out,
		    GError **error)
{
	g_autofree char *task = g_strconcat("write ", cage_shorten(call->cage, file->path), NULL);

	return act_write(call, task, &(FileWrite){ *file, bytes }, 1, out, error);
}

/* `known` is how well a slave knows the new content. A write that must wait gets `out` a receipt.
 */
static bool commit(const Call *call, const CageFile *file, GBytes *bytes, SeenState known,
		   GString *out, GError **error)
{
	JobContext *job_context = call->job_context;

	if (g_bytes_get_size(bytes) > (gsize)call->config->limits.file_bytes)
		return error_set(error, ERR_LIMIT,
				 "the file would grow past 'limits.file_bytes'; write less");
	if (!job_context && call->caller->approve)
		return is_same(file, bytes) || propose(call, file, bytes, out, error);
	if (!job_context)
		return is_same(file, bytes) || cage_replace(call->cage, file, bytes, error);
	if (!is_same(file, bytes) && !job_context->replace(job_context->data, file, bytes, error))
		return false;
	seen_change(job_context->seen, file->path, bytes, known);
	return true;
}

static bool check_right_to_replace(const Call *call, json_object *args, const CageFile *file,
				   GError **error)
{
	static const char *const refusals[] = {
		[SEEN_NOTHING] = "exists; change it with edit, or cat it before replacing it",
		[SEEN_STALE] = "was changed since you read it; cat it again",
		[SEEN_PART] = "was only read in part; change it with edit, or cat all of it first",
	};
	const char *name = cage_shorten(call->cage, file->path);
	SeenState state = knowledge_of(call, file);

	if (!call->job_context)
		return !file->bytes || json_get_bool(args, "overwrite") ||
		       error_set(error, ERR_CONFLICT,
				 "'%s' exists; change it with edit, or set overwrite=true", name);
	if (state == SEEN_STALE && !file->bytes) {
		seen_forget(call->job_context->seen, file->path);
		return error_set(
			error, ERR_CONFLICT,
			"'%s' was deleted since you read it; write it again only if the task "
			"needs it",
			name);
	}
	if (state == SEEN_NOTHING && (!file->bytes || g_bytes_get_size(file->bytes) == 0))
		return true;
	return state == SEEN_ALL ||
	       error_set(error, ERR_CONFLICT, "'%s' %s", name, refusals[state]);
}

/* `content` in the encoding, and with the line ends, of the file that it replaces. */
static GBytes *encode_like(const Call *call, const CageFile *file, const char *content,
			   GError **error)
{
	g_auto(Document) document = { 0 };
	g_autoptr(Splicer) splicer = NULL;
	g_autoptr(GString) text = NULL;

	if (!file->bytes || !g_bytes_get_size(file->bytes) ||
	    !document_open(&document, file->bytes))
		return splice_check_masks(span_of(content), span_of(""), error)
			       ? g_bytes_new_take(g_strdup(content), strlen(content))
			       : NULL;
	document_mask(&document, call->config->masker);
	if (document.masked) {
		error_set(
			error, ERR_DENIED,
			"'%s' holds masked secrets, so it cannot be replaced; change it with edit",
			cage_shorten(call->cage, file->path));
		return NULL;
	}
	text = document_adapt(&document, content);
	splicer = splice_new(&document, call->config->masker);
	splice_replace(splicer, document.text, span_of_string(text));
	return splice_finish(splicer, error);
}

/* A line end in a name is a slip, and would forge lines in a receipt. */
bool files_check_name(const char *path, GError **error)
{
	for (const char *at = path; *at; at++) {
		if (g_ascii_iscntrl(*at))
			return error_set(error, ERR_INVALID,
					 "the path holds a line end or another control character; "
					 "give the file's name alone");
	}
	return true;
}

bool files_write(const Call *call, json_object *args, GString *out, GError **error)
{
	g_autoptr(GMutexLocker) turn = take_turn(call);
	const char *content = json_get_string(args, "content"), *name;
	gsize lines = span_count_lines(span_of(content));
	g_auto(CageFile) file = { 0 };
	g_autoptr(GBytes) bytes = NULL;

	if (!files_check_name(files_path(args), error) ||
	    !cage_prepare(call->cage, files_path(args), &file, error))
		return false;
	bytes = encode_like(call, &file, content, error);
	if (!bytes ||
	    (!is_same(&file, bytes) && !check_right_to_replace(call, args, &file, error)) ||
	    !commit(call, &file, bytes, SEEN_ALL, out, error))
		return false;
	if (out->len > 0)
		return true;
	name = cage_shorten(call->cage, file.path);
	if (is_same(&file, bytes))
		g_string_append_printf(out, "unchanged: %s already has this content", name);
	else
		g_string_append_printf(out, "%s %s (%zu line%s)",
				       file.bytes ? "replaced" : "created", name, lines,
				       text_plural(lines));
	return true;
}

static bool prepare_edit(const Call *call, json_object *args, CageFile *file, Document *document,
			 GError **error)
{
	if (!cage_prepare(call->cage, files_path(args), file, error))
		return false;
	if (!file->bytes && !*json_get_string(args, "old"))
		return error_set(error, ERR_NOT_FOUND, "'%s' does not exist; make it with write",
				 cage_shorten(call->cage, file->path));
	/* Reading it gives the error that names the near paths. */
	if (!file->bytes) {
		cage_file_clear(file);
		if (!cage_read(call->cage, files_path(args), file, error))
			return false;
	}
	if (!files_open_text(call, file, document, error))
		return false;
	document_mask(document, call->config->masker);
	return true;
}

static void report_edit(const char *name, const EditReport *report, GString *out)
{
	if (report->count == 1)
		g_string_append_printf(out, "edited %s at line %zu", name, report->first_line);
	else
		g_string_append_printf(out, "edited %s in %zu places", name, report->count);
	if (report->reindented)
		g_string_append(out, ", keeping the file's indentation");
}

static GBytes *apply_edit(const Call *call, const CageFile *file, const Document *document,
			  const Edit *edit, EditReport *report, GError **error)
{
	g_autoptr(GBytes) bytes = edit_apply(document, call->config->masker, edit, report, error);
	g_autofree char *complaint =
		bytes ? format_find_break(file->path, file->bytes, bytes) : NULL;

	if (!complaint)
		return g_steal_pointer(&bytes);
	error_set(error, ERR_INVALID, "the file would no longer parse (%s); correct 'new'",
		  complaint);
	return NULL;
}

/* Only the exact text counts here: a file without it is simply not meant. */
static bool edit_if_found(const Call *call, const Edit *edit, const char *path, GArray *writes,
			  gsize *places, GError **error)
{
	g_auto(CageFile) file = { 0 };
	g_auto(Document) document = { 0 };
	g_autoptr(GString) old = NULL;
	g_autoptr(GError) problem = NULL;
	FileWrite write = { 0 };
	EditReport report = { 0 };

	if (!cage_read(call->cage, path, &file, NULL) || !document_open(&document, file.bytes))
		return true;
	document_mask(&document, call->config->masker);
	old = document_adapt(&document, edit->old);
	if (!span_find(document.text, span_of_string(old)))
		return true;
	write.bytes = apply_edit(call, &file, &document, edit, &report, &problem);
	if (!write.bytes)
		return error_is(problem, ERR_CONFLICT) ||
		       error_set(error, problem->code, "nothing was changed: in '%s', %s",
				 cage_shorten(call->cage, path), problem->message);
	if (!cage_prepare(call->cage, path, &write.file, error) ||
	    !is_same(&write.file, file.bytes)) {
		write_clear(&write);
		return !*error &&
		       error_set(error, ERR_CONFLICT, "'%s' has just changed; call again",
				 cage_shorten(call->cage, path));
	}
	*places += report.count;
	return g_array_append_val(writes, write);
}

static bool edit_glob(const Call *call, const char *glob, const Edit *edit, GString *out,
		      GError **error)
{
	g_autoptr(GArray) writes = files_new_writes();
	g_auto(GStrv) paths = NULL;
	g_autofree char *deed = NULL;
	g_autoptr(Cage) cage = cage_for_many(call->cage);
	Call each = *call;
	gsize places = 0;

	each.cage = cage;
	if (!edit->all)
		return error_set(error, ERR_INVALID,
				 "'%s' is a glob; set all=true, or name one file", glob);
	paths = glob_list(call->cage, STRINGS(glob), G_MAXUINT, call->cancel, error);
	strv_foreach(path, paths) {
		if (!edit_if_found(&each, edit, *path, writes, &places, error))
			return false;
		if (writes->len > FILES_MAX_WRITES)
			return error_set(error, ERR_LIMIT,
					 "over %d files have 'old'; narrow the glob",
					 FILES_MAX_WRITES);
	}
	if (paths && !*paths)
		return error_set(error, ERR_NOT_FOUND,
				 "no file matches '%s', or Git ignores all that do; check the glob",
				 glob);
	if (paths && writes->len == 0)
		return error_set(
			error, ERR_NOT_FOUND,
			"'old' is to be replaced in none of the %u files of '%s'; grep for it",
			g_strv_length(paths), glob);
	deed = g_strdup_printf("edited %u file%s in %zu place%s", writes->len,
			       text_plural(writes->len), places, text_plural((gint64)places));
	return paths && files_commit_all(call, deed, writes, out, error);
}

static bool is_glob(const Cage *cage, const char *path)
{
	g_autofree char *real =
		glob_has_wildcard(path) ? cage_resolve(cage, path, NULL, NULL) : NULL;

	return glob_has_wildcard(path) && !real;
}

bool files_edit(const Call *call, json_object *args, GString *out, GError **error)
{
	g_autoptr(GMutexLocker) turn = take_turn(call);
	Edit edit = { json_get_string(args, "old"), json_get_string(args, "new"),
		      json_get_bool(args, "all"), call->config->limits.file_bytes,
		      MIN(call->output_limit, HINT_BYTES) };
	g_auto(CageFile) file = { 0 };
	g_auto(Document) document = { 0 };
	g_autoptr(GBytes) bytes = NULL;
	EditReport report = { 0 };
	const char *name;
	SeenState state;

	if (is_glob(call->cage, files_path(args)))
		return edit_glob(call, files_path(args), &edit, out, error);
	if (!prepare_edit(call, args, &file, &document, error))
		return false;
	name = cage_shorten(call->cage, file.path);
	state = knowledge_of(call, &file);
	bytes = apply_edit(call, &file, &document, &edit, &report, error);
	if (!bytes)
		return false;
	/* One exact match replaces only text that the model knows; more may be someone's change. */
	if (state == SEEN_STALE && (report.count > 1 || report.reindented))
		return error_set(error, ERR_CONFLICT,
				 "'%s' was changed since you read it; cat it again", name);
	if (!commit(call, &file, bytes, state, out, error))
		return false;
	if (out->len > 0)
		return true;
	if (is_same(&file, bytes))
		g_string_append_printf(out, "unchanged: 'old' and 'new' are the same in %s", name);
	else
		report_edit(name, &report, out);
	return true;
}
