/*
 * Makes a layer show the real root with the list on top. The hard part is the dates, since make
 * must take no stale product for current. A listed text gets the present date, and so does the real
 * one when it comes back. Any other file may be a product itself and keeps its date; the products
 * that were made from its former content are dated before it.
 */
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/openat2.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>

#include "base/error.h"
#include "base/fd.h"
#include "workspace/layer.h"

#define SECOND G_GINT64_CONSTANT(1000000000)
#define CHUNK_BYTES (64 << 20)

/* A copy leaves this much of the disk, for the gateway's records. */
#define SPARE_BYTES ((gint64)100 * 1000 * 1000)

/* An overlay shows a file that the owner adds during a command, unless its name is whited out. */
static const char *const usual_secrets[] = { ".env",	  ".env.local",	     ".env.development",
					     ".env.test", ".env.production", NULL };

typedef struct {
	const LayerRun *run;
	Layer *layer;
	GHashTable *list;
	gint64 now;
	bool redate_list;     /* a product of the user's may look newer than a listed source */
	gint64 since, before; /* products made since the first time must be older than the second */
	gint64 room;	      /* on the disk */
	GError **error;
} Placing;

/* ---- What belongs in the layer ---- */

static bool is_emptied(const Placing *placing, const char *path)
{
	const LayerEntry *entry;

	if (!g_hash_table_contains(cage_emptied(placing->run->cage), path))
		return false;
	entry = layer_find(placing->layer, path);
	return !entry || !entry->spared || entry->attempt != placing->run->attempt;
}

/* Whether the list has no folder above `path`. */
static bool is_shadowed(const Placing *placing, const char *path)
{
	g_autofree char *above = g_hash_table_size(placing->list) ? g_strdup(path) : NULL;

	for (char *slash; above && (slash = strrchr(above, '/'));) {
		const Shown *shown;

		*slash = '\0';
		shown = g_hash_table_lookup(placing->list, above);
		if (shown ? shown->source != NULL : is_emptied(placing, above))
			return true;
	}
	return false;
}

/* The real entry at `path`, if it is to be seen there. */
static const InventoryItem *find_wanted(const Placing *placing, const char *path)
{
	const InventoryItem *item = inventory_find(placing->run->real, path);
	const Shown *shown = g_hash_table_lookup(placing->list, path);

	if (!item || item->covered || is_shadowed(placing, path))
		return NULL;
	if (S_ISDIR(item->mode))
		return (shown && shown->source) || is_emptied(placing, path) ? NULL : item;
	return shown || cage_shows_beneath(placing->run->cage, path) ? NULL : item;
}

static bool is_mine(const Placing *placing, const char *path)
{
	const char *root = placing->layer->root;

	strv_foreach(other, cage_roots(placing->run->cage)) {
		if (path_is_within(path, *other) && !path_is_within(root, *other))
			return false;
	}
	return path_is_within(path, root) && !g_str_equal(path, root);
}

static void outdate_products(Placing *placing, gint64 since, gint64 before)
{
	placing->since = MIN(placing->since, since);
	placing->before = MIN(placing->before, MAX(before, 2 * SECOND));
}

static void notice_owner_edits(Placing *placing)
{
	inventory_foreach(item, placing->run->real) {
		if (item->changed <= placing->layer->placed || item->covered || S_ISDIR(item->mode))
			continue;
		placing->redate_list = true;
		outdate_products(placing, item->modified, item->modified);
	}
}

/* ---- Taking out ---- */

static bool stays(const Placing *placing, const char *path, const LayerEntry *entry)
{
	const Shown *shown = g_hash_table_lookup(placing->list, path);
	const InventoryItem *item = inventory_find(placing->run->real, path);

	switch (entry->kind) {
	case ENTRY_LISTED:
		return shown && shown->source && entry->source == layer_source(shown);
	case ENTRY_GONE:
		return item && (S_ISDIR(item->mode) ? is_emptied(placing, path) && !shown
						    : shown && !shown->source);
	case ENTRY_REAL:
		return find_wanted(placing, path) && entry->source == item->stamp;
	case ENTRY_LITTER:
		return !shown && !item && entry->attempt == placing->run->attempt;
	default:
		return !shown && (!item || (!item->covered && !S_ISDIR(item->mode) &&
					    item->changed < entry->made));
	}
}

