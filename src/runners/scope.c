#include "runners/scope.h"

#include "base/error.h"
#include "cage/glob.h"
#include "proof/proof.h"
#include "runners/spec.h"
#include "sites/place.h"

/* A folder, and the patterns that select files beneath it. */
typedef struct {
	char *folder;
	Ignore *patterns; /* NULL for all of them */
	bool is_of_tests;
} Area;

struct Scope {
	GStrv given, named;
	GStrv files; /* canonical */
	GStrv items; /* patterns of addresses on sites */
	GArray *areas;
};

static void area_clear(void *data)
{
	Area *area = data;

	g_free(area->folder);
	g_clear_pointer(&area->patterns, ignore_free);
}

static char *make_absolute(const Cage *cage, const char *path, GError **error)
{
	g_autofree char *expanded = path_expand(path);
	g_autofree char *real = cage_resolve(cage, path, NULL, NULL);
	const char *start = real || *expanded == '/' ? "/" : cage_start(cage, error);

	if (real)
		return g_steal_pointer(&real);
	return start ? g_canonicalize_filename(expanded, start) : NULL;
}

/* `glob` may be NULL. */
static bool add_area(Scope *scope, const Cage *cage, const char *folder, const char *glob,
		     GError **error)
{
	g_autofree char *sample = g_build_filename(folder, glob ? glob : "file", NULL);
	Area area = { make_absolute(cage, folder, error), glob ? ignore_new() : NULL,
		      proof_is_test(cage_shorten(cage, sample)) };

	g_array_append_val(scope->areas, area);
	if (!area.folder || !glob_check(glob, error))
		return false;
	if (glob)
		glob_push(cage, area.patterns, glob, area.folder);
	return cage_judge(cage, area.folder) == ACCESS_WRITE ||
	       error_set(error, ERR_DENIED, "'%s' cannot be written; name files within a root",
			 folder);
}

static bool add_glob(Scope *scope, const Cage *cage, const char *glob, GError **error)
{
	g_autofree char *folder = glob_split(glob, &glob);

	return add_area(scope, cage, folder, glob, error);
}

static bool add_entry(Scope *scope, const Cage *cage, const char *entry, GError **error)
{
	struct stat status = { 0 };
	g_autofree char *real = cage_resolve(cage, entry, &status, NULL);
	g_autofree char *whole = NULL;
	g_auto(CageFile) file = { 0 };
	g_auto(FileSpec) spec = { 0 };

	if (text_is_blank(entry))
		return error_set(error, ERR_INVALID, "a path is empty; name a file or a glob");
	if (!real && site_place_is_address(entry)) {
		strv_add(&scope->items, entry);
		return true;
	}
	spec_parse(cage, entry, &spec);
	whole = cage_resolve(cage, spec.path, NULL, NULL);
	if (!real && !whole && glob_has_wildcard(entry))
		return add_glob(scope, cage, entry, error);
	if (S_ISDIR(status.st_mode) || g_str_has_suffix(entry, "/"))
		return add_area(scope, cage, entry, NULL, error);
	if (!cage_prepare(cage, spec.path, &file, error))
		return false;
	strv_add(&scope->named, entry);
	strv_add(&scope->files, file.path);
	return true;
}

Scope *scope_new(const Cage *cage, Strings edit, GError **error)
{
	g_autoptr(Scope) scope = g_new0(Scope, 1);

	scope->given = g_strdupv((GStrv)edit);
	scope->areas = g_array_new(FALSE, FALSE, sizeof(Area));
	g_array_set_clear_func(scope->areas, area_clear);
	strv_foreach(entry, edit) {
		if (!add_entry(scope, cage, *entry, error)) {
			error_locate(error, "edit");
			return NULL;
		}
	}
	return g_steal_pointer(&scope);
}

void scope_free(Scope *scope)
{
	g_strfreev(scope->given);
	g_strfreev(scope->named);
	g_strfreev(scope->files);
	g_strfreev(scope->items);
	g_array_unref(scope->areas);
	g_free(scope);
}

static bool area_has(const Area *area, const char *path)
{
	return path_is_within(path, area->folder) && !g_str_equal(path, area->folder) &&
	       (!area->patterns || ignore_matches(area->patterns, 0, path, false));
}

bool scope_has(const Scope *scope, const char *path)
{
	if (!g_path_is_absolute(path))
		return strv_matches((Strings)scope->items, path);
	for (guint i = 0; i < scope->areas->len; i++) {
		if (area_has(&g_array_index(scope->areas, Area, i), path))
			return true;
	}
	return strv_has((Strings)scope->files, path);
}

bool scope_singles_out(const Scope *scope, const char *path)
{
	for (guint i = 0; i < scope->areas->len; i++) {
		const Area *area = &g_array_index(scope->areas, Area, i);

		if (area->is_of_tests && area_has(area, path))
			return true;
	}
	return strv_has((Strings)scope->files, path);
}

bool scope_require(const Scope *scope, const Cage *cage, const char *path, GError **error)
{
	g_autofree char *list = strv_join((Strings)scope->given, ", ");
	g_autofree char *shown = text_excerpt(list, 300);

	return scope_has(scope, path) ||
	       error_set(error, ERR_DENIED, "'%s' may not be changed in this job; change only: %s",
			 cage_shorten(cage, path), shown);
}

Strings scope_items(const Scope *scope)
{
	return (Strings)scope->items;
}

Strings scope_named(const Scope *scope)
{
	return (Strings)scope->named;
}

typedef struct {
	const Area *area;
	GPtrArray *paths;
	guint limit;
} Collector;

static bool collect(void *data, const char *path, const struct stat *status)
{
	Collector *collector = data;

	if (area_has(collector->area, path))
		g_ptr_array_add(collector->paths, g_strdup(path));
	return collector->paths->len < collector->limit;
}

GStrv scope_walk(const Scope *scope, const Cage *cage, guint limit, GCancellable *cancel)
{
	Collector collector = { .paths = g_ptr_array_new(), .limit = limit };

	for (guint i = 0; i < scope->areas->len && collector.paths->len < limit; i++) {
		collector.area = &g_array_index(scope->areas, Area, i);
		cage_walk_names(cage, collector.area->folder, cancel, collect, &collector, NULL);
	}
	g_ptr_array_add(collector.paths, NULL);
	return (GStrv)g_ptr_array_free(collector.paths, FALSE);
}
