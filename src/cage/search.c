#include "cage/search.h"

#include "base/error.h"
#include "cage/document.h"
#include "cage/glob.h"

#define BATCH_FILES 64
#define MAX_THREADS 8
#define MAX_SECONDS 30
#define LINE_BYTES 200
#define LEAD_BYTES 60 /* of a long line, shown before the match */

/* Files that follow each other, searched by one thread. */
typedef struct {
	guint index;
	GPtrArray *paths;
	pcre2_match_data *scratch;
	GString *lines;
	guint count, unread;
	GError *skipped, *failure;
} Batch;

typedef struct {
	const Cage *cage;
	const Search *search;
	Ignore *glob;
	gint64 deadline;
	GPtrArray *batches;
	GThreadPool *pool; /* NULL until one batch is full */

	GMutex lock;
	guint found, furthest; /* by the batches that are done */
	int last_needed;       /* atomic: no batch past this index can change the result */
} Hunt;

static void batch_free(void *data)
{
	Batch *batch = data;

	g_ptr_array_unref(batch->paths);
	pcre2_match_data_free(batch->scratch);
	g_string_free(batch->lines, TRUE);
	g_clear_error(&batch->skipped);
	g_clear_error(&batch->failure);
	g_free(batch);
}

static Batch *add_batch(Hunt *hunt)
{
	Batch *batch = g_new0(Batch, 1);

	batch->index = hunt->batches->len;
	batch->paths = g_ptr_array_new_full(BATCH_FILES, g_free);
	batch->scratch = pcre2_match_data_create(1, NULL);
	batch->lines = g_string_new(NULL);
	g_ptr_array_add(hunt->batches, batch);
	return batch;
}

static bool check_time(const Hunt *hunt, GError **error)
{
	if (g_cancellable_is_cancelled(hunt->search->cancel))
		return error_set(error, ERR_CANCELLED, "cancelled");
	return g_get_monotonic_time() < hunt->deadline ||
	       error_set(error, ERR_LIMIT,
			 "the search took over %d s; give a narrower path or glob, or a simpler "
			 "pattern",
			 MAX_SECONDS);
}

static bool goes_on(Hunt *hunt, Batch *batch)
{
	return batch->count < hunt->search->wanted && !batch->failure &&
	       (int)batch->index <= g_atomic_int_get(&hunt->last_needed) &&
	       check_time(hunt, &batch->failure);
}

static void add_line(Batch *batch, const char *name, gsize number, Span line, const char *match)
{
	g_autofree char *label = text_excerpt(name, PATH_MAX);
	Span shown = line;

	if (span_length(line) > LINE_BYTES && match - line.start > LEAD_BYTES)
		shown.start +=
			text_fit(line.start, span_length(line), match - line.start - LEAD_BYTES);
	shown.end = shown.start + text_fit(shown.start, span_length(shown), LINE_BYTES);
	g_string_append_printf(batch->lines, "%s:%zu:%s%.*s%s\n", label, number,
			       shown.start > line.start ? "…" : "", (int)span_length(shown),
			       shown.start, shown.end < line.end ? "…" : "");
	batch->count++;
}

/* `masker` is NULL when the text is masked already. */
static void search_text(Hunt *hunt, Batch *batch, const char *name, Span text, const Masker *masker)
{
	const Needle *needle = hunt->search->needle;
	g_autoptr(GString) copy = masker ? g_string_new(NULL) : NULL;
	const char *counted = text.start, *at;
	gsize number = 1;

	for (guint tries = 1; (at = needle_find_clue(needle, text, batch->scratch)); tries++) {
		Span line = at == text.start ? span_take_line(&text) : span_line_at(text, at);
		const char *start = line.start;

		text.start = line.end;
		line.end -= line.end[-1] == '\n';
		if (masker) {
			mask_apply(masker, span_append(g_string_truncate(copy, 0), line));
			line = span_of_string(copy);
		}
		if (!needle_match(needle, line, batch->scratch, &at)) {
			error_set(&batch->failure, ERR_LIMIT,
				  "the pattern backtracks too much in '%s'; simplify it", name);
		} else if (at) {
			number += span_count_ends((Span){ counted, start });
			counted = start;
			add_line(batch, name, number, line, at);
		} else if (tries % 64 != 0) {
			continue;
		}
		if (!goes_on(hunt, batch))
			break;
	}
}

/* Most files are ruled out by their bytes: ASCII is the same in every encoding but UTF-16. */
static bool may_match(const Needle *needle, GBytes *content, pcre2_match_data *scratch)
{
	gsize length;
	const char *bytes = g_bytes_get_data(content, &length);
	Encoding encoding;

	encoding_read_mark(bytes, length, &encoding);
	return encoding != ENCODING_UTF8 ||
	       (length > 0 && !memchr(bytes, '\0', MIN(length, 1024)) &&
		needle_find_clue(needle, (Span){ bytes, bytes + length }, scratch));
}

