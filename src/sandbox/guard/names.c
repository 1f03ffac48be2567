#include "sandbox/guard/names.h"

#include "cage/inside.h"
#include "sandbox/mounts/survey.h"
#include "sandbox/mounts/walk.h"

#define MAX_REPORT_LINES 50

struct Names {
	const Cage *cage;
	const Mounts *mounts;
	GHashTable *fixed; /* the survey's paths, in lower case as some file systems ignore it */
	bool has_links;
	GStrv refused;
};

Names *names_new(const Cage *cage, const Mounts *mounts, GHashTable *known)
{
	Names *names = g_new(Names, 1);
	GHashTableIter iter;
	void *path, *what;

	*names = (Names){ cage, mounts,
			  g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
	g_hash_table_iter_init(&iter, known);
	while (g_hash_table_iter_next(&iter, &path, &what)) {
		g_hash_table_add(names->fixed, g_ascii_strdown(path, -1));
		names->has_links |= g_str_has_prefix(what, KNOWN_LINK);
	}
	return names;
}

void names_free(Names *names, GStrv *report)
{
	strv_foreach(line, names->refused)
		strv_add(report, *line);
	g_strfreev(names->refused);
	g_hash_table_unref(names->fixed);
	g_free(names);
}

bool names_have_links(const Names *names)
{
	return names->has_links;
}

static int refuse(Names *names, const char *path, const char *deed)
{
	g_autofree char *shown = text_excerpt(cage_shorten(names->cage, path), 500);
	g_autofree char *line =
		g_strdup_printf("%s is protected, so the command could not %s it", shown, deed);
	bool is_full = names->refused && g_strv_length(names->refused) >= MAX_REPORT_LINES;

	strv_add(&names->refused, is_full ? "and more" : line);
	return -EACCES;
}

/* What the kernel would refuse anyway, such as Git's lock in a read-only folder, is no news. */
static int refuse_at(Names *names, const CallerPlace *place, const char *path, const char *deed)
{
	if (faccessat(place->folder, ".", W_OK, 0) < 0 && errno == EROFS)
		return -EROFS;
	return refuse(names, path, deed);
}

static bool is_in_roots(const Names *names, const char *path)
{
	return path_is_within_any(path, cage_roots(names->cage));
}

static bool is_protected(const Names *names, const SandboxEntry *entry)
{
	g_autofree char *lower = g_ascii_strdown(entry->path, -1);

	return g_hash_table_contains(names->fixed, lower) ||
	       sandbox_judge(names->cage, entry) != ACCESS_WRITE;
}

static bool will_have(const CallerPlace *place, const char *name)
{
	struct stat status;

	return g_ascii_strcasecmp(place->name, name) == 0 ||
	       fstatat(place->folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

/*
 * Git takes any folder with these names for a repository, and obeys its configuration. A HEAD is
 * refused even alone, since sockets would do for the others, and their names can slip past us.
 */
static bool makes_repository(const CallerPlace *place)
{
	g_autofree char *lower = g_ascii_strdown(place->name, -1);

	if (!strv_has(STRINGS("head", "commondir", "objects", "refs"), lower))
		return false;
	return g_str_equal(place->name, "HEAD") ||
	       (will_have(place, "HEAD") &&
		(will_have(place, "commondir") ||
		 (will_have(place, "objects") && will_have(place, "refs"))));
}

int names_check_create(Names *names, const CallerPlace *place, unsigned char type)
{
	g_autofree char *path = place_path(place);

	if (!path)
		return -ENAMETOOLONG;
	if (is_in_roots(names, path) &&
	    (makes_repository(place) ||
	     is_protected(names, &(SandboxEntry){ place->folder, place->name, path, type })))
		return refuse_at(names, place, path, "create");
	return 0;
}

/* The kernel holds a mount point in place only against those who are in its mount namespace. */
int names_check_remove(Names *names, const CallerPlace *place)
{
	unsigned char type = IFTODT(place->status.stx_mode);
	g_autofree char *path = NULL;

	if (place->file < 0)
		return 0;
	if (!(path = place_path(place)))
		return -ENAMETOOLONG;
	if (is_in_roots(names, path) &&
	    is_protected(names, &(SandboxEntry){ place->folder, place->name, path, type }))
		return refuse_at(names, place, path, "move or remove");
	if (place->status.stx_attributes & STATX_ATTR_MOUNT_ROOT ||
	    (type == DT_DIR && mounts_is_pinned(names->mounts, path)))
		return -EBUSY;
	return 0;
}

/* Judges what the folder `name` holds as if that lay at `path`. What cannot be listed is refused.
 */
static int check_contents(Names *names, int folder, const char *name, const char *path)
{
	auto_fd int fd = openat(folder, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	g_autoptr(DIR) dir = fd < 0 ? NULL : fdopendir(fd);

	if (!dir)
		return -errno;
	folder = g_steal_fd(&fd);
	for (;;) {
		g_autofree char *inner = NULL;
		const struct dirent *found;
		SandboxEntry entry;
		int result;

		errno = 0;
		if (!(found = readdir(dir)))
			return -errno;
		if (strv_has(STRINGS(".", ".."), found->d_name))
			continue;
		inner = g_build_filename(path, found->d_name, NULL);
		entry = (SandboxEntry){ folder, found->d_name, inner,
					sandbox_type_of(folder, found) };
		if (is_protected(names, &entry))
			return refuse(names, inner, "create");
		if ((entry.type == DT_DIR || entry.type == DT_UNKNOWN) &&
		    (result = check_contents(names, folder, entry.name, inner)) < 0)
			return result;
	}
}

int names_check_arrival(Names *names, const CallerPlace *from, const CallerPlace *to)
{
	unsigned char type = IFTODT(from->status.stx_mode);
	int result = names_check_create(names, to, type);
	g_autofree char *path = NULL;

	if (result < 0 || type != DT_DIR)
		return result;
	if (!(path = place_path(to)))
		return -ENAMETOOLONG;
	return is_in_roots(names, path) ? check_contents(names, from->folder, from->name, path) : 0;
}
