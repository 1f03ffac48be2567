#include "web/page_cache.h"

#include <glib/gstdio.h>

/* The configuration is part of the name, since a change to it may withdraw the right to a page. */
static char *locate(const Config *config, GUri *url)
{
	g_autofree char *address = g_uri_to_string_partial(url, G_URI_HIDE_FRAGMENT);
	g_autofree char *key = g_strconcat(address, "\n", config->source, NULL);
	g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);

	return g_build_filename(config->state_dir, "pages", name, NULL);
}

/* In microseconds; 0 for a file that is not there. */
static gint64 written_at(const char *path)
{
	struct stat status;

	if (stat(path, &status) < 0)
		return 0;
	return status.st_mtim.tv_sec * (gint64)G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000;
}

/* Returns whether the cache was full. */
static bool drop_oldest(const char *folder, int room)
{
	g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
	g_autofree char *oldest = NULL;
	gint64 earliest = G_MAXINT64;
	const char *name;
	int count = 0;

	for (; dir && (name = g_dir_read_name(dir)); count++) {
		g_autofree char *path = g_build_filename(folder, name, NULL);
		gint64 time = written_at(path);

		if (time < earliest) {
			earliest = time;
			g_free(oldest);
			oldest = g_steal_pointer(&path);
		}
	}
	return count >= room && oldest && g_unlink(oldest) == 0;
}

void page_cache_put(const Config *config, GUri *url, GBytes *text)
{
	g_autofree char *path = locate(config, url);
	g_autofree char *folder = g_path_get_dirname(path);

	/* With no file to replace, the write is atomic and yet does not wait for the disk. */
	g_unlink(path);
	g_mkdir_with_parents(folder, 0700);
	while (drop_oldest(folder, config->cache.pages))
		;
	g_file_set_contents_full(path, g_bytes_get_data(text, NULL), g_bytes_get_size(text),
				 G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
				 0600, NULL);
}

void page_cache_drop(const Config *config, GUri *url)
{
	g_autofree char *path = locate(config, url);

	g_unlink(path);
}

GBytes *page_cache_get(const Config *config, GUri *url)
{
	g_autofree char *path = locate(config, url);
	bool recent = g_get_real_time() - written_at(path) <
		      config->cache.page_seconds * G_TIME_SPAN_SECOND;
	g_autoptr(GMappedFile) file = recent ? g_mapped_file_new(path, FALSE, NULL) : NULL;

	return file && g_mapped_file_get_length(file) ? g_mapped_file_get_bytes(file) : NULL;
}