/* Returns whether the real file is to be copied to `path`, with the present date. */
static bool take_out(Placing *placing, const char *path, LayerEntry entry)
{
	const InventoryItem *item = find_wanted(placing, path);
	const Shown *shown = g_hash_table_lookup(placing->list, path);
	bool was_listed = entry.kind == ENTRY_LISTED || entry.kind == ENTRY_GONE;

	layer_remove(placing->layer, path);
	if (shown || (entry.kind != ENTRY_REAL && !was_listed))
		return false;
	/* As in put_deletion(); nor does one tell that a folder is back. */
	if (item ? S_ISDIR(item->mode) : entry.kind == ENTRY_LISTED)
		outdate_products(placing, entry.made, 0);
	if (!item || S_ISDIR(item->mode))
		return false;
	if ((was_listed || (entry.redated && !entry.source)) && !file_is_binary(path))
		return placing->redate_list = true;
	if (was_listed || entry.stamp)
		outdate_products(placing, entry.made, item->modified);
	return false;
}

static int deeper_first(const void *a, const void *b)
{
	return strcmp(*(char *const *)b, *(char *const *)a);
}

static void take_out_folder(Placing *placing, const char *path, const LayerEntry *entry)
{
	g_autofree char *folder = layer_locate(placing->layer, path);
	const InventoryItem *item = inventory_find(placing->run->real, path);

	if (cage_shows_beneath(placing->run->cage, path))
		return;
	if (item)
		layer_remove(placing->layer, path);
	else if (entry->attempt != placing->run->attempt && rmdir(folder) == 0)
		g_hash_table_remove(placing->layer->entries, path);
}

static bool is_real_folder(const Placing *placing, const char *path)
{
	const InventoryItem *item = find_wanted(placing, path);

	return item && S_ISDIR(item->mode);
}

/* Returns the paths of the real files that are to get the present date. */
static GPtrArray *take_out_all(Placing *placing)
{
	g_autoptr(GPtrArray) doomed = g_ptr_array_new_with_free_func(g_free);
	GPtrArray *returning = g_ptr_array_new_with_free_func(g_free);
	const LayerEntry *entry;
	const char *path;

	table_foreach(path, entry, placing->layer->entries) {
		if (entry->kind == ENTRY_FOLDER ? !is_real_folder(placing, path)
						: !stays(placing, path, entry))
			g_ptr_array_add(doomed, g_strdup(path));
	}
	g_ptr_array_sort(doomed, deeper_first);
	for (guint i = 0; i < doomed->len; i++) {
		path = doomed->pdata[i];
		entry = layer_find(placing->layer, path);
		if (entry->kind == ENTRY_FOLDER)
			take_out_folder(placing, path, entry);
		else if (take_out(placing, path, *entry))
			g_ptr_array_add(returning, g_strdup(path));
	}
	return returning;
}

/* ---- Putting in ---- */

static bool report(const Placing *placing, const char *path)
{
	return error_set_errno(placing->error, "nothing ran: cannot put '%s' into the workspace",
			       cage_shorten(placing->run->cage, path));
}

static bool make_parents(Placing *placing, const char *path);

static bool make_folder(Placing *placing, const char *path)
{
	const LayerEntry *entry = layer_find(placing->layer, path);
	const InventoryItem *item = inventory_find(placing->run->real, path);
	mode_t mode = item && S_ISDIR(item->mode) ? item->mode & ALLPERMS : 0755;
	g_autofree char *folder = NULL;

	if ((entry && entry->kind == ENTRY_FOLDER) || g_str_equal(path, placing->layer->root))
		return true;
	if (!make_parents(placing, path))
		return false;
	layer_remove(placing->layer, path);
	folder = layer_locate(placing->layer, path);
	if (mkdir(folder, 0700) != 0)
		return report(placing, path);
	chmod(folder, mode | S_IRWXU);
	layer_put(placing->layer, path, (LayerEntry){ ENTRY_FOLDER, NO_ATTEMPT });
	return true;
}

