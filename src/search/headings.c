#include "search/headings.h"

#include <pcre2.h>

#include "base/text.h"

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

static bool is_definition(const char *line)
{
	g_autoptr(pcre2_match_data) match = pcre2_match_data_create(1, NULL);

	return match_definition(line, strcspn(line, "\n"), match);
}

void headings_append(const char *text, GString *out)
{
	g_autoptr(pcre2_match_data) match = pcre2_match_data_create(1, NULL);
	const PCRE2_SIZE *name = pcre2_get_ovector_pointer(match);

	for (const char *line = text, *end; *line; line = *end ? end + 1 : end) {
		end = strchrnul(line, '\n');
		if (!match_definition(line, end - line, match))
			continue;
		g_string_append_len(out, line + name[0], name[1] - name[0]);
		g_string_append_c(out, '\n');
	}
}

float headings_weigh_line(const char *line)
{
	static const char *const imports[] = { "import ", "from ", "#include", "use ", NULL };

	strv_foreach(start, imports) {
		if (g_str_has_prefix(line, *start))
			return 0.6f;
	}
	if (memmem(line, strcspn(line, "\n"), "= require(", strlen("= require(")))
		return 0.6f;
	return is_definition(line) ? 1.15f : 1;
}