static void search_file(Hunt *hunt, Batch *batch, const char *path)
{
	const Search *search = hunt->search;
	g_auto(CageFile) file = { 0 };
	g_auto(Document) document = { 0 };
	bool by_line;

	if (!cage_read(hunt->cage, path, &file, batch->skipped ? NULL : &batch->skipped)) {
		batch->unread++;
		return;
	}
	if (!may_match(search->needle, file.bytes, batch->scratch) ||
	    !document_open(&document, file.bytes))
		return;
	by_line = needle_has_clues(search->needle) && document_masks_by_line(&document);
	if (!by_line)
		document_mask(&document, search->masker);
	search_text(hunt, batch, cage_shorten(hunt->cage, path), document.text,
		    by_line ? search->masker : NULL);
}

static void search_batch(void *own, void *shared)
{
	Batch *batch = own;
	Hunt *hunt = shared;

	for (guint i = 0; i < batch->paths->len && goes_on(hunt, batch); i++)
		search_file(hunt, batch, batch->paths->pdata[i]);
	g_mutex_lock(&hunt->lock);
	hunt->found += batch->count;
	hunt->furthest = MAX(hunt->furthest, batch->index);
	if ((hunt->found >= hunt->search->wanted || batch->failure) &&
	    g_atomic_int_get(&hunt->last_needed) == INT_MAX)
		g_atomic_int_set(&hunt->last_needed, hunt->furthest);
	g_mutex_unlock(&hunt->lock);
}

static Batch *last_batch(const Hunt *hunt)
{
	return hunt->batches->pdata[hunt->batches->len - 1];
}

static bool visit(void *data, const char *path, const struct stat *status)
{
	Hunt *hunt = data;
	Batch *batch = last_batch(hunt);

	if (!hunt->glob || ignore_matches(hunt->glob, 0, path, false))
		g_ptr_array_add(batch->paths, g_strdup(path));
	if (batch->paths->len == BATCH_FILES) {
		if (!hunt->pool)
			hunt->pool = g_thread_pool_new(search_batch, hunt,
						       MIN(g_get_num_processors(), MAX_THREADS),
						       FALSE, NULL);
		g_thread_pool_push(hunt->pool, batch, NULL);
		batch = add_batch(hunt);
	}
	return goes_on(hunt, batch);
}

static bool gather(const Hunt *hunt, Findings *findings, GError **error)
{
	findings->lines = g_string_new(NULL);
	for (guint i = 0, count = 0; i < hunt->batches->len && count < hunt->search->wanted; i++) {
		Batch *batch = hunt->batches->pdata[i];

		if (batch->failure) {
			g_propagate_error(error, g_steal_pointer(&batch->failure));
			return false;
		}
		span_append(findings->lines, span_of_string(batch->lines));
		count += batch->count;
		findings->files += batch->paths->len;
		findings->unread += batch->unread;
		if (batch->skipped && !findings->why)
			findings->why = g_strdup(batch->skipped->message);
	}
	return true;
}

/* People write a glob's folders from where the search starts, or from where they stand. */
static Ignore *compile_glob(const Cage *cage, const char *glob, const char *top)
{
	const char *start = cage_start(cage, NULL);
	Ignore *patterns = ignore_new();

	glob_push(patterns, glob, top);
	if (start && path_is_within(top, start) && strchr(glob, '/'))
		glob_push(patterns, glob, start);
	return patterns;
}

bool search_run(const Cage *cage, const Search *search, Findings *findings, GError **error)
{
	struct stat status;
	g_autofree char *top = cage_resolve(cage, search->path, &status, error);
	g_autoptr(GPtrArray) batches = g_ptr_array_new_with_free_func(batch_free);
	g_autoptr(Ignore) glob = top && search->glob && S_ISDIR(status.st_mode)
					 ? compile_glob(cage, search->glob, top)
					 : NULL;
	Hunt hunt = { cage, search, glob, .batches = batches, .last_needed = INT_MAX };
	bool walked;

	if (!top)
		return false;
	hunt.deadline = g_get_monotonic_time() + MAX_SECONDS * G_TIME_SPAN_SECOND;
	g_mutex_init(&hunt.lock);
	add_batch(&hunt);
	walked = cage_walk_names(cage, top, search->cancel, visit, &hunt, error);
	search_batch(last_batch(&hunt), &hunt);
	if (hunt.pool)
		g_thread_pool_free(hunt.pool, FALSE, TRUE);
	g_mutex_clear(&hunt.lock);
	return walked && gather(&hunt, findings, error);
}

void findings_clear(Findings *findings)
{
	if (findings->lines)
		g_string_free(findings->lines, TRUE);
	g_free(findings->why);
	*findings = (Findings){ 0 };
}
