/* ls and filesystem_info. */
#include <sys/statvfs.h>

#include "cage/glob.h"
#include "tools/files/files.h"

static void add_name(GString *names, const char *name, const char *suffix)
{
	g_autofree char *valid = g_utf8_make_valid(name, -1);

	g_string_append_printf(names, "%s%s\n", g_strdelimit(valid, "\r\n", '?'), suffix);
}

static bool list_folder(const Cage *cage, const char *path, GString *names, GError **error)
{
	g_autoptr(GArray) entries = cage_list(cage, path, error);

	for (guint i = 0; entries && i < entries->len; i++) {
		const CageEntry *entry = &g_array_index(entries, CageEntry, i);

		if (entry->access == ACCESS_NONE)
			add_name(names, entry->name, " (closed)");
		else if (S_ISLNK(entry->status.st_mode))
			add_name(names, entry->name, " (link)");
		else
			add_name(names, entry->name, S_ISDIR(entry->status.st_mode) ? "/" : "");
	}
	return entries;
}

static bool list_glob(const Call *call, const char *glob, GString *names, GError **error)
{
	g_auto(GStrv) paths = glob_list(call->cage, STRINGS(glob), G_MAXUINT, call->cancel, error);

	strv_foreach(path, paths)
		add_name(names, cage_shorten(call->cage, *path), "");
	return paths;
}

static bool list(const Call *call, const char *path, GString *names, GError **error)
{
	struct stat status;
	bool is_glob = glob_has_wildcard(path);
	g_autofree char *real = cage_resolve(call->cage, path, &status, is_glob ? NULL : error);

	if (!real)
		return is_glob && list_glob(call, path, names, error);
	if (S_ISDIR(status.st_mode))
		return list_folder(call->cage, real, names, error);
	add_name(names, cage_shorten(call->cage, real), " (a file; cat reads it)");
	return true;
}

bool files_ls(const Call *call, json_object *args, GString *out, GError **error)
{
	g_autoptr(GString) names = g_string_new(NULL);
	gsize first = MAX(json_get_int(args, "offset", 1), 1), total, last;
	Span rest, shown;

	if (!list(call, files_path(args), names, error))
		return false;
	total = span_count_lines(span_of_string(names));
	if (total == 0)
		return g_string_append(out, "[no files]");
	if (first > total)
		return error_set(error, ERR_INVALID, "the list ends at entry %zu; there is no more",
				 total);
	rest = span_skip_lines(span_of_string(names), first - 1);
	shown = pager_fit_lines(rest, G_MAXSIZE, call->output_limit);
	span_append(out, span_length(shown) ? shown : span_take_line(&rest));
	last = first - 1 + span_count_lines(span_of_string(out));
	if (last < total)
		g_string_append_printf(out, "[entries %zu-%zu of %zu; next: offset=%zu]", first,
				       last, total, last + 1);
	return true;
}

static void describe_root(const Cage *cage, const char *root, GString *out)
{
	static const char *const rights[] = { "closed", "read-only", "writable" };
	Access access = cage_judge(cage, root);
	g_autofree char *room = NULL;
	struct statvfs disk;

	g_string_append_printf(out, "root: %s (%s", root, rights[access]);
	if (statvfs(root, &disk) != 0) {
		g_string_append(out, ", missing");
	} else if (access == ACCESS_WRITE) {
		room = g_format_size((guint64)disk.f_bavail * disk.f_frsize);
		g_string_append_printf(out, ", %s free", room);
	}
	g_string_append(out, ")\n");
}

static bool describe_roots(const Cage *cage, GString *out, GError **error)
{
	bool granted = *cage_roots(cage) || *cage_read_roots(cage);
	const char *start = cage_start(cage, granted ? NULL : error);

	strv_foreach(root, cage_roots(cage))
		describe_root(cage, *root, out);
	strv_foreach(root, cage_read_roots(cage))
		describe_root(cage, *root, out);
	if (start)
		g_string_append_printf(out, "relative paths start at %s", start);
	else
		g_string_append(out, "paths must be absolute");
	return granted;
}

static const char *name_line_ends(const Document *document)
{
	if (document->mixed_ends)
		return "mixed";
	if (document->line_end[0] == '\n')
		return "LF";
	return document->line_end[1] ? "CRLF" : "CR";
}

static void describe_file(const Cage *cage, const char *path, off_t size, GString *out)
{
	g_auto(CageFile) file = { 0 }, writable = { 0 };
	g_auto(Document) document = { 0 };
	gsize lines;

	g_string_append_printf(out, "file, %jd bytes, ", (intmax_t)size);
	if (!cage_read(cage, path, &file, NULL)) {
		g_string_append(out, "unreadable");
		return;
	}
	if (document_open(&document, file.bytes)) {
		lines = span_count_lines(document.text);
		g_string_append_printf(out, "%zu line%s, %s%s, %s line ends, ", lines,
				       text_plural(lines), encoding_name(document.encoding),
				       document.mark ? " with BOM" : "", name_line_ends(&document));
	} else {
		g_string_append(out, "binary, ");
	}
	g_string_append(out, cage_prepare(cage, path, &writable, NULL) ? "writable" : "read-only");
}

bool files_info(const Call *call, json_object *args, GString *out, GError **error)
{
	const char *typed = json_get_string(args, "path");
	g_autoptr(GDateTime) time = NULL;
	g_autofree char *path = NULL, *changed = NULL;
	struct stat status;

	if (!typed)
		return describe_roots(call->cage, out, error);
	path = cage_resolve(call->cage, typed, &status, error);
	if (!path)
		return false;
	g_string_append_printf(out, "%s: ", path);
	if (S_ISREG(status.st_mode))
		describe_file(call->cage, path, status.st_size, out);
	else if (S_ISDIR(status.st_mode))
		g_string_append(out, cage_judge(call->cage, path) == ACCESS_WRITE
					     ? "folder, writable"
					     : "folder, read-only");
	else
		g_string_append(out, "pipe, socket or device, unreadable");
	time = g_date_time_new_from_unix_local(status.st_mtime);
	changed = time ? g_date_time_format(time, ", changed %F %R") : NULL;
	g_string_append_printf(out, ", mode %04o%s", status.st_mode & ALLPERMS,
			       changed ? changed : "");
	return true;
}
