#include "knowledge/library.h"

#include <glib.h>

struct Library {
	char *folder;
};

Library *library_new(const char *state_dir)
{
	Library *library = g_new0(Library, 1);

	library->folder = g_build_filename(state_dir, "indexes", NULL);
	return library;
}

void library_free(Library *library)
{
	g_free(library->folder);
	g_free(library);
}
