/*
 * From a typed path to an open file. Whatever is opened is opened by a canonical name that has been
 * judged, with links forbidden: a link swapped in after the judgement makes the open fail.
 */
#include "base/spelling.h"
#include "cage/inside.h"

typedef struct {
	char *path; /* canonical */
	int fd;	    /* -1 when nothing is there */
	struct stat status;
} Opened;

static void opened_clear(Opened *opened)
{
	g_free(opened->path);
	fd_close(&opened->fd);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Opened, opened_clear)

static char *make_absolute(const Cage *cage, const char *path, GError **error)
{
	const char *start;

	if (strnlen(path, PATH_MAX) == PATH_MAX) {
		error_set(error, ERR_LIMIT, "the path is longer than %d bytes; name a file",
			  PATH_MAX);
		return NULL;
	}
	if (path[0] == '/' || (path[0] == '~' && (path[1] == '/' || !path[1])))
		return path_expand(path);
	start = cage_start(cage, error);
	return start ? g_strconcat(start, "/", path, NULL) : NULL;
}

/* Whether a path is canonical, provided that no link is in it. */
static bool looks_canonical(const char *path)
{
	for (const char *name = path; (name = strchr(name, '/'));) {
		gsize dots = strspn(++name, ".");

		if (dots <= 2 && (name[dots] == '/' || !name[dots]))
			return false;
	}
	return true;
}

static bool report_failure(const Cage *cage, const char *path, GError **error)
{
	const char *name = cage_shorten(cage, path);

	if (errno == ELOOP)
		return error_set(error, ERR_CONFLICT,
				 "'%s' is a link that loops or keeps changing; name the real file",
				 name);
	if (errno == ENOTDIR)
		return error_set(error, ERR_INVALID,
				 "'%s' lies beneath a file, not a folder; check the path", name);
	if (errno == ENOSYS)
		return error_set(error, ERR_IO, "openat2() is missing; use Linux 5.6 or later");
	return error_set_errno(error, "cannot open '%s'", name);
}

/* Errors speak of the path as it was typed, and so tell nothing of what lies outside. */
static char *resolve_judged(const Cage *cage, const char *path, Access wanted, GError **error)
{
	g_autofree char *named = g_canonicalize_filename(path, NULL);
	g_autofree char *stored = spelling_find(path);
	g_autofree char *unfollowed = g_canonicalize_filename(stored, NULL);
	g_autofree char *real = canonical_path_in(cage->view, stored);
	Access granted;

	if (!real) {
		report_failure(cage, path, error);
		return NULL;
	}
	/* A link named ".env" or ".claude" says what its target is. */
	if (!policy_require(cage, real, named, wanted, error) ||
	    (policy_root(cage, unfollowed, &granted) &&
	     !policy_require(cage, unfollowed, named, wanted, error)))
		return NULL;
	return g_steal_pointer(&real);
}

static bool may_mean_another(const char *path)
{
	return errno == ELOOP || (errno == ENOENT && !g_str_is_ascii(path));
}

/* An absent file is a success. Most paths have no link in them, and take one call. */
static bool open_judged(const Cage *cage, const char *typed, Access wanted, int flags,
			Opened *opened, GError **error)
{
	g_autofree char *path = make_absolute(cage, typed, error);
	bool direct = path && looks_canonical(path) && cage_judge(cage, path) >= wanted;

	opened->fd = direct ? view_open(cage->view, path, flags, &opened->status) : -1;
	if (!path)
		return false;
	if (direct && (opened->fd >= 0 || !may_mean_another(path))) {
		opened->path = g_steal_pointer(&path);
	} else {
		opened->path = resolve_judged(cage, path, wanted, error);
		if (!opened->path)
			return false;
		opened->fd = view_open(cage->view, opened->path, flags, &opened->status);
	}
	if (opened->fd >= 0 || errno == ENOENT)
		return true;
	return report_failure(cage, opened->path, error);
}

static bool has_only_open_names(const Cage *cage, const struct stat *status)
{
	g_auto(GStrv) names = links_find(cage, status);

	return names;
}

static bool check_readable(const Cage *cage, const Opened *opened, GError **error)
{
	const struct stat *status = &opened->status;
	const char *name = cage_shorten(cage, opened->path);

	if (opened->fd < 0)
		return suggest_path(cage, opened->path, error);
	if (S_ISDIR(status->st_mode))
		return error_set(error, ERR_INVALID, "'%s' is a folder; name a file in it", name);
	if (!S_ISREG(status->st_mode))
		return error_set(error, ERR_INVALID, "'%s' is a pipe or a device; name a file",
				 name);
	if (status->st_nlink > 1 && !policy_trusts_links(cage, opened->path, status) &&
	    !has_only_open_names(cage, status))
		return error_set(error, ERR_DENIED,
				 "'%s' is a hard link, perhaps to a closed file; have the user "
				 "replace it by a copy, or list its name in 'files.readable'",
				 name);
	return true;
}

