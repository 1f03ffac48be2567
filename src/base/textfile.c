#include "base/textfile.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/fd.h"

#define MAX_LINKS 40

static char *decode(const char *path, const char *bytes, gsize length, GError **error)
{
	const char *wide = g_str_has_prefix(bytes, "\xff\xfe")	 ? "UTF-16LE"
			   : g_str_has_prefix(bytes, "\xfe\xff") ? "UTF-16BE"
								 : NULL;
	g_autofree char *text =
		wide ? g_convert(bytes, length, "UTF-8", wide, NULL, &length, NULL) : NULL;
	const char *bad = bytes = text ? text : bytes;
	guint line = 1;

	if (g_utf8_validate_len(bytes, length, &bad))
		return g_strdup(bytes);
	for (; bytes < bad; bytes++)
		line += *bytes == '\n';
	error_set(error, ERR_INVALID, "%s: line %u: the text is not UTF-8; save it as UTF-8", path,
		  line);
	return NULL;
}

char *textfile_read(const char *path, gsize limit, GError **error)
{
	g_autofree char *bytes = NULL;
	struct stat status;
	gsize length;

	if (stat(path, &status) < 0) {
		if (errno == ENOENT)
			return g_strdup("");
		error_set_errno(error, "cannot read '%s'", path);
	} else if (!S_ISREG(status.st_mode) && !g_str_equal(path, "/dev/null")) {
		error_set(error, ERR_INVALID, "%s: this is no regular file; name one", path);
	} else if ((gsize)status.st_size > limit) {
		error_set(error, ERR_LIMIT, "%s: the file is larger than %zu bytes; shorten it",
			  path, limit);
	} else if (g_file_get_contents(path, &bytes, &length, error)) {
		return decode(path, bytes, length, error);
	}
	return NULL;
}

const char *textfile_skip_mark(const char *text)
{
	return g_str_has_prefix(text, UTF8_MARK) ? text + strlen(UTF8_MARK) : text;
}

int textfile_lock(const char *path, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(path);
	auto_fd int lock = -1;

	g_mkdir_with_parents(folder, 0700);
	lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (lock >= 0 && flock(lock, LOCK_EX) == 0)
		return g_steal_fd(&lock);
	error_set_errno(error, "cannot open '%s'", folder);
	return -1;
}

/* realpath() would fail for a link whose target is yet to be made. */
static char *follow_links(const char *path)
{
	char *place = g_strdup(path), *target;

	for (int i = 0; i < MAX_LINKS && (target = g_file_read_link(place, NULL)); i++) {
		g_autofree char *folder = g_path_get_dirname(place);

		g_free(place);
		place = g_build_filename(g_path_is_absolute(target) ? "" : folder, target, NULL);
		g_free(target);
	}
	return place;
}

bool textfile_write(const char *path, const char *text, GError **error)
{
	g_autofree char *real = follow_links(path);
	g_autofree char *folder = g_path_get_dirname(real);
	struct stat status;
	bool exists = stat(real, &status) == 0;

	if (exists && (!S_ISREG(status.st_mode) || !(status.st_mode & S_IWUSR)))
		return error_set(
			error, ERR_DENIED,
			"'%s' is read-only; make it writable, or change it where it is made", real);
	g_mkdir_with_parents(folder, 0700);
	if (!g_file_set_contents_full(real, text, -1,
				      G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
				      0600, error))
		return false;
	return !exists || chmod(real, status.st_mode & 0777) == 0 ||
	       error_set_errno(error, "cannot restore the mode of '%s'", real);
}
