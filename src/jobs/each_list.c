/* Which files get an item. */
#include <unistd.h>

#include "base/fd.h"
#include "cage/glob.h"
#include "files/document.h"
#include "jobs/each.h"

#define SNIFFED_BYTES 8192

static bool is_binary(const Cage *cage, const char *path)
{
	struct stat status;
	auto_fd int file = cage_open(cage, path, &status, NULL);
	char head[SNIFFED_BYTES];
	gssize length = file < 0 ? 0 : pread(file, head, sizeof head, 0);
	g_autoptr(GBytes) bytes = g_bytes_new_static(head, MAX(length, 0));
	g_auto(Document) document = { 0 };

	return !document_open(&document, bytes);
}

static bool is_named(const Cage *cage, Strings entries, const char *path)
{
	return strv_has(entries, path) || strv_has(entries, cage_shorten(cage, path));
}

/* The pictures in a folder of code are not meant. Where there is nothing else, they are. */
static void drop_binaries(const Cage *cage, Strings entries, GStrv *paths)
{
	g_auto(GStrv) kept = NULL;
	bool has_text = false;

	strv_foreach(path, *paths) {
		bool is_text = !is_binary(cage, *path);

		has_text |= is_text;
		if (is_text || is_named(cage, entries, *path))
			strv_add(&kept, *path);
	}
	if (!has_text)
		return;
	g_strfreev(*paths);
	*paths = g_steal_pointer(&kept);
}

GStrv each_list_files(const Order *order, const Cage *cage, GCancellable *cancel, GError **error)
{
	g_auto(GStrv) paths = glob_list(cage, (Strings)order->each, EACH_MAX_FILES, cancel, error);

	drop_binaries(cage, (Strings)order->each, &paths);
	if (paths && *paths)
		return g_steal_pointer(&paths);
	if (paths)
		error_set(error, ERR_NOT_FOUND,
			  "no file matches, or Git ignores all that do; check the glob");
	error_locate(error, "each");
	return NULL;
}
