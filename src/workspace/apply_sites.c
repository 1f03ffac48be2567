#include "workspace/apply_sites.h"

#include <unistd.h>

#include "base/error.h"
#include "sites/loss.h"
#include "sites/swap.h"
#include "store/blobs.h"

static bool load_item(const WorkTree *tree, const char *hash, SiteItem **item, GError **error)
{
	g_autoptr(GBytes) text = hash ? blobs_get(tree->config->state_dir, hash, error) : NULL;

	*item = item_parse(text);
	return !hash || text;
}

static bool save_item(const WorkTree *tree, const SiteItem *item, char **hash, GError **error)
{
	g_autoptr(GBytes) text = item_print(item);

	text_take(hash,
		  text ? blobs_save(tree->storage, SHARE_RESTORE, tree->owner, text, error) : NULL);
	return !text || *hash;
}

static void count_lines(Change *change, const SiteItem *from, const SiteItem *to)
{
	g_autoptr(GBytes) before = item_print(from), after = item_print(to);

	change_set_count(change, before, after);
}

/* ---- Planning ---- */

typedef struct {
	const WorkTree *tree;
	bool undoing;
	SiteItem *now; /* the item on its way through its changes */
	bool merged, conflict;
} Course;

static void course_clear(Course *course)
{
	g_clear_pointer(&course->now, item_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Course, course_clear)

static bool advance(Course *course, const Change *change, GError **error)
{
	g_autoptr(SiteItem) from = NULL, to = NULL, now = NULL;

	if (!load_item(course->tree, change->old_hash, course->undoing ? &to : &from, error) ||
	    !load_item(course->tree, change->new_hash, course->undoing ? &from : &to, error))
		return false;
	if (item_equal(course->now, to))
		return true;
	now = g_steal_pointer(&course->now);
	if (item_equal(now, from)) {
		course->now = g_steal_pointer(&to);
		return true;
	}
	course->merged = true;
	/* Leave to change a draft does not cover what has been published since. */
	if (now && from && to && (course->undoing || item_is_live(from) || !item_is_live(now)))
		course->now = item_merge(from, now, to);
	course->conflict = !course->now;
	return true;
}

/* Plans one item from its `count` changes, oldest first. */
static bool plan_item(Course *course, Change *const *changes, guint count, Changes *plan,
		      GError **error)
{
	const WorkTree *tree = course->tree;
	g_auto(SitePlace) place = { 0 };
	g_autoptr(SiteItem) live = NULL;
	g_autoptr(GBytes) text = NULL;
	Change *planned;

	if (!site_place_open(tree->config, changes[0]->path, &place, error) ||
	    !content_fetch(&place, &live, error))
		return false;
	text = item_print(live);
	course->now = item_parse(text);
	for (guint i = 0; i < count && !course->conflict; i++) {
		if (!advance(course, changes[course->undoing ? count - 1 - i : i], error))
			return false;
	}
	if (course->conflict || item_equal(live, course->now))
		return true;
	if (!loss_check(&place, live, course->now, error))
		return false;
	planned = changes_append(plan, &(Change){ .path = changes[0]->path });
	count_lines(planned, live, course->now);
	return save_item(tree, live, &planned->old_hash, error) &&
	       save_item(tree, course->now, &planned->new_hash, error);
}

bool sites_plan(const WorkTree *tree, const Changes *net, bool undoing, Changes *plan, bool *merged,
		GPtrArray *conflicts, GError **error)
{
	Change *const *all = (Change *const *)net->pdata;

	for (guint first = 0, end = 0; first < net->len; first = end) {
		g_auto(Course) course = { tree, undoing };

		while (end < net->len && g_str_equal(all[end]->path, all[first]->path))
			end++;
		if (!plan_item(&course, all + first, end - first, plan, error))
			return false;
		*merged |= course.merged;
		if (course.conflict)
			g_ptr_array_add(conflicts, all[first]->path);
	}
	return true;
}

/* ---- Committing ---- */

/*
 * A file on the plan's change number `index`. That of the stage "sent" is the note of sites/swap.h,
 * and that of "made" holds the change as it was made.
 */
static char *locate_mark(const WorkTree *tree, const Change *change, guint index, const char *stage)
{
	g_autofree char *name =
		g_strdup_printf("%s.site-%s-%s-%u", tree->owner, stage, change->batch, index);

	return storage_place(tree->storage, SHARE_SCRATCH, name);
}

static bool read_mark(const char *mark, Change *change)
{
	g_autofree char *text = NULL;
	Change made = { 0 };
	bool is_made = g_file_get_contents(mark, &text, NULL, NULL) &&
		       record_parse(&change_record, text, &made, NULL);

	record_clear(&change_record, is_made ? change : &made);
	if (is_made)
		*change = made;
	return is_made;
}

static bool write_mark(const char *mark, const Change *change, GError **error)
{
	g_autofree char *text = record_print(&change_record, change);

	return g_file_set_contents_full(
		mark, text, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600,
		error);
}

/* Sets `*made` once the site has changed, which it may have in spite of a failure. */
static bool make_change(const WorkTree *tree, Change *change, const char *note, bool *made,
			GError **error)
{
	g_auto(Swap) swap = { .note = note };
	g_autofree char *hash = NULL;

	*made = site_place_open(tree->config, change->path, &swap.place, error) &&
		load_item(tree, change->old_hash, &swap.from, error) &&
		load_item(tree, change->new_hash, &swap.to, error) && swap_make(&swap, error);
	if (!*made)
		return false;
	text_set(&change->path, swap.place.address);
	if (!save_item(tree, swap.stored, &hash, error))
		return false;
	text_set(&change->new_hash, hash);
	count_lines(change, swap.from, swap.stored);
	text_set(&change->difference, swap.warning);
	return true;
}

static bool is_due(const Change *change, bool removals)
{
	return change_is_on_site(change) && !change->new_hash == removals;
}

static void take_back(const WorkTree *tree, Change *change, GError **error)
{
	Change reverse = { g_strdup(change->path), g_strdup(change->new_hash),
			   g_strdup(change->old_hash) };
	bool made = false;

	make_change(tree, &reverse, NULL, &made, NULL);
	change->left = made ? LEFT_NOTHING : LEFT_MADE;
	if (!made)
		g_prefix_error(error, "'%s' stays changed, since it could not be put back after: ",
			       change->path);
	else if (reverse.difference)
		g_prefix_error(error, "'%s' was put back, but %s, after: ", change->path,
			       reverse.difference);
	record_clear(&change_record, &reverse);
}

static bool commit_change(const WorkTree *tree, Change *change, guint index, GError **error)
{
	g_autofree char *mark = locate_mark(tree, change, index, "made");
	g_autofree char *note = locate_mark(tree, change, index, "sent");
	bool made = false;

	if (read_mark(mark, change) ||
	    (make_change(tree, change, note, &made, error) && write_mark(mark, change, error)))
		return true;
	if (made)
		take_back(tree, change, error);
	else if (change->old_hash && g_file_test(note, G_FILE_TEST_EXISTS))
		change->left = LEFT_PERHAPS;
	return false;
}

/* Removals come last, since a deleted medium cannot be brought back. */
bool sites_commit(const WorkTree *tree, const Changes *plan, GError **error)
{
	for (int removals = false; removals <= true; removals++) {
		for (guint i = 0; i < plan->len; i++) {
			if (is_due(plan->pdata[i], removals) &&
			    !commit_change(tree, plan->pdata[i], i, error)) {
				sites_revert(tree, plan, error);
				return false;
			}
		}
	}
	return true;
}

void sites_revert(const WorkTree *tree, const Changes *plan, GError **error)
{
	for (guint i = plan->len; i-- > 0;) {
		Change *change = plan->pdata[i];
		g_autofree char *mark =
			change_is_on_site(change) ? locate_mark(tree, change, i, "made") : NULL;

		if (mark && read_mark(mark, change) && unlink(mark) == 0)
			take_back(tree, change, error);
	}
}
