#include "code/source/language.h"

#define C_FAMILY                                                                                   \
	.syntax = SYNTAX_C, .comment = "//", .container_words = "class namespace",                 \
	.type_words = "struct union enum", .import_words = "using"
#define SCRIPT_FAMILY                                                                              \
	.syntax = SYNTAX_SCRIPT, .comment = "//", .unit = "  ", .function_word = "function",       \
	.container_words = "class namespace module", .type_words = "interface enum type",          \
	.import_words = "import", .ends_at_line = true

static const Language languages[] = {
	{ .syntax = SYNTAX_PYTHON,
	  .fence = "python",
	  .comment = "#",
	  .endings = "py pyi pyw",
	  .interpreters = "python pypy",
	  .function_word = "def",
	  .container_words = "class",
	  .import_words = "import from",
	  .triple_quotes = true },
	{ C_FAMILY, .fence = "c", .endings = "c h" },
	{ C_FAMILY, .fence = "cpp", .endings = "cc cpp cxx c++ hh hpp hxx ipp tcc" },
	{ SCRIPT_FAMILY, .fence = "javascript", .endings = "js mjs cjs jsx",
	  .interpreters = "node nodejs" },
	{ SCRIPT_FAMILY, .fence = "typescript", .endings = "ts mts cts tsx" },
	{ .syntax = SYNTAX_GO,
	  .fence = "go",
	  .comment = "//",
	  .endings = "go",
	  .unit = "\t",
	  .function_word = "func",
	  .type_words = "type",
	  .import_words = "import",
	  .ends_at_line = true },
	{ .syntax = SYNTAX_RUST,
	  .fence = "rust",
	  .comment = "//",
	  .endings = "rs",
	  .function_word = "fn",
	  .container_words = "impl trait mod",
	  .type_words = "struct enum union macro_rules",
	  .import_words = "use",
	  .long_strings = true },
	{ .syntax = SYNTAX_JAVA,
	  .fence = "java",
	  .comment = "//",
	  .endings = "java",
	  .container_words = "class interface enum record",
	  .import_words = "import",
	  .triple_quotes = true },
	{ .syntax = SYNTAX_PHP,
	  .fence = "php",
	  .comment = "//",
	  .endings = "php",
	  .interpreters = "php",
	  .function_word = "function",
	  .container_words = "class interface trait enum namespace",
	  .import_words = "use require require_once include include_once",
	  .long_strings = true },
	{ .syntax = SYNTAX_SHELL,
	  .fence = "bash",
	  .comment = "#",
	  .endings = "sh bash",
	  .interpreters = "sh bash dash ksh",
	  .function_word = "function",
	  .import_words = "source .",
	  .ends_at_line = true,
	  .long_strings = true },
};

bool language_lists(const char *list, Span word)
{
	while (list && *list) {
		const char *end = strchrnul(list, ' ');

		if (span_equal((Span){ list, end }, word))
			return true;
		list = end + (*end == ' ');
	}
	return false;
}

const Language *language_named(Span word)
{
	for (const Language *row = languages; row < languages + G_N_ELEMENTS(languages); row++) {
		if (language_lists(row->fence, word) || language_lists(row->endings, word) ||
		    language_lists(row->interpreters, word))
			return row;
	}
	return NULL;
}

static const Language *find_interpreter(Span line)
{
	while (line.start < line.end) {
		Span word = { line.start, line.start };

		while (word.end < line.end && g_ascii_isalpha(*word.end))
			word.end++;
		for (gsize i = 0; i < G_N_ELEMENTS(languages); i++) {
			if (language_lists(languages[i].interpreters, word) &&
			    (word.end == line.end || *word.end != '/'))
				return &languages[i];
		}
		line.start = word.end + (word.end < line.end);
	}
	return NULL;
}

const Language *language_of(const char *path, Span text)
{
	const char *dot = strrchr(path, '.');

	for (gsize i = 0; dot && i < G_N_ELEMENTS(languages); i++) {
		if (language_lists(languages[i].endings, span_of(dot + 1)))
			return &languages[i];
	}
	if (span_length(text) > 2 && memcmp(text.start, "#!", 2) == 0)
		return find_interpreter(span_take_line(&text));
	return NULL;
}

const char *language_fence(const Language *language)
{
	return language ? language->fence : "";
}

const char *language_comment(const Language *language)
{
	return language ? language->comment : "#";
}
