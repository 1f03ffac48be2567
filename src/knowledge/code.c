#include "knowledge/code.h"

#include <pcre2.h>

#include "search/synonyms.h"
#include "search/words.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(pcre2_match_data, pcre2_match_data_free)

/* Longer lines are data or minified, and define nothing that a person looks for. */
#define MAX_LINE_BYTES 400

/* What is matched is the name. Good enough for ranking is all that it has to be. */
static const char definition_shapes[] =
	/* def name, pub fn name, export class Name, func (r *T) name */
	"[ \\t]*+(?:(?:export|default|pub(?:\\(\\w+\\))?|public|private|protected|internal|static"
	"|final|abstract|async|unsafe|local|typedef|data|sealed|override) )*+"
	"(?:def|defp|class|fn|fun|func|function\\*?|sub|struct|enum|union|interface|trait|type"
	"|module|record|#define) (?:\\([^)]*+\\) )?\\K[\\w.$:]++(?! [a-z]++ [a-z]++ )"
	/* const name = (a) =>, name: function, name = async function */
	"|[ \\t]*+(?:export )?(?:const |let |var )?\\K[\\w.$]++"
	"(?= ?[=:] (?:async )?(?:function\\b|\\([^)]*+\\) =>|\\w++ =>))"
	/* int name(int a) at the margin, and methods that open a block */
	"|(?:[A-Za-z_][\\w:<>,]*+[ *&]++){1,5}\\K[\\w:~]++(?=\\((?:.*[^;])?$)"
	"|[ \\t]++(?:[\\w<>\\[\\],]++ "
	"){0,4}\\K(?!(?:if|for|while|switch|catch|function)\\b)[\\w$#]++"
	"(?= ?\\([^()]*+\\)[\\w :<>\\[\\],|]*+\\{$)"
	/* the title and headings of a page */
	"|.*?<(?:title|h[1-3])\\b[^>]*+>\\K[^<]++|#{2,4} \\K.++";

static void *compile_shapes(void *unused)
{
	PCRE2_SIZE offset;
	int status;
	pcre2_code *code = pcre2_compile((PCRE2_SPTR)definition_shapes, PCRE2_ZERO_TERMINATED,
					 PCRE2_ANCHORED, &status, &offset, NULL);

	g_assert(code);
	pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
	return code;
}

static bool match_definition(const char *line, gsize length, pcre2_match_data *match)
{
	static GOnce once = G_ONCE_INIT;

	return length <= MAX_LINE_BYTES &&
	       pcre2_match(g_once(&once, compile_shapes, NULL), (PCRE2_SPTR)line, length, 0, 0,
			   match, NULL) >= 0;
}

bool code_is_definition(const char *line)
{
	g_autoptr(pcre2_match_data) match = pcre2_match_data_create(1, NULL);

	return match_definition(line, strcspn(line, "\n"), match);
}

static GStrv digest(const char *path, GString *const zones[ZONE_COUNT])
{
	g_autoptr(pcre2_match_data) match = pcre2_match_data_create(1, NULL);
	const PCRE2_SIZE *name = pcre2_get_ovector_pointer(match);

	g_string_append(zones[ZONE_NAME], path);
	for (const char *line = zones[ZONE_BODY]->str, *end; *line; line = *end ? end + 1 : end) {
		end = strchrnul(line, '\n');
		if (!match_definition(line, end - line, match))
			continue;
		g_string_append_len(zones[ZONE_HEADING], line + name[0], name[1] - name[0]);
		g_string_append_c(zones[ZONE_HEADING], '\n');
	}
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

const Genre code_genre = {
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
