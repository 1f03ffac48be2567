/* Making plans: what each file is to become. */
#include "workspace/apply.h"

#include "base/error.h"
#include "cage/write/batch.h"
#include "store/blobs.h"
#include "workspace/apply_folders.h"
#include "workspace/apply_sites.h"

#define BATCH_ID_LENGTH 10
#define MAX_NAMED_FILES 10
/* More new blobs than this become durable together. */
#define MAX_SYNCED_BLOBS 16
/* Outside the job's folder. A root may be a whole home, and is stamped before each check. */
#define MAX_STAMPED_FILES 50000

/* One side of a change. */
typedef struct {
	const char *hash;
	int mode;
} Version;

/* A file on its way through its changes. */
typedef struct {
	GBytes *bytes;
	char *hash;
	int mode;
	bool merged;
} Outcome;

static void outcome_clear(Outcome *outcome)
{
	g_bytes_unref(outcome->bytes);
	g_free(outcome->hash);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outcome, outcome_clear)

typedef struct {
	const WorkTree *tree;
	bool undoing;
	bool stepwise;	    /* changes to one file are not joined first */
	const Changes *net; /* what is to be applied or undone, by path */
	Changes *plan;
	GPtrArray *conflicts; /* borrowed paths */
	bool merged;
	guint new_blobs;
} Planner;

static bool is_version(const Outcome *now, Version version)
{
	return g_strcmp0(now->hash, version.hash) == 0 &&
	       (!now->hash || S_ISLNK(now->mode) == S_ISLNK(version.mode));
}

static bool is_file(const char *hash, int mode)
{
	return hash && !S_ISLNK(mode);
}

/* The permissions that the change altered are its own; the others stay as they are now. */
static int merge_modes(int now, int from, int to)
{
	int altered = (from ? from : USUAL_MODE) ^ (to ? to : USUAL_MODE);

	return altered ? ((now ? now : USUAL_MODE) & ~altered) | (to & altered) : now;
}

static void set_bytes(Outcome *now, GBytes *bytes, char *hash)
{
	g_bytes_unref(now->bytes);
	now->bytes = bytes;
	text_take(&now->hash, hash);
}

static bool merge_content(const char *state_dir, Outcome *now, Version from, Version to,
			  GError **error)
{
	g_autoptr(GBytes) base = blobs_get(state_dir, from.hash, error);
	g_autoptr(GBytes) wanted = base ? blobs_get(state_dir, to.hash, error) : NULL;
	GBytes *merged = wanted ? diff_merge(base, now->bytes, wanted) : NULL;

	if (merged)
		set_bytes(now, merged, blobs_hash(merged));
	return merged;
}

/* Makes one change to `now`. A conflict fails without an error. */
static bool advance(const char *state_dir, Outcome *now, Version from, Version to, GError **error)
{
	bool all_files = is_file(now->hash, now->mode) && is_file(from.hash, from.mode) &&
			 is_file(to.hash, to.mode);
	GBytes *bytes = NULL;

	if (all_files)
		now->mode = merge_modes(now->mode, from.mode, to.mode);
	if (is_version(now, to))
		return true;
	if (!is_version(now, from)) {
		now->merged = true;
		return all_files && merge_content(state_dir, now, from, to, error);
	}
	if (to.hash && !(bytes = blobs_get(state_dir, to.hash, error)))
		return false;
	set_bytes(now, bytes, g_strdup(to.hash));
	now->mode = all_files ? now->mode : to.mode;
	return true;
}

static Version make_version(const char *hash, int mode)
{
	if (text_is_blank(hash))
		return (Version){ 0 };
	return (Version){ hash, S_ISLNK(mode) ? S_IFLNK | ACCESSPERMS : mode & ALLPERMS };
}

static bool advance_by(const Planner *planner, Outcome *now, const Change *change, GError **error)
{
	const char *state_dir = planner->tree->config->state_dir;
	Version old = make_version(change->old_hash, change->mode);
	Version new = make_version(change->new_hash, change_new_mode(change));

	if (planner->undoing)
		return advance(state_dir, now, new, old, error);
	/* Nobody is to run a job's program with the rights of its owner. */
	new.mode &= old.mode | ~(S_ISUID | S_ISGID);
	/* An earlier step has made the file, which by then has its usual mode. */
	if (planner->stepwise && now->hash && !now->mode)
		now->mode = USUAL_MODE;
	/* The owner has locked the file meanwhile. */
	if (now->hash && old.mode & S_IWUSR && !(now->mode & S_IWUSR) && new.mode &S_IWUSR)
		return false;
	return advance(state_dir, now, old, new, error);
}

