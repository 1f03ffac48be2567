/* npm rewrites an entry of its cache's index whenever it reads one, so a command gets its own. */
#include "sandbox/toolchains/npm.h"

#define OWN_CACHE "/var/cache/npm"
#define INDEX "/_cacache/index-v5"
#define CONTENT "/_cacache/content-v2"
#define INDEX_LEVELS 3

bool npm_needs_cache(const char *recipes, const char *start)
{
	g_auto(GStrv) parts = g_regex_split_simple("\\bnpx\\s+(?:-\\S+\\s+)*([^\\s;&|\"]+)",
						   recipes, G_REGEX_RAW, 0);

	for (guint i = 1; i < g_strv_length(parts); i += 2) {
		g_autofree char *installed =
			g_build_filename(start, "node_modules/.bin", parts[i], NULL);

		if (!g_file_test(installed, G_FILE_TEST_EXISTS))
			return true;
	}
	return g_regex_match_simple("\\bnpm\\s+(ci|i|install|exec)\\b", recipes, G_REGEX_RAW, 0);
}

void npm_share_cache(Substitutes *substitutes, const char *cache)
{
	g_autofree char *index = g_strconcat(cache, INDEX, NULL);
	g_autofree char *content = g_strconcat(cache, CONTENT, NULL);
	g_autofree char *own = substitutes_name(substitutes);
	g_autofree char *own_index = g_strconcat(own, INDEX, NULL);

	if (!g_file_test(content, G_FILE_TEST_IS_DIR))
		return;
	substitutes_mirror(index, own_index, INDEX_LEVELS, NULL, NULL);
	mounts_add(substitutes->mounts, MOUNT_READ, index, NULL);
	mounts_add(substitutes->mounts, MOUNT_WRITE, OWN_CACHE, own);
	mounts_add(substitutes->mounts, MOUNT_SHOWN, OWN_CACHE CONTENT, content);
	substitutes_set(substitutes, "npm_config_cache", OWN_CACHE);
}
