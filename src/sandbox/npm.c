/* npm rewrites an entry of its cache's index whenever it reads one, so a command gets its own. */
#include "sandbox/sandbox.h"
#include "sandbox/settings.h"

#define OWN_CACHE "/var/cache/npm"
#define INDEX "/_cacache/index-v5"
#define CONTENT "/_cacache/content-v2"
#define INDEX_LEVELS 3

bool npm_needs_cache(const Command *command, const char *start)
{
	g_autofree char *line = sandbox_print_command(command);
	g_autofree char *wanted = settings_search(line, "\\bnpx\\s+(-\\S+\\s+)*\\K[^\\s;&|]+");
	g_autofree char *installed = g_build_filename(start, "node_modules/.bin", wanted, NULL);

	/* With the network it would add to what it can only read. */
	return !command->network &&
	       ((wanted && !g_file_test(installed, G_FILE_TEST_EXISTS)) ||
		g_regex_match_simple("\\bnpm\\s+(ci|i|install|exec)\\b", line, G_REGEX_RAW, 0));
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