static bool make_parents(Placing *placing, const char *path)
{
	g_autofree char *parent = g_path_get_dirname(path);

	return make_folder(placing, parent);
}

/* Sets the date of what is at `path`, and notes its stamp. */
static bool set_date(const Layer *layer, const char *path, LayerEntry *entry, gint64 date)
{
	g_autofree char *file = layer_locate(layer, path);
	struct timespec time = { date / SECOND, date % SECOND };
	struct stat status;

	if (utimensat(AT_FDCWD, file, (struct timespec[]){ time, time }, AT_SYMLINK_NOFOLLOW) !=
		    0 ||
	    lstat(file, &status) != 0)
		return false;
	entry->stamp = inventory_stamp(&status);
	return true;
}

static bool copy_bytes(Placing *placing, int from, int to, gint64 size)
{
	gssize done;

	if (size == 0 || ioctl(to, FICLONE, from) == 0)
		return true;
	placing->room -= size;
	if (placing->room < 0) {
		errno = ENOSPC;
		return false;
	}
	while ((done = sendfile(to, from, NULL, CHUNK_BYTES)) > 0 &&
	       !g_cancellable_is_cancelled(placing->run->command->cancel))
		continue;
	return done == 0;
}

/* A `from` of -1 gives an empty file. */
static bool write_file(Placing *placing, const char *file, int from, mode_t mode, gint64 size)
{
	auto_fd int fd = open(file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	return fd >= 0 && (from < 0 || copy_bytes(placing, from, fd, size)) &&
	       (fchmod(fd, mode & ACCESSPERMS) == 0 || errno == EPERM);
}

static bool finish_file(Placing *placing, const char *path, bool written, LayerEntry entry,
			gint64 date)
{
	entry.made = placing->now;
	if (written && set_date(placing->layer, path, &entry, date))
		return layer_put(placing->layer, path, entry);
	if (g_cancellable_is_cancelled(placing->run->command->cancel))
		error_set(placing->error, ERR_CANCELLED, "the command was cancelled");
	else if (errno == ENOSPC)
		error_set(placing->error, ERR_LIMIT,
			  "nothing ran: the disk of '%s' has no room for the workspace of '%s'; "
			  "free some, or grant a smaller root",
			  placing->layer->folder, placing->layer->root);
	else
		report(placing, path);
	layer_remove(placing->layer, path);
	return false;
}

/* A link that was swapped in since the survey must not bring a closed file into the layer. */
static int open_real(const InventoryItem *item, int flags)
{
	struct open_how how = { .flags = flags | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS };
	auto_fd int fd = (int)syscall(SYS_openat2, AT_FDCWD, item->path, &how, sizeof how);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) != 0)
		return -1;
	errno = ENOENT;
	return (status.st_mode & S_IFMT) == (item->mode & S_IFMT) ? g_steal_fd(&fd) : -1;
}

static bool put_real(Placing *placing, const InventoryItem *item, bool redated)
{
	g_autofree char *file = layer_locate(placing->layer, item->path);
	g_autofree char *target = S_ISLNK(item->mode) ? g_file_read_link(item->path, NULL) : NULL;
	auto_fd int fd = S_ISREG(item->mode) ? open_real(item, O_RDONLY | O_NONBLOCK) : -1;
	bool is_closed = S_ISREG(item->mode) && fd < 0 && errno == EACCES;
	LayerEntry entry = { ENTRY_REAL, .redated = redated, .source = item->stamp };

	if (g_cancellable_is_cancelled(placing->run->command->cancel))
		return finish_file(placing, item->path, false, entry, 0);
	if (fd < 0 && !target && !is_closed)
		return true;
	if (!make_parents(placing, item->path))
		return false;
	return finish_file(
		placing, item->path,
		target ? symlink(target, file) == 0
		       : write_file(placing, file, fd, is_closed ? 0 : item->mode, item->size),
		entry, redated ? placing->now : item->modified);
}

