/* The programs on a command's PATH, and as much of their installations as they need. */
#include "sandbox/toolchains/programs.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "cage/inside.h"
#include "sandbox/toolchains/git.h"
#include "sandbox/toolchains/settings.h"
#include "sandbox/toolchains/tools.h"

/* Of a folder on the PATH. Each program that is shown by itself takes a mount. */
#define MAX_ENTRIES 1000
#define MAX_LONE_PROGRAMS 200

/* What programs need of the folder that they are installed in. */
#define INSTALLATION "{lib,lib64,libexec,include,share}"

/* A virtual environment may have been made right in a project's folder. */
#define VIRTUAL_ENVIRONMENT "{pyvenv.cfg,bin,lib,lib64,include,share,etc/jupyter}"

/* Variables that name a folder of programs or libraries. */
static const char *const prefixes[] = { "VIRTUAL_ENV", "CONDA_PREFIX", "GOROOT",
					"GOMODCACHE",  "JAVA_HOME",    NULL };

static void mount_programs(Tools *tools, const char *folder, bool follow);

static bool is_shown(const Tools *tools, const char *real)
{
	return mounts_read(tools->mounts, real) ||
	       path_is_within_any(real, (Strings)tools->unsurveyed);
}

/* Shows the Python that a virtual environment is based on. Returns whether `prefix` is one. */
static bool mount_base(Tools *tools, const char *prefix, bool follow)
{
	g_autofree char *file = g_build_filename(prefix, "pyvenv.cfg", NULL);
	g_autofree char *text = settings_read(file);
	g_autofree char *base = follow ? settings_search(text, "^home *= *\\K[^\\r\\n]+") : NULL;

	if (base)
		mount_programs(tools, base, false);
	return text;
}

/* A folder that a toolchain has made. Without `follow`, its base is left out. */
static void mount_prefix(Tools *tools, const char *prefix, bool follow)
{
	g_autofree char *real = tools_reach(tools, prefix);

	if (!real)
		return;
	tools_mount_all(tools, MOUNT_READ, real,
			mount_base(tools, real, follow) ? VIRTUAL_ENVIRONMENT : ".");
	tools_mount_all(tools, MOUNT_HIDDEN, real,
			"{,envs/*/}{.condarc,.env,pip.conf,etc/npmrc,conda-meta/state,"
			"etc/conda/activate.d,bin/{pre,post}activate}");
	tools_filter_settings(tools, real, "conf/settings.xml", NULL);
}

/* What lies beside the owner's own programs may be a project, with closed files in it. */
static void mount_installation(Tools *tools, const char *prefix, const char *pattern)
{
	g_auto(GStrv) parts = tools_find(prefix, pattern);

	strv_foreach(part, parts) {
		g_autofree char *real = tools_reach(tools, *part);

		if (!real || is_shown(tools, real) || path_is_within(tools->home, real))
			continue;
		if (path_is_within(real, tools->home) || git_is_checked_out(real))
			strv_add(&tools->unsurveyed, real);
		else
			tools_mount(tools, MOUNT_READ, real);
	}
}

static bool is_for_programs(const char *folder)
{
	return strv_matches(STRINGS("*/bin", "*/sbin", "*.bin", "*-bin", "*_bin", "*/shims"),
			    folder);
}

/* A folder that is for programs alone, and as much of the installation around it as they need. */
static void mount_programs(Tools *tools, const char *folder, bool follow)
{
	g_autofree char *plain = g_canonicalize_filename(folder, "/");
	g_autofree char *prefix = g_path_get_dirname(plain);
	g_autofree char *real = NULL;
	g_auto(GStrv) marks = NULL;

	if (!is_for_programs(plain) || !(real = tools_reach(tools, folder)) ||
	    path_is_within(real, "/usr") || path_is_within(tools->home, real))
		return;
	marks = tools_find(prefix,
			   "{pyvenv.cfg,conda-meta,pkg/tool,lib/modules,Cellar,bin/m2.conf}");
	if (marks) {
		mount_prefix(tools, prefix, follow);
		return;
	}
	strv_add(&tools->unsurveyed, real);
	if (!strv_has(STRINGS(tools->home, g_get_home_dir()), prefix) &&
	    !g_str_has_suffix(prefix, "/.local"))
		mount_installation(tools, prefix, INSTALLATION);
}

