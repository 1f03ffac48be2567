/* Where a cage's paths start. */
#include "cage/inside.h"

const char *cage_start(const Cage *cage, GError **error)
{
	g_autofree char *choices = NULL, *advice = NULL;

	if (cage->start)
		return cage->start;
	choices = strv_join((Strings)(*cage->roots ? cage->roots : cage->read_roots), ", ");
	advice = g_strconcat("give an absolute path (for a job, 'cwd') in one of: ", choices, NULL);
	if (*choices)
		error_advise(error, ERR_INVALID, ADVICE("name_folder", advice),
			     "there are several roots");
	else
		error_advise(error, ERR_DENIED, ADD_ROOT, "no folder is granted");
	return NULL;
}

Strings cage_roots(const Cage *cage)
{
	return (Strings)cage->roots;
}

Strings cage_read_roots(const Cage *cage)
{
	return (Strings)cage->read_roots;
}

const char *cage_shorten(const Cage *cage, const char *path)
{
	const char *rest;

	if (!cage->start || !path_is_within(path, cage->start))
		return path;
	rest = path + strlen(cage->start);
	rest += *rest == '/';
	/* A folder named "~" would read as the home folder. */
	if (rest[0] == '~' && (rest[1] == '/' || !rest[1]))
		return path;
	return *rest ? rest : ".";
}