static bool copy_root(Placing *placing)
{
	inventory_foreach(item, placing->run->real) {
		if (layer_find(placing->layer, item->path) || !find_wanted(placing, item->path))
			continue;
		if (S_ISDIR(item->mode) ? !make_folder(placing, item->path)
					: !put_real(placing, item, false))
			return false;
	}
	return true;
}

/* Later than the real files that come back, which may be its products. */
static gint64 date_listed(Placing *placing, const Shown *shown, const struct stat *source)
{
	gint64 saved = nanoseconds(source->st_mtim);

	if (!file_is_binary(shown->source))
		return placing->now + 1;
	outdate_products(placing, 0, saved);
	return saved;
}

static bool put_listed(Placing *placing, const char *path, const Shown *shown)
{
	g_autofree char *file = layer_locate(placing->layer, path);
	auto_fd int fd = open(shown->source, O_RDONLY | O_CLOEXEC);
	g_autofree char *target = NULL;
	struct stat status;

	if (fd < 0 || fstat(fd, &status) != 0 ||
	    (S_ISLNK(shown->mode) && !g_file_get_contents(shown->source, &target, NULL, NULL)))
		return report(placing, path);
	if (!make_parents(placing, path))
		return false;
	layer_remove(placing->layer, path);
	return finish_file(placing, path,
			   target ? symlink(target, file) == 0
				  : write_file(placing, file, fd, shown->mode, status.st_size),
			   (LayerEntry){ ENTRY_LISTED, .source = layer_source(shown) },
			   date_listed(placing, shown, &status));
}

static bool put_gone(Placing *placing, const char *path)
{
	g_autofree char *file = layer_locate(placing->layer, path);
	LayerEntry entry = { ENTRY_GONE, .made = placing->now };
	const LayerEntry *old = layer_find(placing->layer, path);

	if (old && (old->kind != ENTRY_GONE || old->stamp || !placing->layer->overlay))
		return true;
	if (!placing->layer->overlay)
		return layer_put(placing->layer, path, entry);
	return make_parents(placing, path) &&
	       finish_file(placing, path, mknod(file, S_IFCHR, 0) == 0, entry, placing->now);
}

/* No date tells make that a file has left a wildcard. */
static bool put_deletion(Placing *placing, const char *path)
{
	if (!layer_find(placing->layer, path))
		outdate_products(placing, 0, 0);
	return put_gone(placing, path);
}

static bool put_change(Placing *placing, const char *path, const Shown *shown)
{
	LayerEntry *entry = layer_find(placing->layer, path);
	const InventoryItem *item = inventory_find(placing->run->real, path);

	if (!shown->source)
		return !item || item->covered || S_ISDIR(item->mode) ||
		       cage_shows_beneath(placing->run->cage, path) || put_deletion(placing, path);
	if (!entry || entry->kind != ENTRY_LISTED)
		return put_listed(placing, path, shown);
	return !placing->redate_list || file_is_binary(shown->source) ||
	       set_date(placing->layer, path, entry, placing->now + 1) || report(placing, path);
}

static bool put_list(Placing *placing)
{
	const Shown *shown;
	const char *path;

	table_foreach(path, shown, placing->list) {
		if (is_mine(placing, path) && !is_shadowed(placing, path) &&
		    !put_change(placing, path, shown))
			return false;
	}
	table_foreach(path, path, cage_emptied(placing->run->cage)) {
		if (is_mine(placing, path) && is_emptied(placing, path) &&
		    !is_shadowed(placing, path) && !put_deletion(placing, path))
			return false;
	}
	return true;
}

