#include "files/search.h"

#include "base/error.h"
#include "base/lock.h"
#include "cage/glob.h"
#include "files/scan.h"

#define BATCH_FILES 64

/* Files that follow each other, searched by one thread. */
typedef struct {
	guint index;
	GPtrArray *paths;
	FileScan scan;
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
} SearchRun;

static void batch_free(void *data)
{
	Batch *batch = data;

	g_ptr_array_unref(batch->paths);
	g_string_free(batch->scan.lines, TRUE);
	g_clear_error(&batch->skipped);
	g_clear_error(&batch->failure);
	g_free(batch);
}

static Batch *add_batch(SearchRun *run)
{
	Batch *batch = g_new0(Batch, 1);

	batch->index = run->batches->len;
	batch->paths = g_ptr_array_new_full(BATCH_FILES, g_free);
	batch->scan = (FileScan){ run->cage, run->search, run->deadline, g_string_new(NULL) };
	g_ptr_array_add(run->batches, batch);
	return batch;
}

static bool is_needed(SearchRun *run, const Batch *batch)
{
	return batch->scan.count < run->search->wanted && !batch->failure &&
	       (int)batch->index <= g_atomic_int_get(&run->last_needed);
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
	SearchRun *run = shared;

	for (guint i = 0; i < batch->paths->len && is_needed(run, batch); i++)
		search_file(batch, batch->paths->pdata[i]);
	scan_release(&batch->scan);
	LOCK(run);
	run->found += batch->scan.count;
	run->furthest = MAX(run->furthest, batch->index);
	if ((run->found >= run->search->wanted || batch->failure) &&
	    g_atomic_int_get(&run->last_needed) == INT_MAX)
		g_atomic_int_set(&run->last_needed, run->furthest);
}

static Batch *last_batch(const SearchRun *run)
{
	return run->batches->pdata[run->batches->len - 1];
}

static bool visit(void *data, const char *path, const struct stat *status)
{
	SearchRun *run = data;
	Batch *batch = last_batch(run);

	if (!run->glob || ignore_matches(run->glob, 0, path, false))
		g_ptr_array_add(batch->paths, g_strdup(path));
	if (batch->paths->len == BATCH_FILES) {
		if (!run->pool)
			run->pool = g_thread_pool_new(
				search_batch, run,
				MIN((int)g_get_num_processors(), run->search->workers), FALSE,
				NULL);
		g_thread_pool_push(run->pool, batch, NULL);
		batch = add_batch(run);
	}
	return is_needed(run, batch) && scan_check_time(&batch->scan, &batch->failure);
}

static bool gather(const SearchRun *run, Findings *findings, GError **error)
{
	findings->lines = g_string_new(NULL);
	for (guint i = 0, count = 0; i < run->batches->len && count < run->search->wanted; i++) {
		Batch *batch = run->batches->pdata[i];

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
	SearchRun run = { cage, search, glob, .batches = batches, .last_needed = INT_MAX };
	bool walked;

	if (!top)
		return false;
	run.deadline = g_get_monotonic_time() + search->seconds * G_TIME_SPAN_SECOND;
	g_mutex_init(&run.lock);
	add_batch(&run);
	walked = cage_walk_names(cage, top, search->cancel, visit, &run, error);
	search_batch(last_batch(&run), &run);
	if (run.pool)
		g_thread_pool_free(run.pool, FALSE, TRUE);
	g_mutex_clear(&run.lock);
	return walked && gather(&run, findings, error);
}

void findings_clear(Findings *findings)
{
	if (findings->lines)
		g_string_free(findings->lines, TRUE);
	g_free(findings->why);
	*findings = (Findings){ 0 };
}
