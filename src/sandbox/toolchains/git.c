#include "sandbox/toolchains/git.h"

#include <fcntl.h>
#include <git2.h>
#include <stdlib.h>

#include "base/edits.h"
#include "sandbox/toolchains/settings.h"
#include "sandbox/toolchains/tools.h"

#define SYSTEM_SETTINGS "/etc/gitconfig"

/* Of a repository outside the roots. A name in quotes follows its section's without a dot. */
#define REPOSITORY_SETTINGS                                                                        \
	"{,worktrees/*/}{,modules/*/,modules/*/*/,modules/*/*/*/}config{,.worktree}"
#define REPOSITORY_KEYS                                                                            \
	"(?i)^(core\\.(?!ssh|gitproxy)|extensions|index|user|branch|(remote|submodule).*\\.(url|"  \
	"fetch|active)$)"

/* They name no program, address or password. */
static const char *const harmless_keys[] = {
	"user.name",
	"user.email",
	"init.defaultbranch",
	"core.autocrlf",
	"core.eol",
	"core.whitespace",
	"core.quotepath",
	"pull.rebase",
	"pull.ff",
	"safe.directory",
	"protocol.file.allow",
	"push.autosetupremote",
	"push.default",
	NULL,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_config, git_config_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_index, git_index_free)

static char *get_setting(git_config *config, const char *key)
{
	git_config_entry *entry = NULL;
	char *value = config && git_config_get_entry(&entry, config, key) == 0
			      ? g_strdup(entry->value)
			      : NULL;

	git_config_entry_free(entry);
	return value;
}

/* ---- Settings ---- */

static void append_setting(GString *out, const char *key, const char *value)
{
	g_auto(GStrv) names = g_strsplit(key, ".", 3);
	g_autoptr(GString) quoted = g_string_new(value);

	g_string_replace(quoted, "\\", "\\\\", 0);
	g_string_replace(quoted, "\"", "\\\"", 0);
	g_string_replace(quoted, "\n", "\\n", 0);
	if (names[2])
		g_string_append_printf(out, "[%s \"%s\"]\n%s", names[0], names[1], names[2]);
	else
		g_string_append_printf(out, "[%s]\n%s", names[0], names[1]);
	g_string_append_printf(out, " = \"%s\"\n", quoted->str);
}

static void append_attributes(GString *out, Strings patterns, const char *attribute)
{
	strv_foreach(pattern, patterns) {
		g_autofree char *escaped = g_strescape(*pattern, NULL);

		g_string_append_printf(out, "\"%s\" %s\n\"**/%s/**\" %s\n", escaped, attribute,
				       escaped, attribute);
	}
}

/* A closed file may have been committed once. As a binary one, no diff or search shows its lines.
 */
static char *print_closed_as_binary(const Config *config)
{
	GString *out = g_string_new(NULL);

	append_attributes(out, cage_secret_patterns(), "-diff");
	append_attributes(out, cage_public_patterns(), "!diff");
	append_attributes(out, (Strings)config->files.readable, "!diff");
	return g_string_free(out, FALSE);
}

/* The owner's own list of ignored files, or of attributes, after `ours`. */
static void share_list(Mounts *mounts, git_config *config, const char *key, const char *name,
		       const char *ours, GString *out)
{
	g_autofree char *set = get_setting(config, key);
	g_autofree char *path = set ? path_expand(set)
				    : g_build_filename(g_get_user_config_dir(), "git", name, NULL);
	g_autofree char *own = settings_read(path), *text = g_strconcat(ours, own, NULL);
	g_autofree char *shown = g_strconcat("/etc/git", name, NULL);

	if (text_is_blank(text))
		return;
	mounts_add_text(mounts, shown, text);
	append_setting(out, key, shown);
}

/* As the system's, so that a repository's and a test's own settings win. */
void git_share_settings(Substitutes *substitutes)
{
	g_autoptr(git_config) config = NULL;
	g_autoptr(GString) out = g_string_new(NULL);
	g_autofree char *attributes = print_closed_as_binary(substitutes->config);

	edits_need_libgit2();
	git_config_open_default(&config);
	strv_foreach(key, harmless_keys) {
		g_autofree char *value = get_setting(config, *key);

		if (value)
			append_setting(out, *key, value);
	}
	share_list(substitutes->mounts, config, "core.excludesfile", "ignore", "", out);
	share_list(substitutes->mounts, config, "core.attributesfile", "attributes", attributes,
		   out);
	mounts_add_text(substitutes->mounts, SYSTEM_SETTINGS, out->str);
	substitutes_set(substitutes, "GIT_CONFIG_SYSTEM", SYSTEM_SETTINGS);
}

/* ---- Repositories ---- */

static char *resolve(const char *folder, const char *way)
{
	g_autofree char *path = way ? g_canonicalize_filename(way, folder) : NULL;

	return path ? realpath(path, NULL) : NULL;
}

/* Where the path that follows `lead` in a file of `folder` leads; or NULL. */
static char *read_pointer(const char *folder, const char *name, const char *lead)
{
	g_autofree char *file = g_build_filename(folder, name, NULL), *text = settings_read(file);

	return text && g_str_has_prefix(text, lead)
		       ? resolve(folder, g_strchomp(text + strlen(lead)))
		       : NULL;
}

/* The nearest folder from `path` upward that has a `.git`; or NULL. */
static char *find_top(const char *path)
{
	for (char *folder = g_strdup(path);; text_take(&folder, g_path_get_dirname(folder))) {
		g_autofree char *git = g_build_filename(folder, ".git", NULL);

		if (g_file_test(git, G_FILE_TEST_EXISTS))
			return folder;
		if (g_str_equal(folder, "/")) {
			g_free(folder);
			return NULL;
		}
	}
}