static bool white_out_secrets(Placing *placing, const char *folder)
{
	if (!folder ||
	    (!g_str_equal(folder, placing->layer->root) && !is_real_folder(placing, folder)))
		return true;
	strv_foreach(name, usual_secrets) {
		g_autofree char *path = g_build_filename(folder, *name, NULL);

		if (!inventory_find(placing->run->real, path) &&
		    !layer_find(placing->layer, path) &&
		    cage_judge(placing->run->cage, path) == ACCESS_NONE && !put_gone(placing, path))
			return false;
	}
	return true;
}

/* On a network drive, saving such a file by rename can lift the mount that covers it. */
static bool blank_secrets(Placing *placing)
{
	inventory_foreach(item, placing->run->real) {
		g_autofree char *file = NULL;

		if (!item->covered || !S_ISREG(item->mode) ||
		    !stage_covers(placing->run->stage, item->path) ||
		    cage_judge(placing->run->cage, item->path) != ACCESS_NONE ||
		    is_shadowed(placing, item->path))
			continue;
		file = layer_locate(placing->layer, item->path);
		if (!make_parents(placing, item->path) ||
		    !finish_file(placing, item->path, write_file(placing, file, -1, 0400, 0),
				 (LayerEntry){ ENTRY_REAL }, placing->now))
			return false;
	}
	return true;
}

/* ---- Dating products back ---- */

typedef struct {
	gint64 date;
	const char *path;
	LayerEntry *entry;
} Product;

static int newer_first(const void *a, const void *b)
{
	gint64 one = ((const Product *)a)->date, other = ((const Product *)b)->date;

	return (one < other) - (one > other);
}

/* They keep their order, so that none of them comes to look current beside another. */
static void date_products_back(const Placing *placing)
{
	g_autoptr(GArray) products = g_array_new(FALSE, FALSE, sizeof(Product));
	gint64 date = placing->before, last = 0;
	Product product;

	table_foreach(product.path, product.entry, placing->layer->entries) {
		g_autofree char *file = NULL;
		struct stat status;

		if (product.entry->kind < ENTRY_LITTER || product.entry->made < placing->since)
			continue;
		file = layer_locate(placing->layer, product.path);
		product.date = lstat(file, &status) == 0 ? nanoseconds(status.st_mtim) : 0;
		if (product.date >= placing->before)
			g_array_append_val(products, product);
	}
	g_array_sort(products, newer_first);
	for (guint i = 0; i < products->len; i++, last = product.date) {
		product = g_array_index(products, Product, i);
		date -= product.date != last;
		set_date(placing->layer, product.path, product.entry, date);
	}
}

static bool put_all(Placing *placing, const GPtrArray *returning)
{
	const LayerRun *run = placing->run;
	struct stat top;

	for (guint i = 0; i < returning->len; i++) {
		if (!put_real(placing, inventory_find(run->real, returning->pdata[i]), true))
			return false;
	}
	if (stat(run->layer->root, &top) == 0)
		chmod(run->layer->files, (top.st_mode & ALLPERMS) | S_IRWXU);
	if (run->layer->overlay)
		return put_list(placing) && blank_secrets(placing) &&
		       white_out_secrets(placing, run->layer->root) &&
		       white_out_secrets(placing,
					 run->command->folder ?: cage_start(run->cage, NULL));
	if (!run->layer->placed)
		placing->room -= SPARE_BYTES;
	return copy_root(placing) && put_list(placing);
}

bool layer_place(const LayerRun *run, GError **error)
{
	Placing placing = { run,
			    run->layer,
			    cage_shown(run->cage),
			    g_get_real_time() * 1000,
			    .since = G_MAXINT64,
			    .before = G_MAXINT64,
			    .error = error };
	g_autoptr(GPtrArray) returning = NULL;

	notice_owner_edits(&placing);
	returning = take_out_all(&placing);
	placing.room = layer_room(run->layer);
	if (!put_all(&placing, returning)) {
		/* It is no longer known which products are stale. */
		outdate_products(&placing, 0, 0);
		date_products_back(&placing);
		return false;
	}
	if (placing.before < G_MAXINT64)
		date_products_back(&placing);
	run->layer->placed = stage_time(run->stage);
	return true;
}
