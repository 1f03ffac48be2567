#include "workspace/keep.h"

#include "base/error.h"
#include "store/blobs.h"
#include "workspace/products.h"

/* Of one command. Each costs a durable write, and a line of the receipt's record. */
#define MAX_KEPT_FILES 2000

/* More than this within one ignored folder is build output. */
#define MAX_IGNORED_FILES 100
#define MAX_IGNORED_BYTES (10 * MEGABYTE)

#define MIN_ROOM (2 * MEGABYTE)
#define MAX_NAMES 5

typedef enum {
	NOTE_GUARDED,
	NOTE_DELETED,
	NOTE_IGNORED_DELETED,
	NOTE_OUTPUT,
	NOTE_CLASH,
	NOTE_KINDS
} NoteKind;

static const char *const note_texts[NOTE_KINDS] = {
	[NOTE_GUARDED] = "protected, so not applied",
	[NOTE_DELETED] = "deleted by the command in the workspace only",
	[NOTE_IGNORED_DELETED] = "ignored by Git, so the deletion is not applied",
	[NOTE_OUTPUT] = "build output, which later commands see but is not applied",
	[NOTE_CLASH] = "changed by someone else during the command, so its change was dropped",
};

typedef struct {
	const Keeping *keeping;
	const LayerRun *run; /* of the root at hand */
	GHashTable *outputs; /* for products_find_folder() */
	GHashTable *names[NOTE_KINDS];
	GPtrArray *refusals; /* messages */
} Sorting;

/* A write that goes into the list. */
typedef struct {
	const LayerRun *run;
	const Write *write;
} Kept;

void keep_show(const WorkTree *tree, Cage *cage, const Change *change)
{
	g_autofree char *source =
		change->new_hash ? blobs_locate(tree->config->state_dir, change->new_hash) : NULL;
	int mode = change_new_mode(change);

	cage_show(cage, change->path, source, S_ISLNK(mode) ? mode : S_IFREG | (mode ?: 0644));
}

static const RootWrites *root_at(const Keeping *keeping, guint i)
{
	return i < keeping->roots->len ? &g_array_index(keeping->roots, RootWrites, i) : NULL;
}

static const Write *write_at(const RootWrites *root, guint i)
{
	return i < root->writes->len ? &g_array_index(root->writes, Write, i) : NULL;
}

static bool is_shown(const Keeping *keeping, const char *path)
{
	return g_hash_table_contains(cage_shown(keeping->cage), path);
}

/* ---- Notes ---- */

/* Notes the first `length` bytes of `path`, or with 0 all of it. */
static void note(Sorting *sorting, NoteKind kind, const char *path, gsize length)
{
	g_autofree char *part = g_strndup(path, length ?: strlen(path));

	g_hash_table_add(sorting->names[kind],
			 g_strdup(cage_shorten(sorting->keeping->cage, part)));
}

static void add_line(GStrv *notes, const char *line)
{
	g_autofree char *shown = text_excerpt(line, 1000);

	strv_add(notes, shown);
}

static void print_names(GHashTable *set, const char *text, GStrv *notes)
{
	g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(set), (GCompareFunc)strcmp);
	g_autoptr(GString) line = g_string_new(text);
	guint count = 0;

	for (GList *name = names; name && count < MAX_NAMES; name = name->next)
		g_string_append_printf(line, "%s%s", count++ ? ", " : ": ", (char *)name->data);
	if (g_hash_table_size(set) > count)
		g_string_append_printf(line, " and %u more", g_hash_table_size(set) - count);
	if (count > 0)
		add_line(notes, line->str);
}

static void print_notes(const Sorting *sorting, GStrv *notes)
{
	const GPtrArray *refusals = sorting->refusals;
	g_autofree char *more =
		g_strdup_printf("%d more files are not applied", (int)refusals->len - MAX_NAMES);

	for (NoteKind kind = 0; kind < NOTE_KINDS; kind++)
		print_names(sorting->names[kind], note_texts[kind], notes);
	for (guint i = 0; i < MIN(refusals->len, MAX_NAMES); i++)
		add_line(notes, refusals->pdata[i]);
	if (refusals->len > MAX_NAMES)
		add_line(notes, more);
}

/* ---- Build output ---- */

/* Whether the writes from `first` on, within its first `length` bytes, are more than a few texts.
 */
