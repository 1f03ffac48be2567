#include "code/source/unbound.h"

#include "code/source/scanner.h"
#include <stdlib.h>

static const char built_in[] =
	"abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr "
	"classmethod "
	"compile complex delattr dict dir divmod enumerate eval exec exit filter float format "
	"frozenset getattr globals hasattr hash help hex id input int isinstance issubclass iter "
	"len "
	"list locals map max memoryview min next object oct open ord pow print property quit range "
	"repr reversed round set setattr slice sorted staticmethod str sum super tuple type vars "
	"zip";

static bool is_exception(const char *name)
{
	return g_str_has_suffix(name, "Error") || g_str_has_suffix(name, "Exception") ||
	       g_str_has_suffix(name, "Warning");
}

static bool may_be_bound(const Scan *source, int index, const char *name)
{
	return !source_is(source, index + 1, ". (") ||
	       source_is(source, index - 1, "def class import from") ||
	       language_lists(built_in, span_of(name)) || is_exception(name);
}

static GStrv list_never_bound(GHashTable *names)
{
	GStrv list = NULL;
	const char *name;
	void *is_bound;

	table_foreach(name, is_bound, names) {
		if (!is_bound)
			strv_add(&list, name);
	}
	if (list)
		qsort(list, g_strv_length(list), sizeof *list, text_compare);
	return list;
}

GStrv unbound_list(const Language *language, Span text)
{
	g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_auto(Scan) source = { 0 };

	if (!language || language->syntax != SYNTAX_PYTHON)
		return NULL;
	source_scan(&source, language, text);
	for (int i = 0; i < source.count; i++) {
		Span word = source.tokens[i].text;
		char *name;

		if (source_is(&source, i, "import") && source_is(&source, i + 1, "*"))
			return NULL;
		if (source.tokens[i].kind != TOKEN_WORD || source_is(&source, i - 1, "."))
			continue;
		name = g_strndup(word.start, span_length(word));
		g_hash_table_insert(names, name,
				    GINT_TO_POINTER(g_hash_table_lookup(names, name) ||
						    may_be_bound(&source, i, name)));
	}
	return list_never_bound(names);
}
