#include "sandbox/mounts/walk.h"

#include <dirent.h>
#include <fcntl.h>

#include "cage/inside.h"

/* A folder past these could hide a name from the search, so it counts as closed. */
#define MAX_DEPTH 100
#define MAX_PATH_BYTES 3500

typedef enum {
	ZONE_OWN,
	ZONE_FIXTURES, /* test data and vendored code: their keys are made up, and tests need them
			*/
	ZONE_PACKAGES, /* installed packages: published files, whatever their names */
} Zone;

static const struct {
	const char *folder;
	Zone zone;
} zones[] = {
	{ "node_modules", ZONE_PACKAGES }, { "site-packages", ZONE_PACKAGES },
	{ "testdata", ZONE_FIXTURES },	   { "fixtures", ZONE_FIXTURES },
	{ "__fixtures__", ZONE_FIXTURES }, { "vendor", ZONE_FIXTURES },
};

typedef struct {
	const Cage *cage;
	GString *path;
	SandboxVisit visit;
	void *data;
} Walk;

static Zone zone_of(const char *folder, Zone outer)
{
	for (guint i = 0; i < G_N_ELEMENTS(zones); i++) {
		if (g_str_equal(folder, zones[i].folder))
			return MAX(zones[i].zone, outer);
	}
	return outer;
}

bool sandbox_is_git_head(const SandboxEntry *entry)
{
	int folder = entry->folder;

	return g_str_equal(entry->name, "HEAD") && (faccessat(folder, "commondir", F_OK, 0) == 0 ||
						    (faccessat(folder, "objects", F_OK, 0) == 0 &&
						     faccessat(folder, "refs", F_OK, 0) == 0));
}

/* The cage's verdict, eased in the zones. The survey hides closed paths wherever they lie. */
static Access judge(const Walk *walk, const SandboxEntry *entry, Zone zone, int depth)
{
	Access access;

	if (entry->type == DT_DIR && (depth >= MAX_DEPTH || walk->path->len > MAX_PATH_BYTES))
		return ACCESS_NONE;
	if (sandbox_is_git_head(entry))
		return ACCESS_READ;
	if (zone == ZONE_PACKAGES && !g_str_equal(entry->name, ".git"))
		return ACCESS_WRITE;
	access = cage_judge(walk->cage, entry->path);
	if (zone == ZONE_FIXTURES && access == ACCESS_NONE && entry->type == DT_REG &&
	    entry->name[0] != '.' && !strstr(entry->name, ".env"))
		return ACCESS_WRITE;
	return access;
}

Access sandbox_judge(const Cage *cage, const SandboxEntry *entry)
{
	const char *root = policy_root(cage, entry->path, &(Access){ 0 });
	g_autoptr(GString) path = g_string_new(entry->path);
	g_auto(GStrv) names = g_strsplit(root ? entry->path + strlen(root) : "", "/", -1);
	int depth = (int)g_strv_length(names) - 2; /* less the empty first name, and its own */
	Zone zone = ZONE_OWN;

	for (int i = 1; i <= depth; i++)
		zone = zone_of(names[i], zone);
	return judge(&(Walk){ .cage = cage, .path = path }, entry, zone, depth);
}

unsigned char sandbox_type_of(int folder, const struct dirent *found)
{
	struct stat status;

	if (found->d_type != DT_UNKNOWN ||
	    fstatat(folder, found->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return found->d_type;
	return IFTODT(status.st_mode);
}

static bool is_root(const Cage *cage, const char *path)
{
	return strv_has(cage_roots(cage), path) || strv_has(cage_read_roots(cage), path);
}

static void walk_folder(Walk *walk, const SandboxEntry *outer, Zone zone, int depth)
{
	auto_fd int fd =
		openat(outer->folder, outer->name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	DIR *dir = fd < 0 ? NULL : fdopendir(fd);
	gsize length = walk->path->len;

	if (!dir)
		return;
	for (struct dirent *found; (found = readdir(dir));) {
		SandboxEntry entry = { .folder = fd,
				       .name = found->d_name,
				       .outer = outer->access };
		Access access;

		if (g_str_equal(entry.name, ".") || g_str_equal(entry.name, ".."))
			continue;
		g_string_append_c(g_string_truncate(walk->path, length), '/');
		entry.path = g_string_append(walk->path, entry.name)->str;
		entry.type = sandbox_type_of(fd, found);
		if (entry.type == DT_DIR && is_root(walk->cage, entry.path))
			continue;
		access = judge(walk, &entry, zone, depth);
		entry.access = MIN(access, entry.outer);
		if (walk->visit(walk->data, &entry) && entry.type == DT_DIR && depth < MAX_DEPTH)
			walk_folder(walk, &entry, zone_of(entry.name, zone), depth + 1);
	}
	closedir(dir);
	fd = -1;
}

static void walk_from(const Cage *cage, const char *files, const char *top, Access access,
		      SandboxVisit visit, void *data)
{
	g_autoptr(GString) path = g_string_new(top);
	Walk walk = { .cage = cage, .path = path, .visit = visit, .data = data };

	walk_folder(&walk, &(SandboxEntry){ .folder = AT_FDCWD, .name = files, .access = access },
		    ZONE_OWN, 0);
}

void sandbox_walk(const Cage *cage, const char *top, Access access, SandboxVisit visit, void *data)
{
	walk_from(cage, top, top, access, visit, data);
}

void sandbox_walk_as(const Cage *cage, const char *files, const char *top, SandboxVisit visit,
		     void *data)
{
	walk_from(cage, files, top, ACCESS_WRITE, visit, data);
}