/* Saving a blob that is there already costs no sync, and keeps sweeps off it. */
static bool keep(Planner *planner, GBytes *bytes, bool is_new, GError **error)
{
	const WorkTree *tree = planner->tree;
	g_autofree char *hash = NULL;

	if (!bytes)
		return true;
	hash = (is_new && ++planner->new_blobs > MAX_SYNCED_BLOBS
			? blobs_save_unsynced
			: blobs_save)(tree->storage, SHARE_RESTORE, tree->owner, bytes, error);
	return hash;
}

/* `source`, if not NULL, is the same change or its reverse. */
static void count_lines(const Planner *planner, Change *change, const Change *source,
			GBytes *before, GBytes *after)
{
	if (!source || !source->counted) {
		change_set_count(change, before, after);
		return;
	}
	change->added = planner->undoing ? source->removed : source->added;
	change->removed = planner->undoing ? source->added : source->removed;
	change->binary = source->binary;
	change->counted = true;
}

/* Whether a link that others have put above `path` leads to a file, which is then not gone. */
static bool is_behind_link(const Planner *planner, const char *path)
{
	g_autofree char *real = cage_resolve(planner->tree->cage, path, NULL, NULL);

	if (!real || g_str_equal(real, path))
		return false;
	for (guint i = 0; i < planner->net->len; i++) {
		const char *above = ((Change *)planner->net->pdata[i])->path;

		if (path_is_within(path, above) && !g_str_equal(path, above))
			return false;
	}
	return true;
}

/* Plans one file from its `count` changes, oldest first. */
static bool plan_file(Planner *planner, Change *const *changes, guint count, GError **error)
{
	Change planned = { .path = changes[0]->path };
	g_auto(CageItem) item = { 0 };
	g_auto(Outcome) now = { 0 };
	g_autofree char *old_hash = NULL;
	bool same_bytes;

	if (!cage_inspect(planner->tree->cage, planned.path, &item, error))
		return false;
	planned.old_hash = old_hash = blobs_hash(item.bytes);
	planned.mode = item.bytes ? item.mode : 0;
	now = (Outcome){ item.bytes ? g_bytes_ref(item.bytes) : NULL, g_strdup(old_hash),
			 planned.mode };
	for (guint i = 0; i < count; i++) {
		if (advance_by(planner, &now, changes[planner->undoing ? count - 1 - i : i], error))
			continue;
		g_ptr_array_add(planner->conflicts, planned.path);
		return !*error;
	}
	if (!item.mode && !now.hash && is_behind_link(planner, planned.path))
		g_ptr_array_add(planner->conflicts, planned.path);
	planner->merged |= now.merged;
	same_bytes = g_strcmp0(now.hash, old_hash) == 0;
	if (same_bytes && now.mode == planned.mode)
		return true;
	if (!keep(planner, item.bytes, now.merged, error) ||
	    !keep(planner, now.bytes, now.merged, error))
		return false;
	planned.new_hash = now.hash;
	if (now.hash && now.mode != planned.mode)
		planned.new_mode = now.mode || !old_hash ? now.mode : USUAL_MODE;
	count_lines(planner, changes_append(planner->plan, &planned),
		    count == 1 && !now.merged && !same_bytes ? changes[0] : NULL, item.bytes,
		    now.bytes);
	return true;
}

#define BY_HAND "edit by hand from the job's diff, and "

static bool report_conflicts(const Planner *planner, GError **error)
{
	const GPtrArray *paths = planner->conflicts;
	g_autoptr(GString) names = g_string_new(NULL);

	for (guint i = 0; i < MIN(paths->len, MAX_NAMED_FILES); i++)
		g_string_append_printf(names, "%s'%s'", i ? ", " : "",
				       cage_shorten(planner->tree->cage, paths->pdata[i]));
	if (paths->len > MAX_NAMED_FILES)
		g_string_append_printf(names, " and %u more", paths->len - MAX_NAMED_FILES);
	return error_advise(
		error, ERR_CONFLICT,
		planner->undoing ? ADVICE("undo_others", BY_HAND "undo the other files by name")
				 : ADVICE("apply_others", BY_HAND "apply the other files by name"),
		"%s changed meanwhile in a way that cannot be merged", names->str);
}

