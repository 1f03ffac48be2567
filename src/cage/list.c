/* From a typed path to what lies beneath it. */
#include "cage/inside.h"

static bool walk_from(const Cage *cage, const char *path, WalkDetail detail, GCancellable *cancel,
		      CageVisit visit, void *data, GError **error)
{
	struct stat status;
	g_autofree char *top = cage_resolve(cage, path, &status, error);

	if (!top || !S_ISREG(status.st_mode))
		return top && walk_tree(cage, top, detail, cancel, visit, data, error);
	visit(data, top, detail == WALK_NAMES ? NULL : &status);
	return true;
}

bool cage_walk(const Cage *cage, const char *path, GCancellable *cancel, CageVisit visit,
	       void *data, GError **error)
{
	return walk_from(cage, path, WALK_STATUS, cancel, visit, data, error);
}

bool cage_walk_with_links(const Cage *cage, const char *path, GCancellable *cancel, CageVisit visit,
			  void *data, GError **error)
{
	return walk_from(cage, path, WALK_LINKS, cancel, visit, data, error);
}

bool cage_walk_names(const Cage *cage, const char *path, GCancellable *cancel, CageVisit visit,
		     void *data, GError **error)
{
	return walk_from(cage, path, WALK_NAMES, cancel, visit, data, error);
}

GArray *cage_list(const Cage *cage, const char *path, GError **error)
{
	g_autofree char *top = cage_resolve(cage, path, NULL, error);

	return top ? walk_list(cage, top, error) : NULL;
}
