#include "base/spelling.h"

#include <errno.h>
#include <sys/stat.h>

char *spelling_convert(const char *text, GNormalizeMode form)
{
	return !g_str_is_ascii(text) && g_utf8_validate(text, -1, NULL)
		       ? g_utf8_normalize(text, -1, form)
		       : g_strdup(text);
}

static char *find_entry(const char *folder, const char *name)
{
	g_autofree char *wanted = spelling_convert(name, G_NORMALIZE_NFC);
	g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);

	for (const char *entry; entries && (entry = g_dir_read_name(entries));) {
		g_autofree char *own =
			g_str_is_ascii(entry) ? NULL : spelling_convert(entry, G_NORMALIZE_NFC);

		if (g_strcmp0(own, wanted) == 0)
			return g_strdup(entry);
	}
	return NULL;
}

char *spelling_find(const char *path)
{
	GString *done = g_string_new(NULL);

	while (!g_str_is_ascii(path)) {
		gsize slashes = strspn(path, "/"), length = strcspn(path + slashes, "/");
		g_autofree char *name = g_strndup(path + slashes, length);
		g_autofree char *typed =
			g_strconcat(g_string_append_len(done, path, slashes)->str, name, NULL);
		g_autofree char *stored = NULL;
		struct stat status;

		if (!g_str_is_ascii(name) && lstat(typed, &status) < 0 && errno == ENOENT)
			stored = find_entry(done->str, name);
		g_string_append(done, stored ? stored : name);
		path += slashes + length;
	}
	return g_string_free(g_string_append(done, path), FALSE);
}