bool git_is_checked_out(const char *path)
{
	g_autofree char *top = find_top(path);

	return top;
}

static char *find_repository(const char *top)
{
	return read_pointer(top, ".git", "gitdir: ") ?: resolve(top, ".git");
}

/* The repository of a linked work tree, and that of a submodule, name their work tree. */
static bool points_back(const char *repository, const char *top)
{
	g_autofree char *own = g_build_filename(top, ".git", NULL);
	g_autofree char *named = read_pointer(repository, "gitdir", "");
	g_autofree char *file = g_build_filename(repository, "config", NULL), *set = NULL;
	g_autoptr(git_config) config = NULL;

	if (named)
		return g_str_equal(named, own);
	edits_need_libgit2();
	git_config_open_ondisk(&config, file);
	set = get_setting(config, "core.worktree");
	named = resolve(repository, set);
	return g_strcmp0(named, top) == 0;
}

static bool is_work_tree_of(const char *repository, const char *common)
{
	g_autofree char *above = g_path_get_dirname(repository);
	g_autofree char *usual = g_build_filename(common, "worktrees", NULL);

	return g_str_equal(above, usual);
}

/* Anyone can write a pointer into a root. Only one that the repository returns is believed. */
void git_share_repository(Tools *tools, const char *folder)
{
	const Cage *cage = tools->cage;
	g_autofree char *top = find_top(folder), *repository = NULL, *common = NULL;

	if (top && cage_judge(cage, top) != ACCESS_NONE)
		repository = read_pointer(top, ".git", "gitdir: ");
	if (!repository || path_is_within_any(repository, cage_roots(cage)) ||
	    !points_back(repository, top))
		return;
	common = read_pointer(repository, "commondir", "");
	if (!common || !is_work_tree_of(repository, common))
		text_set(&common, repository);
	strv_add(&tools->unsurveyed, common);
	tools_filter_settings(tools, common, REPOSITORY_SETTINGS, REPOSITORY_KEYS);
	tools_mount_all(tools, MOUNT_HIDDEN, common, "{hooks,logs,*credentials*}");
}

char *git_find_unseen(const Cage *cage, const char *folder)
{
	g_autofree char *top = find_top(folder), *repository = top ? find_repository(top) : NULL;

	if (!repository || cage_judge(cage, repository) != ACCESS_NONE)
		return NULL;
	return read_pointer(repository, "commondir", "") ?: g_steal_pointer(&repository);
}

/* ---- Tracked files that are hidden ---- */

/* Marks the entries within `hidden`, paths from `top`, as unchanged, and adds them to `tracked`. */
static bool mark_entries(git_index *index, const char *top, Strings hidden, GStrv *tracked)
{
	bool any = false;

	strv_foreach(path, hidden) {
		const char *name = *path + strlen(top) + 1;
		const git_index_entry *entry;
		gsize at = G_MAXSIZE;

		if (!path_is_within(*path, top) || g_str_equal(*path, top) ||
		    git_index_find_prefix(&at, index, name) < 0)
			continue;
		for (; (entry = git_index_get_byindex(index, at)) &&
		       g_str_has_prefix(entry->path, name);
		     at++) {
			git_index_entry marked = *entry;

			marked.flags |= GIT_INDEX_ENTRY_VALID;
			if (!strchr("/", entry->path[strlen(name)]) ||
			    git_index_add(index, &marked) < 0)
				continue;
			strv_add(tracked, *path);
			any = true;
		}
	}
	return any;
}

/* The copy has the date of the index, by which Git knows which entries it must not trust. */
static void substitute_index(Substitutes *substitutes, const char *file, const char *top,
			     Strings hidden, GStrv *tracked)
{
	g_autoptr(git_index) real = NULL, own = NULL;
	g_autofree char *copy = NULL;
	struct stat status;
	bool whole;

	edits_need_libgit2();
	if (lstat(file, &status) < 0 || !S_ISREG(status.st_mode) ||
	    git_index_open(&real, file) < 0 || !mark_entries(real, top, hidden, tracked))
		return;
	copy = substitutes_name(substitutes);
	whole = git_index_open(&own, copy) == 0;
	for (gsize i = 0; whole && i < git_index_entrycount(real); i++)
		whole = git_index_add(own, git_index_get_byindex(real, i)) == 0;
	if (whole && git_index_write(own) == 0 &&
	    utimensat(AT_FDCWD, copy, (struct timespec[]){ status.st_atim, status.st_mtim }, 0) ==
		    0)
		mounts_add(substitutes->mounts, MOUNT_SHOWN, file, copy);
}

GStrv git_overlook_hidden(Substitutes *substitutes, const Cage *cage, Strings hidden)
{
	g_auto(GStrv) tops = NULL;
	GStrv tracked = NULL;

	strv_foreach(path, hidden) {
		g_autofree char *folder = g_path_get_dirname(*path);
		g_autofree char *top =
			path_is_within_any(folder, cage_roots(cage)) ? find_top(folder) : NULL;

		if (top)
			strv_add(&tops, top);
	}
	strv_foreach(top, tops) {
		g_autofree char *repository = find_repository(*top);
		g_autofree char *file =
			repository ? g_build_filename(repository, "index", NULL) : NULL;

		if (file && cage_judge(cage, file) == ACCESS_READ)
			substitute_index(substitutes, file, *top, hidden, &tracked);
	}
	return tracked;
}
