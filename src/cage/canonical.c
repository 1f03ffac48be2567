/* What a path really names. */
#include "cage/inside.h"

#define MAX_LINKS 40

static void drop_last_name(GString *path)
{
	const char *slash = strrchr(path->str, '/');

	g_string_truncate(path, slash ? slash - path->str : 0);
}

/* realpath() would do, but for files yet to be made and for links to them. */
static bool follow(const View *view, GString *done, const char *rest, int *links)
{
	for (gsize length; *(rest += strspn(rest, "/")); rest += length) {
		g_autofree char *target = NULL;

		length = strcspn(rest, "/");
		if (length <= 2 && strspn(rest, ".") == length) {
			if (length == 2)
				drop_last_name(done);
			continue;
		}
		g_string_append_len(g_string_append_c(done, '/'), rest, length);
		target = view_read_link(view, done->str);
		if (!target)
			continue;
		drop_last_name(done);
		if (target[0] == '/')
			g_string_truncate(done, 0);
		if (++*links > MAX_LINKS || !follow(view, done, target, links))
			return false;
	}
	return true;
}

char *canonical_path(const char *path)
{
	return canonical_path_in(NULL, path);
}

char *canonical_path_in(const View *view, const char *path)
{
	g_autoptr(GString) done = g_string_new(NULL);
	int links = 0;

	if (follow(view, done, path, &links))
		return g_strdup(done->len ? done->str : "/");
	errno = ELOOP;
	return NULL;
}

/* Where the file `name` in `folder` points, after `lead`; NULL when there is no such file. */
static char *follow_pointer(const char *folder, const char *name, const char *lead)
{
	g_autofree char *file = g_strconcat(folder, "/", name, NULL);
	g_autofree char *text = disk_peek(AT_FDCWD, file);
	g_autofree char *target = NULL;

	if (!text || !g_str_has_prefix(text, lead))
		return NULL;
	target = g_canonicalize_filename(g_strstrip(text + strlen(lead)), *folder ? folder : "/");
	return canonical_path(target);
}

char *canonical_git_folder(const char *top, char **common)
{
	char *own = follow_pointer(top, ".git", "gitdir:");

	if (!own)
		own = g_strconcat(top, "/.git", NULL);
	*common = follow_pointer(own, "commondir", "");
	if (!*common)
		*common = g_strdup(own);
	return own;
}
