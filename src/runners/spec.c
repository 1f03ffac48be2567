#include "runners/spec.h"

#include <stdlib.h>

#include "base/error.h"
#include "code/source/definitions.h"
#include "files/document.h"

#define SUFFIX "(?:(?::|#L)(\\d{1,9})(?:-L?(\\d{1,9}))?|#([^\\s/#]+))\\z"

/* Each word that may be a path costs a system call. */
#define MAX_WORDS 200

void spec_clear(FileSpec *spec)
{
	g_free(spec->path);
	g_free(spec->name);
}

static bool is_file(const Cage *cage, const char *path)
{
	struct stat status;
	g_autofree char *real = cage_resolve(cage, path, &status, NULL);

	return real && S_ISREG(status.st_mode);
}

/* As in a new file "a#b.py": no file is called so, and the extension is yet to come. */
static bool is_start_of_name(const Cage *cage, const char *start, const char *text)
{
	g_autofree char *name = g_path_get_basename(start);

	return !strchr(name, '.') && strchr(text + strlen(start), '.') && !is_file(cage, start);
}

void spec_parse(const Cage *cage, const char *text, FileSpec *spec)
{
	g_auto(GStrv) parts = g_regex_split_simple(SUFFIX, text, G_REGEX_RAW, 0);
	guint count = g_strv_length(parts);

	if (count < 2 || is_file(cage, text) || is_start_of_name(cage, parts[0], text)) {
		spec->path = g_strdup(text);
		return;
	}
	spec->path = g_strdup(parts[0]);
	spec->first = (int)strtol(parts[1], NULL, 10);
	spec->last = count > 2 ? (int)strtol(parts[2], NULL, 10) : 0;
	spec->name = count > 3 && *parts[3] ? g_strdup(parts[3]) : NULL;
}

/* Definitions that share a name, such as overloads, count as one stretch of lines. */
static bool find_lines(const CageFile *file, FileSpec *spec, GError **error)
{
	g_auto(Document) document = { 0 };
	g_autoptr(GArray) all = NULL;
	g_auto(GStrv) names = NULL;

	if (document_open(&document, file->bytes))
		all = definitions_find(language_of(file->path, document.text), document.text);
	for (guint i = 0; all && i < all->len; i++) {
		const Definition *definition = &g_array_index(all, Definition, i);

		if (i < 100)
			strv_add(&names, definition->name);
		if (!definitions_match(all, i, spec->name))
			continue;
		spec->first = spec->first ? spec->first : definition->first_line;
		spec->last = MAX(spec->last, definition->last_line);
	}
	if (spec->first)
		return true;
	if (!names)
		return error_set(error, ERR_NOT_FOUND,
				 "no definition is known in '%s'; name lines, like path:10-40",
				 spec->path);
	return error_set_unknown(error, "definition", spec->name, (Strings)names);
}

bool spec_resolve(const Cage *cage, const char *text, FileSpec *spec, GError **error)
{
	g_auto(CageFile) file = { 0 };

	spec_parse(cage, text, spec);
	if (spec->last && spec->last < spec->first)
		return error_set(error, ERR_INVALID,
				 "the lines of '%s' run backwards; write it like path:10-40", text);
	return cage_read(cage, spec->path, &file, error) &&
	       (!spec->name || find_lines(&file, spec, error));
}

GStrv spec_list_path_words(const char *text)
{
	g_auto(GStrv) words = g_regex_split_simple(
		"(?:[\\s`'\"(){}<>,;:#*„“”‚‘’«»]|[.!?]+(?![\\w/.]))+", text, 0, 0);
	GStrv paths = NULL;
	int count = 0;

	strv_foreach(word, words) {
		/* A plain word that happens to be a file's name, such as "test", names nothing. */
		if ((strpbrk(*word, "./") || g_ascii_isupper(**word)) && ++count <= MAX_WORDS)
			strv_add(&paths, *word);
	}
	return paths;
}

GStrv spec_find_in(const Cage *cage, const char *text)
{
	g_auto(GStrv) words = spec_list_path_words(text);
	GStrv paths = NULL;

	strv_foreach(word, words) {
		if (is_file(cage, *word))
			strv_add(&paths, *word);
	}
	return paths;
}
