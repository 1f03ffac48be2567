/* move and delete. */
#include "base/spelling.h"
#include "cage/glob.h"
#include "cage/view.h"
#include "tools/files/files.h"

/* The files at or beneath one name. Links are taken as they are, and never followed. */
typedef struct {
	Cage *cage;
	char *top;	/* canonical, but for its own last name */
	GArray *writes; /* FileWrite: a deletion of each */
	gsize room;
	char *empty; /* a folder among them that has no file */
} Found;

static void found_clear(Found *found)
{
	cage_unref(found->cage);
	g_free(found->top);
	g_array_unref(found->writes);
	g_free(found->empty);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Found, found_clear)

/* Only the folders above the last name are resolved, as far as they exist. */
static char *resolve_name(const Cage *cage, const char *typed, GError **error)
{
	g_autofree char *name = g_path_get_basename(typed), *folder = NULL, *sibling = NULL;
	g_autofree char *bare = g_strdup(typed);
	g_auto(CageFile) probe = { 0 };

	if (strv_has(STRINGS(".", "..", "/", "~"), name))
		return cage_resolve(cage, typed, NULL, error);
	while (g_str_has_suffix(bare, "/"))
		bare[strlen(bare) - 1] = '\0';
	folder = g_path_get_dirname(bare);
	text_take(&bare, cage_resolve(cage, folder, NULL, NULL));
	sibling = g_build_filename(bare ? bare : folder, name, NULL);
	if (bare)
		return spelling_find(sibling);
	return cage_prepare(cage, sibling, &probe, error) ? g_steal_pointer(&probe.path) : NULL;
}

static bool find_beneath(Found *found, const char *folder, GError **error);

static bool find_at(Found *found, const char *path, GError **error)
{
	FileWrite write = { 0 };
	gsize size;

	if (!cage_prepare_name(found->cage, path, &write.file, error))
		return false;
	if (!write.file.bytes) {
		cage_file_clear(&write.file);
		return find_beneath(found, path, error);
	}
	g_array_append_val(found->writes, write);
	size = g_bytes_get_size(write.file.bytes);
	if (found->writes->len > FILES_MAX_WRITES || size > found->room)
		return error_set(
			error, ERR_LIMIT,
			"'%s' holds over %d files, or more than 'limits.file_bytes', which is "
			"too much to keep for an undo; use a command",
			cage_shorten(found->cage, found->top), FILES_MAX_WRITES);
	found->room -= size;
	return true;
}

static bool find_beneath(Found *found, const char *folder, GError **error)
{
	g_autoptr(GArray) entries = cage_list(found->cage, folder, error);

	if (entries && entries->len == 0)
		text_set(&found->empty, folder);
	for (guint i = 0; entries && i < entries->len; i++) {
		g_autofree char *path =
			g_build_filename(folder, g_array_index(entries, CageEntry, i).name, NULL);

		if (!find_at(found, path, error))
			return false;
	}
	return entries;
}

static bool find_files(const Call *call, const char *typed, Found *found, GError **error)
{
	const char *start = cage_start(call->cage, NULL);
	g_autoptr(GError) problem = NULL;

	*found = (Found){ cage_for_many(call->cage), NULL, files_new_writes(),
			  call->config->limits.file_bytes };
	if (text_is_blank(typed))
		error_set(error, ERR_INVALID, "the path is empty; name a file or a folder");
	else
		found->top = resolve_name(call->cage, typed, error);
	if (!found->top)
		return false;
	if (strv_has(cage_roots(call->cage), found->top) ||
	    (start && path_is_within(start, found->top)))
		return error_set(error, ERR_DENIED,
				 "'%s' is the project's own folder; name something in it", typed);
	if (!find_at(found, found->top, &problem)) {
		if (error_is(problem, ERR_NOT_FOUND) && glob_has_wildcard(typed))
			error_set(error, ERR_NOT_FOUND, "'%s' is a glob; name one file or folder",
				  typed);
		else
			g_propagate_error(error, g_steal_pointer(&problem));
		return false;
	}
	return found->writes->len > 0 ||
	       error_set(error, ERR_INVALID,
			 "'%s' holds no file, and only files can be moved or deleted; leave it",
			 typed);
}

/* A slave gets `deed`, which this takes, and a master the receipt. */
static bool carry_out(const Call *call, const Found *found, const GArray *writes, char *deed,
		      GString *out, GError **error)
{
	g_autofree char *taken = deed;

	if (!files_commit_all(call, taken, writes, out, error))
		return false;
	if (found->empty)
		g_string_append_printf(out, "\nwarning: folders without a file stay, such as %s",
				       cage_shorten(call->cage, found->empty));
	return true;
}

bool files_delete(const Call *call, json_object *args, GString *out, GError **error)
{
	g_auto(Found) found = { 0 };

	return find_files(call, files_path(args), &found, error) &&
	       carry_out(call, &found, found.writes,
			 g_strconcat("deleted ", cage_shorten(call->cage, found.top), NULL), out,
			 error);
}

/* As with `mv`, a folder that is there takes it in. */
static char *find_target(const Found *found, const char *typed, GError **error)
{
	struct stat status = { 0 };
	g_autofree char *real = cage_resolve(found->cage, typed, &status, NULL);
	g_autofree char *name = g_path_get_basename(found->top);
	g_autofree char *inner = g_build_filename(typed, name, NULL);

	return resolve_name(found->cage,
			    S_ISDIR(status.st_mode) || g_str_has_suffix(typed, "/") ? inner : typed,
			    error);
}

static bool add_copy(const Found *found, const CageFile *file, const char *target, GArray *writes,
		     GError **error)
{
	g_autofree char *path = g_strconcat(target, file->path + strlen(found->top), NULL);
	g_autofree char *real = cage_resolve(found->cage, path, NULL, NULL);
	FileWrite *write = &g_array_index(g_array_set_size(writes, writes->len + 1), FileWrite,
					  writes->len - 1);

	if (!cage_prepare_name(found->cage, path, &write->file, error))
		return false;
	write->file.mode = file->mode;
	write->bytes = g_bytes_ref(file->bytes);
	return (!real && !write->file.bytes) ||
	       error_set(error, ERR_CONFLICT,
			 "'%s' exists; delete it first, or choose another name",
			 cage_shorten(found->cage, path));
}

bool files_move(const Call *call, json_object *args, GString *out, GError **error)
{
	const char *to = json_get_string(args, "to");
	g_autoptr(GArray) writes = files_new_writes();
	g_auto(Found) found = { 0 };
	g_autofree char *target = NULL;

	if (!find_files(call, json_get_string(args, "from"), &found, error))
		return false;
	if (text_is_blank(to))
		return error_set(error, ERR_INVALID,
				 "'to' is empty; give the new name, or a folder");
	if (!files_check_name(to, error) || !(target = find_target(&found, to, error)))
		return false;
	if (path_is_within(target, found.top))
		return error_set(error, ERR_INVALID,
				 "'%s' would go where it is, or into itself; choose another place",
				 cage_shorten(call->cage, found.top));
	for (guint i = 0; i < found.writes->len; i++) {
		if (!add_copy(&found, &g_array_index(found.writes, FileWrite, i).file, target,
			      writes, error))
			return false;
	}
	g_array_append_vals(writes, found.writes->data, found.writes->len);
	g_free(g_array_steal(found.writes, NULL));
	return carry_out(call, &found, writes,
			 g_strdup_printf("moved %s to %s", cage_shorten(call->cage, found.top),
					 cage_shorten(call->cage, target)),
			 out, error);
}
