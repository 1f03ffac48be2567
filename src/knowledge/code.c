#include "knowledge/code.h"

#include "search/headings.h"
#include "search/synonyms.h"
#include "search/words.h"

static GStrv digest(const char *path, GString *const zones[ZONE_COUNT])
{
	g_string_append(zones[ZONE_NAME], path);
	headings_append(zones[ZONE_BODY]->str, zones[ZONE_HEADING]);
	return NULL;
}

static bool accepts(const char *path)
{
	static const char *const skipped_folders[] = {
		"node_modules/", "__pycache__/", "site-packages/", ".venv/", ".tox/", ".cache/",
		".obsidian/",	 ".trash/",	 ".hg/",	   ".svn/",  NULL,
	};
	static const char *const skipped_ends[] = {
		".min.js",    ".min.css",   ".js.map", ".css.map", ".lock",
		"-lock.json", "-lock.yaml", "go.sum",  ".svg",	   ".pyc",
		".o",	      ".a",	    ".so",     ".class",   NULL,
	};

	strv_foreach(folder, skipped_folders) {
		const char *at = strstr(path, *folder);

		if (at && (at == path || at[-1] == '/'))
			return false;
	}
	strv_foreach(end, skipped_ends) {
		if (g_str_has_suffix(path, *end))
			return false;
	}
	return true;
}

const IndexKind code_index_kind = {
	.name = "code",
	.thesaurus = synonyms_find,
	.accepts = accepts,
	.digest = digest,
};

/* Files that talk about the code, known by a word of their path. */
static const struct {
	Strings words;
	float prior;
} asides[] = {
	{ STRINGS("test", "tests", "spec", "specs", "fixtures", "testdata"), 0.5f },
	{ STRINGS("docs", "doc", "documentation", "man", "readme", "md", "rst"), 0.55f },
	{ STRINGS("changelog", "changes", "news", "license", "authors"), 0.4f },
	{ STRINGS("examples", "example", "samples", "demo"), 0.7f },
	{ STRINGS("vendor", "vendored", "_thirdparty", "dist", "generated"), 0.6f },
};

static void note_asides(void *data, const char *word, gsize length, gsize offset)
{
	guint *found = data;

	for (guint i = 0; i < G_N_ELEMENTS(asides); i++)
		*found |= (guint)strv_has(asides[i].words, word) << i;
}

float code_prior(const char *path, const Query *query)
{
	g_autofree char *valid = g_utf8_make_valid(path, -1);
	guint found = 0, wanted = 0;
	/* Type declarations repeat every name, and handle nothing. */
	float prior = g_str_has_suffix(path, ".d.ts") ? 0.6f : 1;

	words_scan(valid, note_asides, &found);
	for (guint i = 0; found && i < query->count; i++)
		note_asides(&wanted, query->terms[i].word, 0, 0);
	for (guint i = 0; i < G_N_ELEMENTS(asides); i++) {
		if ((found & ~wanted) >> i & 1)
			prior = MIN(prior, asides[i].prior);
	}
	return prior;
}