bool programs_is_one(const char *path)
{
	bool may_run = g_file_test(path, G_FILE_TEST_IS_REGULAR) && access(path, X_OK) == 0;
	auto_fd int fd = may_run ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
	char start[5] = "";

	return fd >= 0 && read(fd, start, 4) == 4 &&
	       (g_str_has_prefix(start, "#!") || g_str_equal(start, "\177ELF"));
}

/* A program that npm has installed needs the rest of its package, and the packages beside that. */
static void mount_packages(Tools *tools, const char *program)
{
	const char *inner = strstr(program, "/node_modules/");
	g_autofree char *prefix = inner ? g_strndup(program, inner + 1 - program) : NULL;

	if (prefix)
		tools_mount_all(tools, MOUNT_READ, prefix, "node_modules");
}

/* One program of a folder on the PATH; if it is a link, what that leads to. */
static void mount_program(Tools *tools, const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	g_autofree char *link = g_file_read_link(path, NULL);
	g_autofree char *target = g_canonicalize_filename(link ?: name, folder);
	g_autofree char *real = link ? tools_resolve(tools, folder, link) : g_strdup(path);
	g_autofree char *home = real ? g_path_get_dirname(real) : NULL;
	g_autofree char *prefix = real ? g_path_get_dirname(home) : NULL;

	/* The environments of pipx and uv are shown already, but their Python may lie anywhere. */
	if (real && !g_str_equal(home, folder) && is_shown(tools, real))
		mount_base(tools, prefix, true);
	if (!real || (is_shown(tools, path) && is_shown(tools, target) && is_shown(tools, real)) ||
	    !programs_is_one(real))
		return;
	g_free(tools_reach(tools, path));
	g_free(tools_reach(tools, target));
	if (is_shown(tools, real) || tools->lone_programs++ >= MAX_LONE_PROGRAMS)
		return;
	mount_packages(tools, real);
	mount_programs(tools, home, true);
	if (is_shown(tools, real))
		return;
	strv_add(&tools->unsurveyed, real);
	if (!path_is_within(tools->home, home))
		mount_installation(tools, home, "{lib,lib64,libexec}");
}

/* WSL puts Windows' folders on the PATH, which are large and slow. */
static bool may_hold_strangers(const char *folder)
{
	struct statfs disk;

	return (!path_is_within(folder, "/usr") || path_is_within(folder, "/usr/local")) &&
	       statfs(folder, &disk) == 0 && disk.f_type != V9FS_MAGIC;
}

/* Of a folder that may hold anything, such as ~/tools, only the programs are shown. */
static void mount_each_program(Tools *tools, const char *folder)
{
	g_autofree char *real = tools_reach(tools, folder);
	g_autoptr(DIR) listing = real && may_hold_strangers(real) ? opendir(real) : NULL;
	bool is_whole = listing && is_shown(tools, real);
	const struct dirent *entry;

	for (int i = 0; listing && i < MAX_ENTRIES && (entry = readdir(listing)); i++) {
		if (entry->d_type != DT_DIR && (entry->d_type != DT_REG || !is_whole))
			mount_program(tools, real, entry->d_name);
	}
}

void programs_mount(Tools *tools)
{
	g_auto(GStrv) folders = g_strsplit(tools_get_variable(tools, "PATH") ?: "", ":", -1);

	strv_foreach(variable, prefixes) {
		if (tools_get_variable(tools, *variable))
			mount_prefix(tools, tools_get_variable(tools, *variable), true);
	}
	strv_foreach(folder, folders)
		mount_programs(tools, *folder, true);
	strv_foreach(folder, folders)
		mount_each_program(tools, *folder);
}
