#include "jobs/undo.h"

#include "cage/prune.h"
#include "jobs/ledger.h"

/* One file as it is, and as it is to become. */
typedef struct {
	CageFile file;
	GBytes *bytes;
	const char *made_folder;
} Plan;

static void plan_free(void *data)
{
	Plan *plan = data;

	cage_file_clear(&plan->file);
	g_clear_pointer(&plan->bytes, g_bytes_unref);
	g_free(plan);
}

static bool same(GBytes *a, GBytes *b)
{
	return a && b ? g_bytes_equal(a, b) : a == b;
}

/* Takes one span out of `plan->bytes`. */
static bool revert(const Job *job, const NetChange *span, Plan *plan, GError **error)
{
	g_autoptr(GBytes) before = NULL;
	g_autoptr(GBytes) after = NULL;
	g_autoptr(GBytes) now = g_steal_pointer(&plan->bytes);

	if (!ledger_load(job, span, &before, &after, error))
		return false;
	if (same(now, after) || same(now, before)) {
		plan->bytes = g_steal_pointer(&before);
		return true;
	}
	plan->bytes = now && before && after ? diff_merge(after, now, before) : NULL;
	return plan->bytes ||
	       error_set(error, ERR_CONFLICT,
			 "nothing was undone: '%s' has changed since, at or next to the job's "
			 "lines; revert "
			 "it by hand from the job's diff, and undo the other files by name",
			 job_shorten(job, span->path));
}

/* Newest first; a run of changes with nobody between them counts as one. */
static bool plan_file(const Job *job, const GPtrArray *changes, Plan *plan, GError **error)
{
	for (guint end = changes->len; end > 0;) {
		const Change *change = changes->pdata[--end];
		NetChange span = { change->path, change->old_hash, change->new_hash };

		for (; end > 0; end--) {
			const Change *earlier = changes->pdata[end - 1];

			if (g_strcmp0(earlier->new_hash, span.old_hash) != 0)
				break;
			span.old_hash = earlier->old_hash;
		}
		if (!revert(job, &span, plan, error))
			return false;
	}
	return true;
}

static Plan *make_plan(const Job *job, const Cage *cage, const GPtrArray *changes, GError **error)
{
	const Change *first = changes->pdata[0];
	Plan *plan = g_new0(Plan, 1);
	bool prepared = cage_prepare(cage, first->path, &plan->file, error);

	/* A link in its place leads to a file that the job never touched. */
	if (prepared && !g_str_equal(plan->file.path, first->path))
		prepared = error_set(error, ERR_CONFLICT, "nothing was undone: '%s' is a link now",
				     job_shorten(job, first->path));
	plan->bytes = plan->file.bytes ? g_bytes_ref(plan->file.bytes) : NULL;
	plan->file.mode = plan->file.bytes ? plan->file.mode : (mode_t)first->mode;
	plan->made_folder = first->made_folder;
	if (prepared && plan_file(job, changes, plan, error))
		return plan;
	plan_free(plan);
	return NULL;
}

static GStrv parse_names(const Job *job, const char *text)
{
	g_auto(GStrv) parts = g_strsplit_set(text, ",\n", -1);
	GStrv paths = NULL;

	for (GStrv part = parts; *part; part++) {
		g_autofree char *name = path_expand(g_strstrip(*part));
		g_autofree char *path = g_canonicalize_filename(name, job->order.cwd);

		if (*name)
			strv_add(&paths, path);
	}
	return paths;
}

static bool is_chosen(const Change *change, Strings paths)
{
	if (change->undone || change->intended)
		return false;
	strv_foreach(path, paths) {
		if (path_is_within(change->path, *path))
			return true;
	}
	return !paths && !change->by_command;
}

static bool check_names(const Job *job, Strings paths, GError **error)
{
	strv_foreach(path, paths) {
		bool found = false;

		for (guint i = 0; !found && i < job->work.changes->len; i++)
			found = is_chosen(job->work.changes->pdata[i], STRINGS(*path));
		if (!found)
			return error_set(
				error, ERR_NOT_FOUND,
				"job %s has no change to '%s' to undo; name files from its "
				"receipt, separated by commas",
				job->id, job_shorten(job, *path));
	}
	return true;
}

/* For each file, in the order of their first change, an array of its chosen changes. */
static GPtrArray *group_changes(const Job *job, Strings paths)
{
	GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GHashTable) by_path = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < job->work.changes->len; i++) {
		Change *change = job->work.changes->pdata[i];
		GPtrArray *group = g_hash_table_lookup(by_path, change->path);

		if (!is_chosen(change, paths))
			continue;
		if (!group) {
			group = g_ptr_array_new();
			g_hash_table_insert(by_path, change->path, group);
			g_ptr_array_add(groups, group);
		}
		g_ptr_array_add(group, change);
	}
	return groups;
}

static void roll_back(const Cage *cage, const GPtrArray *plans, guint count)
{
	for (guint i = 0; i < count; i++) {
		const Plan *plan = plans->pdata[i];
		CageFile now = { plan->file.path, plan->bytes, plan->file.mode };

		cage_replace(cage, &now, plan->file.bytes, NULL);
	}
}

static bool carry_out(const Cage *cage, const GPtrArray *plans, GError **error)
{
	for (guint i = 0; i < plans->len; i++) {
		const Plan *plan = plans->pdata[i];

		if (same(plan->file.bytes, plan->bytes) ||
		    cage_replace(cage, &plan->file, plan->bytes, error))
			continue;
		roll_back(cage, plans, i);
		return false;
	}
	for (guint i = plans->len; i-- > 0;) {
		const Plan *plan = plans->pdata[i];

		if (plan->made_folder && !plan->bytes)
			cage_prune(cage, plan->file.path, plan->made_folder);
	}
	return true;
}

bool undo_apply(Job *job, const char *names, GError **error)
{
	g_auto(GStrv) paths = names ? parse_names(job, names) : NULL;
	g_autoptr(GPtrArray) groups = group_changes(job, (Strings)paths);
	g_autoptr(GArray) commands = ledger_spans(job, true);
	g_autoptr(GPtrArray) plans = g_ptr_array_new_with_free_func(plan_free);

	if (!check_names(job, (Strings)paths, error))
		return false;
	if (groups->len == 0)
		return error_set(error, ERR_CONFLICT, "job %s has no edits to undo%s", job->id,
				 commands->len ? "; name files, or \".\" for all, to restore what "
						 "its check or commands changed"
					       : "");
	for (guint i = 0; i < groups->len; i++) {
		Plan *plan = make_plan(job, job->caller->cage, groups->pdata[i], error);

		if (!plan)
			return false;
		g_ptr_array_add(plans, plan);
	}
	if (!carry_out(job->caller->cage, plans, error))
		return false;
	for (guint i = 0; i < job->work.changes->len; i++) {
		Change *change = job->work.changes->pdata[i];

		change->undone |= is_chosen(change, (Strings)paths);
	}
	job->work.undone = true;
	job_log(job, "undone: %u file%s", plans->len, text_plural(plans->len));
	return true;
}
