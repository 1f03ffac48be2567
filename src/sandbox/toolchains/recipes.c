#include "sandbox/toolchains/recipes.h"

#include <stdlib.h>

#include "sandbox/toolchains/settings.h"

#define MAX_WORDS 50
#define MAX_BYTES (256 << 10)

/* Programs that take their commands from a file which they are not told of. */
static const char *const runners[][2] = {
	{ "make", "Makefile" },	   { "make", "makefile" },     { "make", "GNUmakefile" },
	{ "just", "justfile" },	   { "just", "Justfile" },     { "task", "Taskfile.yml" },
	{ "npm", "package.json" }, { "pnpm", "package.json" }, { "yarn", "package.json" },
};

char *recipes_read_file(const Cage *cage, const char *folder, const char *name)
{
	g_autofree char *path = g_canonicalize_filename(name, folder);
	g_autofree char *real = realpath(path, NULL);

	return real && cage_judge(cage, real) != ACCESS_NONE ? settings_read(real) : NULL;
}

static void append_file(GString *out, const Cage *cage, const char *folder, const char *name)
{
	g_autofree char *text = out->len < MAX_BYTES ? recipes_read_file(cage, folder, name) : NULL;

	if (text)
		g_string_append_printf(out, "\n%.*s", MAX_BYTES, text);
}

char *recipes_read(const Cage *cage, const char *line, const char *start)
{
	g_auto(GStrv) words = g_strsplit_set(line, " \t\n;&|()'\"", MAX_WORDS);
	GString *out = g_string_new(line);

	strv_foreach(word, words) {
		append_file(out, cage, start, *word);
		for (guint i = 0; i < G_N_ELEMENTS(runners); i++) {
			if (g_str_equal(*word, runners[i][0]))
				append_file(out, cage, start, runners[i][1]);
		}
	}
	return g_string_free(out, FALSE);
}
