#include "workspace/layer.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

#include "base/error.h"
#include "base/fd.h"
#include "store/tree.h"

/* The version, whether it is an overlay, `placed`, and each path with its LayerEntry's members. */
#define TABLE_TYPE "(ubxa(ayiibbttx))"
#define TABLE_VERSION 1

#define SNIFF_BYTES 8000

static char *locate_table(const Layer *layer)
{
	return g_build_filename(layer->folder, "table", NULL);
}

static void save_table(const Layer *layer)
{
	g_auto(GVariantBuilder) rows = G_VARIANT_BUILDER_INIT((const GVariantType *)"a(ayiibbttx)");
	g_autofree char *file = locate_table(layer);
	g_autoptr(GVariant) table = NULL;
	const LayerEntry *entry;
	const char *path;

	table_foreach(path, entry, layer->entries)
		g_variant_builder_add(&rows, "(^ayiibbttx)", path, entry->kind, entry->attempt,
				      entry->redated, entry->spared, entry->source, entry->stamp,
				      entry->made);
	table = g_variant_ref_sink(
		g_variant_new(TABLE_TYPE, TABLE_VERSION, layer->overlay, layer->placed, &rows));
	g_file_set_contents_full(file, g_variant_get_data(table), g_variant_get_size(table),
				 G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL);
}

/* Takes the table off the disk, so that a crash leaves none that is out of date. */
static bool take_table(Layer *layer)
{
	g_autofree char *file = locate_table(layer);
	g_autoptr(GMappedFile) mapped = g_mapped_file_new(file, FALSE, NULL);
	g_autoptr(GBytes) bytes = mapped ? g_mapped_file_get_bytes(mapped) : NULL;
	g_autoptr(GVariant) table = NULL;
	g_autoptr(GVariantIter) rows = NULL;
	LayerEntry entry = { 0 };
	gboolean overlay, redated, spared;
	const char *path;
	guint version;

	if (!bytes || unlink(file) != 0)
		return false;
	table = g_variant_ref_sink(
		g_variant_new_from_bytes(G_VARIANT_TYPE(TABLE_TYPE), bytes, FALSE));
	g_variant_get(table, TABLE_TYPE, &version, &overlay, &layer->placed, &rows);
	layer->overlay = overlay;
	while (g_variant_iter_next(rows, "(^&ayiibbttx)", &path, &entry.kind, &entry.attempt,
				   &redated, &spared, &entry.source, &entry.stamp, &entry.made)) {
		entry.redated = redated;
		entry.spared = spared;
		layer_put(layer, path, entry);
	}
	return version == TABLE_VERSION;
}

static void layer_free(Layer *layer)
{
	g_hash_table_unref(layer->entries);
	g_free(layer->root);
	g_free(layer->folder);
	g_free(layer->files);
	g_free(layer->work);
	g_free(layer);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Layer, layer_free)

void layer_close(Layer *layer)
{
	save_table(layer);
	layer_free(layer);
}

static bool start_empty(Layer *layer, GError **error)
{
	g_hash_table_remove_all(layer->entries);
	layer->placed = 0;
	return (tree_remove(layer->folder) && g_mkdir_with_parents(layer->files, 0700) == 0 &&
		mkdir(layer->work, 0700) == 0) ||
	       error_set_errno(error, "nothing ran: cannot make the workspace '%s'", layer->folder);
}

/* Without them an overlay is mounted all the same, and fails when a folder is replaced. */
static bool has_attributes(const char *folder)
{
	return setxattr(folder, "user.geselle", "", 0, 0) == 0;
}

Layer *layer_open(const char *home, const Stage *stage, const Inventory *real, const char *kind,
		  GError **error)
{
	g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, real->root, -1);
	g_autoptr(Layer) layer = g_new0(Layer, 1);
	bool must_overlay = g_str_equal(kind, "overlay");
	/* An overlay in a user namespace cannot copy up a file whose owner or group it lacks. */
	bool may_overlay = must_overlay || (g_str_equal(kind, "auto") && !real->foreign);

	layer->root = g_strdup(real->root);
	layer->folder = g_strdup_printf("%s/%.16s", home, name);
	layer->files = g_build_filename(layer->folder, "files", NULL);
	layer->work = g_build_filename(layer->folder, "work", NULL);
	layer->entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	if (take_table(layer) && (layer->overlay ? may_overlay : !must_overlay))
		return g_steal_pointer(&layer);
	if (!start_empty(layer, error))
		return NULL;
	layer->overlay = may_overlay && has_attributes(layer->work) &&
			 stage_can_overlay(stage, layer->root, layer->files, layer->work);
	if (layer->overlay || !must_overlay)
		return g_steal_pointer(&layer);
	error_set(error, ERR_DENIED,
		  "nothing ran: no overlay can be mounted on '%s'; set 'sandbox.workspace' to "
		  "\"auto\"",
		  layer->root);
	return NULL;
}

char *layer_locate(const Layer *layer, const char *path)
{
	return g_strconcat(layer->files, path + strlen(layer->root), NULL);
}

LayerEntry *layer_put(Layer *layer, const char *path, LayerEntry entry)
{
	LayerEntry *kept = layer_find(layer, path);

	if (!kept)
		g_hash_table_insert(layer->entries, g_strdup(path), kept = g_new(LayerEntry, 1));
	*kept = entry;
	return kept;
}

static gboolean lies_within(void *path, void *entry, void *folder)
{
	return path_is_within(path, folder);
}

void layer_remove(Layer *layer, const char *path)
{
	g_autofree char *file = layer_locate(layer, path);

	if (unlink(file) == 0 || errno != EISDIR || rmdir(file) == 0) {
		g_hash_table_remove(layer->entries, path);
		return;
	}
	tree_remove(file);
	g_hash_table_foreach_remove(layer->entries, lies_within, (void *)path);
}

gint64 layer_room(const Layer *layer)
{
	struct statvfs disk;

	/* Some file systems report no size at all. */
	if (statvfs(layer->files, &disk) != 0 || disk.f_blocks == 0)
		return G_MAXINT64;
	return (gint64)(disk.f_bavail * disk.f_frsize);
}

guint64 layer_source(const Shown *shown)
{
	g_autofree char *digits = g_strndup(strrchr(shown->source, '/') + 1, 16);

	return (g_ascii_strtoull(digits, NULL, 16) ^ shown->mode << 1) | 1;
}

bool file_is_binary(const char *file)
{
	auto_fd int fd = open(file, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	char start[SNIFF_BYTES];
	gssize length = fd < 0 ? 0 : read(fd, start, sizeof start);

	return length > 0 && memchr(start, '\0', length);
}
