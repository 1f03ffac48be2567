#include "workspace/change.h"

#include "base/error.h"
#include "store/blobs.h"

/* clang-format off */
const Record change_record = RECORD(Change,
	FIELD(Change, path, STRING, .required = true),
	FIELD(Change, old_hash, STRING),
	FIELD(Change, new_hash, STRING),
	FIELD(Change, mode, INT),
	FIELD(Change, new_mode, INT),
	FIELD(Change, added, INT),
	FIELD(Change, removed, INT),
	FIELD(Change, binary, BOOL),
	FIELD(Change, counted, BOOL),
	FIELD(Change, made_folder, STRING),
	FIELD(Change, removed_folders, STRINGS),
	FIELD(Change, restored_folders, STRINGS),
	FIELD(Change, batch, STRING),
	FIELD(Change, difference, STRING),
	FIELD(Change, by_command, BOOL),
	FIELD(Change, undone, BOOL));
/* clang-format on */

static void change_free(Change *change)
{
	record_clear(&change_record, change);
	g_free(change);
}

int change_new_mode(const Change *change)
{
	if (!change->new_hash)
		return 0;
	return change->new_mode ? change->new_mode : change->mode;
}

static bool is_empty(const Change *change)
{
	return g_strcmp0(change->old_hash, change->new_hash) == 0 &&
	       (!change->new_hash || change_new_mode(change) == change->mode);
}

/* ---- Lists ---- */

Changes *changes_new(void)
{
	return g_ptr_array_new();
}

void changes_free(Changes *changes)
{
	if (!changes)
		return;
	for (guint i = 0; i < changes->len; i++)
		change_free(changes->pdata[i]);
	g_ptr_array_unref(changes);
}

Change *changes_append(Changes *changes, const Change *change)
{
	Change *copy = g_memdup2(change, sizeof *change);

	copy->path = g_strdup(change->path);
	copy->old_hash = g_strdup(change->old_hash);
	copy->new_hash = g_strdup(change->new_hash);
	copy->made_folder = g_strdup(change->made_folder);
	copy->removed_folders = g_strdupv(change->removed_folders);
	copy->restored_folders = g_strdupv(change->restored_folders);
	copy->batch = g_strdup(change->batch);
	copy->difference = g_strdup(change->difference);
	g_ptr_array_add(changes, copy);
	return copy;
}

Changes *changes_copy(const Changes *changes)
{
	Changes *copy = changes_new();

	for (guint i = 0; changes && i < changes->len; i++)
		changes_append(copy, changes->pdata[i]);
	return copy;
}

Changes *changes_pick(const Changes *changes, bool on_site)
{
	Changes *picked = changes_new();

	for (guint i = 0; i < changes->len; i++) {
		if (change_is_on_site(changes->pdata[i]) == on_site)
			changes_append(picked, changes->pdata[i]);
	}
	return picked;
}

Change *changes_find(const Changes *changes, const char *path)
{
	for (guint i = changes ? changes->len : 0; i-- > 0;) {
		Change *change = changes->pdata[i];

		if (g_str_equal(change->path, path))
			return change;
	}
	return NULL;
}

const Change *changes_find_origin(const Changes *changes, const Change *change)
{
	for (guint i = 0; !change->old_hash && change->new_hash && i < changes->len; i++) {
		const Change *other = changes->pdata[i];

		if (!other->new_hash && g_strcmp0(other->old_hash, change->new_hash) == 0)
			return other;
	}
	return NULL;
}

static void drop(Changes *changes, Change *change)
{
	g_ptr_array_remove(changes, change);
	change_free(change);
}

/* Gives `change` another new side, whose lines are yet to be counted. */
static void set_new_side(Change *change, const char *hash, int mode)
{
	text_set(&change->new_hash, hash);
	/* A 0 would keep the old mode, and with it make a link of a file. */
	if (!mode && S_ISLNK(change->mode))
		mode = USUAL_MODE;
	change->new_mode = hash && mode != change->mode ? mode : 0;
	change->added = change->removed = 0;
	change->binary = change->counted = false;
}

void change_set_count(Change *change, GBytes *before, GBytes *after)
{
	DiffCount count = diff_bytes("", before, after, 0, NULL);

	change->added = count.added;
	change->removed = count.removed;
	change->binary = count.binary;
	change->counted = !count.failed;
}

static bool save(const WorkTree *tree, GBytes *bytes, char **hash, GError **error)
{
	return !bytes || (*hash = blobs_save(tree->storage, SHARE_UNDO, tree->owner, bytes, error));
}

