#include "files/search.h"

#include "base/error.h"
#include "cage/glob.h"
#include "files/scan.h"

#define BATCH_FILES 64

/* Files that follow each other, searched by one thread. */
typedef struct {
	guint index;
	GPtrArray *paths;
	Scan scan;
	guint unread;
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
	g_string_free(batch->scan.lines, TRUE);
	g_clear_error(&batch->skipped);
	g_clear_error(&batch->failure);
	g_free(batch);
}

static Batch *add_batch(Hunt *hunt)
{
	Batch *batch = g_new0(Batch, 1);

	batch->index = hunt->batches->len;
	batch->paths = g_ptr_array_new_full(BATCH_FILES, g_free);
	batch->scan = (Scan){ hunt->cage, hunt->search, hunt->deadline, g_string_new(NULL) };
	g_ptr_array_add(hunt->batches, batch);
	return batch;
}

static bool is_needed(Hunt *hunt, const Batch *batch)
{
	return batch->scan.count < hunt->search->wanted && !batch->failure &&
	       (int)batch->index <= g_atomic_int_get(&hunt->last_needed);
}

static void search_file(Batch *batch, const char *path)
{
	g_autoptr(GError) error = NULL;

	if (scan_file(&batch->scan, path, &error))
		return;
	if (error_is(error, ERR_FAILED) || error_is(error, ERR_CANCELLED))
		batch->failure = g_steal_pointer(&error);
	else if (batch->unread++ == 0)
		batch->skipped = g_steal_pointer(&error);
}

static void search_batch(void *own, void *shared)
{
	Batch *batch = own;
	Hunt *hunt = shared;

	for (guint i = 0; i < batch->paths->len && is_needed(hunt, batch); i++)
		search_file(batch, batch->paths->pdata[i]);
	scan_release(&batch->scan);
	g_mutex_lock(&hunt->lock);
	hunt->found += batch->scan.count;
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
			hunt->pool = g_thread_pool_new(
				search_batch, hunt,
				MIN((int)g_get_num_processors(), hunt->search->workers), FALSE,
				NULL);
		g_thread_pool_push(hunt->pool, batch, NULL);
		batch = add_batch(hunt);
	}
	return is_needed(hunt, batch) && scan_check_time(&batch->scan, &batch->failure);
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
		span_append(findings->lines, span_of_string(batch->scan.lines));
		count += batch->scan.count;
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

	glob_push(cage, patterns, glob, top);
	if (start && path_is_within(top, start) && strchr(glob, '/'))
		glob_push(cage, patterns, glob, start);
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
	hunt.deadline = g_get_monotonic_time() + search->seconds * G_TIME_SPAN_SECOND;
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
