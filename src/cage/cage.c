#include "cage/cage.h"

#include <stdlib.h>

#include "base/error.h"

struct Cage {
	Config *config;
	GStrv roots, read_roots;
	char *start;
};

static GStrv canonical_list(Strings paths)
{
	GStrv list = g_new0(char *, 1);

	strv_foreach(path, paths) {
		g_autofree char *real = realpath(*path, NULL);

		strv_add(&list, real ? real : *path);
	}
	return list;
}

Cage *cage_new(const Config *config, Strings roots, Strings read_roots, const char *start)
{
	Cage *cage = g_atomic_rc_box_new0(Cage);

	cage->config = config_ref(config);
	cage->roots = canonical_list(roots);
	cage->read_roots = canonical_list(read_roots);
	cage->start = g_strdup(!start && g_strv_length(cage->roots) == 1 ? cage->roots[0] : start);
	return cage;
}

Cage *cage_ref(const Cage *cage)
{
	return g_atomic_rc_box_acquire((Cage *)cage);
}

static void cage_clear(void *data)
{
	Cage *cage = data;

	config_unref(cage->config);
	g_strfreev(cage->roots);
	g_strfreev(cage->read_roots);
	g_free(cage->start);
}

void cage_unref(Cage *cage)
{
	g_atomic_rc_box_release_full(cage, cage_clear);
}

Strings cage_roots(const Cage *cage)
{
	return (Strings)cage->roots;
}

Strings cage_read_roots(const Cage *cage)
{
	return (Strings)cage->read_roots;
}