bool changes_put(const WorkTree *tree, Changes *changes, const char *path, Content before,
		 Content after, GError **error)
{
	Change *change = changes_find(changes, path);
	g_autofree char *old_hash = NULL, *new_hash = NULL;
	g_autoptr(GBytes) first = NULL;
	int kept_mode = before.bytes && !S_ISLNK(before.mode) ? before.mode : 0;

	if (!change && !save(tree, before.bytes, &old_hash, error))
		return false;
	if (change && change->old_hash &&
	    !(first = blobs_get(tree->config->state_dir, change->old_hash, error)))
		return false;
	if (!save(tree, after.bytes, &new_hash, error))
		return false;
	if (!change) {
		change = changes_append(changes, &(Change){ .path = (char *)path,
							    .old_hash = old_hash,
							    .mode = old_hash ? before.mode : 0 });
		first = before.bytes ? g_bytes_ref(before.bytes) : NULL;
	}
	set_new_side(change, new_hash, after.mode ? after.mode : kept_mode);
	if (is_empty(change))
		drop(changes, change);
	else
		change_set_count(change, first, after.bytes);
	return true;
}

static int by_path(const void *a, const void *b)
{
	return strcmp((*(Change *const *)a)->path, (*(Change *const *)b)->path);
}

void changes_sort(Changes *changes)
{
	g_ptr_array_sort(changes, by_path);
}

char *changes_digest(const Changes *changes)
{
	g_autoptr(Changes) sorted = changes_copy(changes);
	g_autoptr(GString) facts = g_string_new(NULL);

	changes_sort(sorted);
	for (guint i = 0; i < sorted->len; i++) {
		const Change *change = sorted->pdata[i];
		int mode = change_new_mode(change);

		if (i + 1 < sorted->len && by_path(&sorted->pdata[i], &sorted->pdata[i + 1]) == 0)
			continue;
		g_string_append_printf(facts, "%s %o %s%c",
				       change->new_hash ? change->new_hash : "-",
				       mode ? mode : USUAL_MODE, change->path, '\0');
	}
	return g_compute_checksum_for_string(G_CHECKSUM_SHA256, facts->str, facts->len);
}

static bool continues(const Change *last, const Change *next)
{
	return last && last->by_command == next->by_command &&
	       g_strcmp0(last->new_hash, next->old_hash) == 0;
}

Changes *changes_net(const Changes *history)
{
	Changes *net = changes_new();

	for (guint i = 0; history && i < history->len; i++) {
		const Change *next = history->pdata[i];
		Change *last = changes_find(net, next->path);
		bool keeps_mode = next->old_hash && !next->new_mode;

		if (next->undone)
			continue;
		if (!continues(last, next)) {
			changes_append(net, next);
			continue;
		}
		set_new_side(last, next->new_hash,
			     keeps_mode ? change_new_mode(last) : next->new_mode);
		if (is_empty(last))
			drop(net, last);
	}
	return net;
}

/* ---- Reading a change ---- */

bool change_load(const Config *config, const Change *change, GBytes **before, GBytes **after,
		 GError **error)
{
	return (!change->old_hash ||
		(*before = blobs_get(config->state_dir, change->old_hash, error))) &&
	       (text_is_blank(change->new_hash) ||
		(*after = blobs_get(config->state_dir, change->new_hash, error)));
}

static bool is_unknown(const Change *change)
{
	return change->new_hash && !*change->new_hash;
}

bool change_count(const Config *config, const Change *change, DiffCount *count)
{
	g_autoptr(GBytes) before = NULL, after = NULL;

	*count = (DiffCount){ change->added, change->removed, change->binary };
	if (change->counted)
		return true;
	if (is_unknown(change) || !change_load(config, change, &before, &after, NULL))
		return false;
	*count = diff_bytes("", before, after, 0, NULL);
	return !count->failed;
}

static char *describe_mode(int mode)
{
	return S_ISLNK(mode) ? g_strdup("a link") : g_strdup_printf("mode %o", mode & ALLPERMS);
}

/* What the lines of a diff do not show. */
static void append_modes(const Change *change, GString *out)
{
	int mode = change_new_mode(change);
	g_autofree char *old = describe_mode(change->mode), *new = describe_mode(mode);

	if (change->old_hash && change->new_hash && mode != change->mode)
		g_string_append_printf(out, "now %s, was %s\n", new, old);
	else if (S_ISLNK(mode) || (!change->old_hash && mode & S_IXUSR))
		g_string_append_printf(out, "now %s\n", new);
}

void change_append_diff(const Config *config, const Change *change, const char *name, int context,
			GString *out)
{
	g_autoptr(GBytes) before = NULL, after = NULL;
	g_autoptr(GError) error = NULL;

	diff_append_names(out, name, change->old_hash, change->new_hash);
	if (is_unknown(change))
		g_string_append(out, "its new content was not saved\n");
	else if (change_load(config, change, &before, &after, &error))
		diff_append_hunks(out, config->masker, before, after, context);
	else
		g_string_append_printf(out, "%s\n", error->message);
	append_modes(change, out);
}