static bool is_bulk(const RootWrites *root, guint first, gsize length)
{
	const char *top = write_at(root, first)->path;
	gint64 files = 0, bytes = 0;
	const Write *write;

	for (guint i = first;
	     (write = write_at(root, i)) && strncmp(write->path, top, length + 1) == 0; i++) {
		g_autofree char *file = layer_locate(root->run.layer, write->path);

		bytes += write->size;
		if (write->kind == WRITE_MADE &&
		    (++files > MAX_IGNORED_FILES || bytes > MAX_IGNORED_BYTES ||
		     file_is_binary(file)))
			return true;
	}
	return false;
}

/* ---- Into the list ---- */

static bool has_clash(const Keeping *keeping, const LayerRun *run, const char *path)
{
	const InventoryItem *item = inventory_find(run->real, path);
	struct stat status;
	bool exists = lstat(path, &status) == 0 && !S_ISDIR(status.st_mode);

	if (is_shown(keeping, path))
		return false;
	if (!item || S_ISDIR(item->mode))
		return exists && nanoseconds(status.st_ctim) > stage_time(run->stage);
	return !exists || inventory_stamp(&status) != item->stamp;
}

const char *keep_find_clash(const Keeping *keeping)
{
	g_autoptr(CageIgnores) ignores = cage_ignores_new(keeping->cage);
	const RootWrites *root;
	const Write *write;

	for (guint r = 0; keeping->keep == KEEP_ALL && (root = root_at(keeping, r)); r++) {
		for (guint i = 0; (write = write_at(root, i)); i++) {
			if (write->kind != WRITE_GUARDED &&
			    !cage_ignores_find(ignores, write->path) &&
			    has_clash(keeping, &root->run, write->path))
				return write->path;
		}
	}
	return NULL;
}

static bool read_written(const Keeping *keeping, const Kept *kept, Content *content, GError **error)
{
	const Write *write = kept->write;
	g_autofree char *file = layer_locate(kept->run->layer, write->path);
	const char *name = cage_shorten(keeping->cage, write->path);
	int limit = keeping->tree->config->limits.file_bytes;
	char *bytes = NULL;
	gsize length = 0;

	if (write->size > limit)
		return error_set(error, ERR_LIMIT,
				 "'%s' is larger than %d bytes (limits.file_bytes)", name, limit);
	content->mode = S_ISLNK(write->mode) ? S_IFLNK | ACCESSPERMS : write->mode & ACCESSPERMS;
	if (S_ISLNK(write->mode) && (bytes = g_file_read_link(file, NULL)))
		length = strlen(bytes);
	else if (S_ISLNK(write->mode) || !g_file_get_contents(file, &bytes, &length, NULL))
		return error_set(error, ERR_DENIED, "'%s' cannot be read", name);
	content->bytes = g_bytes_new_take(bytes, length);
	return true;
}

/* Whether a file may take the place of the folder that is at `path`, if one is. */
static bool is_vacant(const Keeping *keeping, const Inventory *real, const char *path,
		      GError **error)
{
	bool vacant = !cage_shows_beneath(keeping->cage, path);

	for (const InventoryItem *item = inventory_find(real, path);
	     vacant && item && inventory_holds(real, item, path); item++)
		vacant = S_ISDIR(item->mode) || g_str_equal(item->path, path) ||
			 is_shown(keeping, item->path);
	return vacant || error_set(error, ERR_DENIED, "'%s' is a folder with files that must stay",
				   cage_shorten(keeping->cage, path));
}

static bool put(const Keeping *keeping, const Kept *kept, const CageFile *file, Content after,
		GError **error)
{
	LayerEntry *entry = layer_find(kept->run->layer, file->path);
	g_autofree char *hash = blobs_hash(after.bytes);

	if (!changes_put(keeping->tree, keeping->changes, file->path,
			 (Content){ file->bytes, (int)file->mode }, after, error))
		return false;
	keep_show(keeping->tree, keeping->cage,
		  &(Change){ file->path, .new_hash = hash, .new_mode = after.mode });
	if (hash) {
		entry->kind = ENTRY_LISTED;
		entry->source =
			layer_source(g_hash_table_lookup(cage_shown(keeping->cage), file->path));
	}
	return true;
}