static bool plan_files(Planner *planner, GError **error)
{
	const Changes *sorted = planner->net;
	Change *const *all = (Change *const *)sorted->pdata;
	g_autoptr(GError) cause = NULL;

	for (guint first = 0, end = 0; first < sorted->len; first = end) {
		while (end < sorted->len && g_str_equal(all[end]->path, all[first]->path))
			end++;
		if (!plan_file(planner, all + first, end - first, &cause)) {
			g_propagate_error(error, g_steal_pointer(&cause));
			return false;
		}
	}
	return planner->new_blobs <= MAX_SYNCED_BLOBS ||
	       blobs_sync(planner->tree->config->state_dir, error);
}

static Changes *make_plan(Planner *planner, const Changes *changes, GError **error)
{
	g_autoptr(Changes) net = planner->stepwise ? changes_copy(changes) : changes_net(changes);
	g_autoptr(Changes) plan = changes_new();
	g_autoptr(GPtrArray) conflicts = g_ptr_array_new();
	g_autofree char *id = text_random(BATCH_ID_LENGTH);
	g_autoptr(Changes) files = NULL, items = NULL;

	changes_sort(net);
	planner->net = files = changes_pick(net, false);
	items = changes_pick(net, true);
	planner->plan = plan;
	planner->conflicts = conflicts;
	if (!plan_files(planner, error))
		return NULL;
	if (conflicts->len == 0)
		folders_plan(planner->tree->cage, plan, planner->undoing ? changes : NULL,
			     conflicts);
	if (!sites_plan(planner->tree, items, planner->undoing, plan, &planner->merged, conflicts,
			error))
		return NULL;
	if (conflicts->len > 0) {
		report_conflicts(planner, error);
		return NULL;
	}
	for (guint i = 0; i < plan->len; i++)
		((Change *)plan->pdata[i])->batch = g_strdup(id);
	return g_steal_pointer(&plan);
}

Changes *apply_plan(const WorkTree *tree, const Changes *changes, bool *merged, GError **error)
{
	Planner planner = { tree };
	Changes *plan = make_plan(&planner, changes, error);

	if (merged)
		*merged = planner.merged;
	return plan;
}

bool apply_try(const WorkTree *tree, const Changes *series, GError **error)
{
	g_autoptr(Changes) plan = make_plan(&(Planner){ tree, .stepwise = true }, series, error);

	return plan;
}

Changes *apply_plan_undo(const WorkTree *tree, const Changes *history, GError **error)
{
	return make_plan(&(Planner){ tree, .undoing = true }, history, error);
}

typedef struct {
	GChecksum *checksum;
	const char *folder;
	guint outside; /* how many files were not in it */
} Stamp;

static bool stamp_file(void *data, const char *path, const struct stat *status)
{
	Stamp *stamp = data;
	const gint64 facts[] = { status->st_size,	  status->st_mode,
				 (gint64)status->st_ino,  status->st_mtim.tv_sec,
				 status->st_mtim.tv_nsec, status->st_ctim.tv_sec,
				 status->st_ctim.tv_nsec };

	g_checksum_update(stamp->checksum, (const guchar *)path, strlen(path) + 1);
	g_checksum_update(stamp->checksum, (const guchar *)facts, sizeof facts);
	stamp->outside += !path_is_within(path, stamp->folder);
	return stamp->outside <= MAX_STAMPED_FILES;
}

char *apply_stamp(const WorkTree *tree, const char *folder, GCancellable *cancel)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA1);
	Stamp stamp = { checksum, folder };
	/* The folder has a walk of its own, since its root may ignore it. */
	bool is_read = cage_walk_with_links(tree->cage, folder, cancel, stamp_file, &stamp, NULL);

	strv_foreach(root, cage_roots(tree->cage)) {
		/* A root that is absent has no files. */
		if (!g_str_equal(*root, folder) && stamp.outside <= MAX_STAMPED_FILES)
			cage_walk_with_links(tree->cage, *root, cancel, stamp_file, &stamp, NULL);
	}
	/* What was not seen never counts as unchanged. */
	if (!is_read || stamp.outside > MAX_STAMPED_FILES || g_cancellable_is_cancelled(cancel))
		return g_uuid_string_random();
	return g_strdup(g_checksum_get_string(checksum));
}
