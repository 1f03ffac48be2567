#include "workspace/products.h"

#include <fcntl.h>

#include "base/fd.h"

/* Folders that tools fill, known by their name or by what they hold. */
static const char *const output_names[] = { "node_modules", "__pycache__", NULL };
static const char *const output_marks[] = { "CACHEDIR.TAG", "CMakeCache.txt", "pyvenv.cfg",
					    "maven-status", "meson-private",  NULL };

/* Objects and programs, archives, Java classes, WebAssembly and LLVM's bitcode. */
static const char signatures[][4] = { { 0x7f, 'E', 'L', 'F' },
				      { '!', '<', 'a', 'r' },
				      { '\xca', '\xfe', '\xba', '\xbe' },
				      { 0, 'a', 's', 'm' },
				      { 'B', 'C', '\xc0', '\xde' } };

/* Without its list of headers, make would take an object for current. */
static const char *const header_lists[] = { "*.d", "*.dep", "*.Po", "*.Plo", "*/.depend", NULL };

static bool has_mark(const char *folder)
{
	strv_foreach(mark, output_marks) {
		g_autofree char *file = g_build_filename(folder, *mark, NULL);

		if (faccessat(AT_FDCWD, file, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
			return true;
	}
	return false;
}

static bool is_tool_folder(const Layer *layer, GHashTable *known, const char *folder)
{
	g_autofree char *inside = NULL;
	void *verdict;

	if (g_hash_table_lookup_extended(known, folder, NULL, &verdict))
		return verdict;
	inside = layer_locate(layer, folder);
	verdict = GINT_TO_POINTER(strv_has(output_names, strrchr(folder, '/') + 1) ||
				  has_mark(inside) || has_mark(folder));
	g_hash_table_insert(known, g_strdup(folder), verdict);
	return verdict;
}

gsize products_find_folder(const LayerRun *run, GHashTable *known, const char *path, gsize ignored)
{
	g_autofree char *folder = g_strdup(path);

	for (char *end = folder + strlen(run->layer->root); (end = strchr(end + 1, '/'));
	     *end = '/') {
		gsize length = end - folder;
		bool is_new;

		*end = '\0';
		is_new = !inventory_find(run->real, folder) &&
			 !cage_shows_beneath(run->cage, folder);
		if ((is_new || (ignored && length >= ignored)) &&
		    is_tool_folder(run->layer, known, folder))
			return length;
	}
	return 0;
}

bool products_is_compiled(const Layer *layer, const char *path)
{
	g_autofree char *file = layer_locate(layer, path);
	auto_fd int fd = open(file, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	char start[sizeof *signatures];
	bool has_start = fd >= 0 && read(fd, start, sizeof start) == sizeof start;

	for (guint i = 0; has_start && i < G_N_ELEMENTS(signatures); i++) {
		if (memcmp(start, signatures[i], sizeof start) == 0)
			return true;
	}
	return strv_matches(header_lists, path);
}