/* A write that cannot be applied gets a note. Only a failure to store one is an error. */
static bool take(Sorting *sorting, const Kept *kept, GError **error)
{
	const Keeping *keeping = sorting->keeping;
	const char *path = kept->write->path;
	g_auto(CageFile) file = { 0 };
	g_autoptr(GError) refusal = NULL;
	g_autoptr(GBytes) bytes = NULL;
	Content after = { 0 };

	if (cage_prepare_name(keeping->cage, path, &file, &refusal) &&
	    kept->write->kind == WRITE_MADE && is_vacant(keeping, kept->run->real, path, &refusal))
		read_written(keeping, kept, &after, &refusal);
	bytes = after.bytes;
	if (has_clash(keeping, kept->run, path))
		note(sorting, NOTE_CLASH, path, 0);
	else if (refusal)
		g_ptr_array_add(sorting->refusals,
				g_strconcat("not applied: ", refusal->message, NULL));
	else if (bytes || file.bytes)
		return put(keeping, kept, &file, after, error);
	return true;
}

/* Deletions come first: a file may take the place of a folder, and the other way round. */
static bool take_all(Sorting *sorting, const GArray *list, GError **error)
{
	for (int pass = 0; pass < 2; pass++) {
		for (guint i = 0; i < list->len; i++) {
			const Kept *kept = &g_array_index(list, Kept, i);

			if ((kept->write->kind == WRITE_MADE) == pass &&
			    !take(sorting, kept, error))
				return false;
		}
	}
	return true;
}

/* ---- Sorting ---- */

/* These return whether the write goes into the list. */

static bool sort_listed(const Keeping *keeping, const Write *write)
{
	const Change *change = changes_find(keeping->changes, write->path);

	return keeping->keep == KEEP_ALL ||
	       (keeping->keep == KEEP_CHANGED_FILES && change && change->new_hash &&
		!S_ISLNK(change_new_mode(change)) && S_ISREG(write->mode));
}

static bool sort_deletion(Sorting *sorting, CageIgnores *real_ignores, const char *path,
			  gsize ignored)
{
	const InventoryItem *item = inventory_find(sorting->run->real, path);

	if (!item || S_ISDIR(item->mode))
		return false;
	/* The job's own .gitignore does not give up the user's ignored files. */
	ignored = cage_ignores_find(real_ignores, path) ?: ignored;
	/* Builds delete their own files all the time. */
	if (sorting->keeping->keep != KEEP_ALL && ignored &&
	    products_find_folder(sorting->run, sorting->outputs, path, ignored))
		return false;
	if (sorting->keeping->keep != KEEP_ALL)
		note(sorting, NOTE_DELETED, path, ignored);
	else if (ignored)
		note(sorting, NOTE_IGNORED_DELETED, path, ignored);
	return sorting->keeping->keep == KEEP_ALL && !ignored;
}

static bool sort_made(Sorting *sorting, const char *path, gsize ignored, bool bulk)
{
	LayerEntry *entry = layer_find(sorting->run->layer, path);
	gsize output = bulk ? ignored
			    : products_find_folder(sorting->run, sorting->outputs, path, ignored);

	if (!output && sorting->keeping->keep != KEEP_ALL && entry->kind == ENTRY_LITTER &&
	    products_is_compiled(sorting->run->layer, path))
		output = strlen(path);
	if (!output)
		return sorting->keeping->keep == KEEP_ALL;
	entry->kind = ENTRY_OUTPUT;
	entry->redated = false;
	if (sorting->keeping->keep == KEEP_ALL)
		note(sorting, NOTE_OUTPUT, path, output);
	return false;
}

static void sort_root(Sorting *sorting, const RootWrites *root, const Cage *judge, GArray *list)
{
	const Keeping *keeping = sorting->keeping;
	g_autoptr(CageIgnores) ignores = cage_ignores_new(judge);
	g_autoptr(CageIgnores) real_ignores = cage_ignores_new(keeping->tree->cage);
	const char *group = ""; /* a path in the last ignored folder */
	bool bulk = false;
	const Write *write;

	for (guint i = 0; (write = write_at(root, i)); i++) {
		gsize ignored = cage_ignores_find(ignores, write->path);
		bool wanted = false;

		if (ignored && strncmp(write->path, group, ignored + 1) != 0) {
			group = write->path;
			bulk = keeping->keep != KEEP_ALL || is_bulk(root, i, ignored);
		}
		if (write->kind == WRITE_GUARDED)
			note(sorting, NOTE_GUARDED, write->path, 0);
		else if (is_shown(keeping, write->path))
			wanted = sort_listed(keeping, write);
		else if (write->kind == WRITE_DELETED)
			wanted = sort_deletion(sorting, real_ignores, write->path, ignored);
		else
			wanted = sort_made(sorting, write->path, ignored, ignored && bulk);
		if (wanted)
			g_array_append_val(list, ((Kept){ &root->run, write }));
	}
}