static bool take_content(const Cage *cage, Opened *opened, CageFile *file, GError **error)
{
	const char *name = cage_shorten(cage, opened->path);
	int limit = cage->config->limits.file_bytes;

	if (!check_readable(cage, opened, error))
		return false;
	file->bytes = disk_read(opened->fd, &opened->status, limit);
	if (!file->bytes && errno == EFBIG)
		return error_set(error, ERR_LIMIT,
				 "'%s' is larger than %d bytes; work without it, or have the user "
				 "raise 'limits.file_bytes'",
				 name, limit);
	if (!file->bytes)
		return error_set_errno(error, "cannot read '%s'", name);
	file->mode = opened->status.st_mode & ALLPERMS;
	file->path = g_steal_pointer(&opened->path);
	return true;
}

void cage_file_clear(CageFile *file)
{
	g_free(file->path);
	g_bytes_unref(file->bytes);
	*file = (CageFile){ 0 };
}

bool cage_read(const Cage *cage, const char *path, CageFile *file, GError **error)
{
	g_auto(Opened) opened = { .fd = -1 };

	return open_judged(cage, path, ACCESS_READ, O_PEEK, &opened, error) &&
	       take_content(cage, &opened, file, error);
}

int cage_open(const Cage *cage, const char *path, struct stat *status, GError **error)
{
	g_auto(Opened) opened = { .fd = -1 };

	if (!open_judged(cage, path, ACCESS_READ, O_PEEK, &opened, error) ||
	    !check_readable(cage, &opened, error))
		return -1;
	*status = opened.status;
	return g_steal_fd(&opened.fd);
}

/* Renaming a new file into place would get round both of these. */
static bool check_replaceable(const Cage *cage, const Opened *opened, GError **error)
{
	const char *name = cage_shorten(cage, opened->path);

	if (!S_ISREG(opened->status.st_mode))
		return true;
	if (opened->status.st_nlink > 1 &&
	    !links_check_writable(cage, opened->path, &opened->status, error))
		return false;
	if (!(opened->status.st_mode & 0222) ||
	    (!view_find(cage->view, opened->path) && access(opened->path, W_OK) != 0))
		return error_set(error, ERR_DENIED,
				 "'%s' is read-only on disk; leave it, or have the user make it "
				 "writable",
				 name);
	return true;
}

bool cage_prepare(const Cage *cage, const char *path, CageFile *file, GError **error)
{
	g_auto(Opened) opened = { .fd = -1 };

	if (!open_judged(cage, path, ACCESS_WRITE, O_PEEK, &opened, error) ||
	    !standin_check(cage, opened.path, error))
		return false;
	if (opened.fd >= 0)
		return check_replaceable(cage, &opened, error) &&
		       take_content(cage, &opened, file, error);
	if (g_str_has_suffix(path, "/") || strv_has((Strings)cage->roots, opened.path))
		return error_set(error, ERR_INVALID,
				 "'%s' names a folder; write a file in it, which makes the folder",
				 path);
	file->path = g_steal_pointer(&opened.path);
	return true;
}

bool cage_prepare_name(const Cage *cage, const char *path, CageFile *file, GError **error)
{
	struct stat status;
	bool exists = view_stat(cage->view, path, &status);
	char *target;

	if (!exists && errno != ENOENT)
		return report_failure(cage, path, error);
	if (exists && !S_ISLNK(status.st_mode) && !S_ISDIR(status.st_mode))
		return cage_prepare(cage, path, file, error);
	if (!policy_require(cage, path, path, ACCESS_WRITE, error) ||
	    !standin_check(cage, path, error))
		return false;
	target = view_read_link(cage->view, path);
	file->path = g_strdup(path);
	file->bytes = target ? g_bytes_new_take(target, strlen(target)) : NULL;
	file->mode = target ? S_IFLNK | ACCESSPERMS : 0;
	return true;
}

char *cage_resolve(const Cage *cage, const char *path, struct stat *status, GError **error)
{
	g_auto(Opened) opened = { .fd = -1 };

	if (!open_judged(cage, path, ACCESS_READ, O_PATH, &opened, error))
		return NULL;
	if (opened.fd < 0) {
		suggest_path(cage, opened.path, error);
		return NULL;
	}
	if (status)
		*status = opened.status;
	return g_steal_pointer(&opened.path);
}