/* The cage with the .gitignore files that will hold, since one command may write both kinds. */
static Cage *foresee_ignores(const Keeping *keeping, const RootWrites *root)
{
	Cage *judge = cage_with_view(keeping->cage);
	const Write *write;
	const Shown *shown;
	const char *path;

	table_foreach(path, shown, cage_shown(keeping->cage))
		cage_show(judge, path, shown->source, shown->mode);
	for (guint i = 0; keeping->keep == KEEP_ALL && (write = write_at(root, i)); i++) {
		g_autofree char *file = NULL;

		if (!S_ISREG(write->mode) || !g_str_has_suffix(write->path, "/.gitignore") ||
		    write->size > MEGABYTE)
			continue;
		file = layer_locate(root->run.layer, write->path);
		cage_show(judge, write->path, file, write->mode);
	}
	return judge;
}

static void drop_write(const LayerRun *run, const Write *write)
{
	const LayerEntry *entry = layer_find(run->layer, write->path);
	g_autofree char *file = layer_locate(run->layer, write->path);

	if (write->kind != WRITE_MADE || !entry || entry->kind == ENTRY_OUTPUT || entry->source)
		return;
	/* The other entries tell the next layer_place() what to put back. */
	if (entry->kind == ENTRY_LITTER)
		layer_remove(run->layer, write->path);
	else
		unlink(file);
}

void keep_drop_writes(const Keeping *keeping)
{
	const RootWrites *root;
	const Write *write;

	for (guint r = 0; (root = root_at(keeping, r)); r++) {
		for (guint i = 0; (write = write_at(root, i)); i++)
			drop_write(&root->run, write);
	}
}

/* The layers share a disk with the gateway's records, which no job can do without. */
static bool has_filled_disk(const Keeping *keeping)
{
	const RootWrites *root;

	for (guint r = 0; (root = root_at(keeping, r)); r++) {
		if (root->writes->len > 0 && layer_room(root->run.layer) < MIN_ROOM)
			return true;
	}
	return false;
}

/* Why the writes are too many to be stored, or NULL. */
static char *find_excess(const Keeping *keeping, const GArray *list)
{
	int limit = keeping->tree->config->sandbox.stash_bytes;
	gint64 bytes = 0;

	if (list->len > MAX_KEPT_FILES)
		return g_strdup_printf("%u files, more than %d", list->len, MAX_KEPT_FILES);
	for (guint i = 0; i < list->len; i++) {
		const Write *write = g_array_index(list, Kept, i).write;

		if (write->kind == WRITE_MADE &&
		    write->size <= keeping->tree->config->limits.file_bytes)
			bytes += write->size;
	}
	if (limit == 0 || bytes <= limit)
		return NULL;
	return g_strdup_printf("files of more than %d bytes (sandbox.stash_bytes)", limit);
}

static bool sort_and_take(Sorting *sorting, GStrv *notes, GError **error)
{
	g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(Kept));
	g_autofree char *excess = NULL, *line = NULL;
	const RootWrites *root;

	if (has_filled_disk(sorting->keeping)) {
		keep_drop_writes(sorting->keeping);
		strv_add(notes, "the disk is full, so all that the command wrote was dropped");
		return true;
	}
	for (guint r = 0; (root = root_at(sorting->keeping, r)); r++) {
		g_autoptr(Cage) judge = foresee_ignores(sorting->keeping, root);

		sorting->run = &root->run;
		sort_root(sorting, root, judge, list);
	}
	excess = find_excess(sorting->keeping, list);
	if (!excess)
		return take_all(sorting, list, error);
	keep_drop_writes(sorting->keeping);
	line = g_strdup_printf("the command changed %s, so all its changes were dropped; change "
			       "fewer at a time, or list generated files in .gitignore",
			       excess);
	strv_add(notes, line);
	return true;
}

bool keep_writes(const Keeping *keeping, GStrv *notes, GError **error)
{
	g_autoptr(GHashTable) outputs =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) refusals = g_ptr_array_new_with_free_func(g_free);
	Sorting sorting = { keeping, .outputs = outputs, .refusals = refusals };
	bool kept;

	for (NoteKind kind = 0; kind < NOTE_KINDS; kind++)
		sorting.names[kind] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	kept = sort_and_take(&sorting, notes, error);
	print_notes(&sorting, notes);
	for (NoteKind kind = 0; kind < NOTE_KINDS; kind++)
		g_hash_table_unref(sorting.names[kind]);
	return kept;
}
