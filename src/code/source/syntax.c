#include "code/source/syntax.h"

#include "code/source/scanner.h"
#include "files/document.h"
#include "files/format.h"
#include "sandbox/command.h"

#define TIMEOUT_SECONDS 20
#define MAX_COMPLAINT 240

/* Each reads the code on its standard input, and runs none of it. */
typedef struct {
	const char *endings;
	const char *line;
	bool needs_original; /* it also fails on what the file's surroundings would mend */
} Checker;

#define PYTHON                                                                                     \
	"python3 -I -S -W ignore -c 'import sys\n"                                                 \
	"try: compile(sys.stdin.buffer.read(), \"-\", \"exec\", dont_inherit=True)\n"              \
	"except SyntaxError as e: sys.exit(\"line %s: %s\" % (e.lineno, e.msg))'"
#define NODE(type) "node --input-type=" type " --check"
#define COMPILER " -fsyntax-only -w -fno-diagnostics-color -"

static const Checker checkers[] = {
	{ "py pyi pyw python", PYTHON },
	{ "mjs", NODE("module") },
	{ "cjs", NODE("commonjs") },
	{ "js javascript",
	  "code=$(cat); " NODE(
		  "module") " <<<\"$code\" 2>/dev/null || "
			    "if grep -qE '^(import|export) ' <<<\"$code\"; then " NODE(
				    "module") "; else " NODE("commonjs") "; fi <<<\"$code\"" },
	{ "php", "php -n -l" },
	{ "sh bash", "bash -O extglob -n" },
	{ "go", "gofmt -e >/dev/null" },
	{ "rs", "rustfmt --edition 2021 --config-path /dev/null >/dev/null" },
	{ "c h", "cc -x c" COMPILER, true },
	{ "cc cpp cxx c++ hh hpp hxx", "c++ -x c++" COMPILER, true },
};

typedef struct {
	const Config *config;
	Strings env;
	GCancellable *cancel;
} Check;

typedef enum {
	PARSES,
	BROKEN,
	UNKNOWN,
} Verdict;

static const char *ending_of(const char *path)
{
	const char *dot = strrchr(path, '.');

	return dot && !strchr(dot, '/') ? dot + 1 : "";
}

static const Checker *find_checker(const char *path, const Language *language)
{
	Span kind = span_of(language_of(path, span_of("")) ? ending_of(path) : language->fence);

	for (gsize i = 0; i < G_N_ELEMENTS(checkers); i++) {
		if (language_lists(checkers[i].endings, kind))
			return &checkers[i];
	}
	return NULL;
}

/* Checkers name their input and a line of it; what fails otherwise is the checker itself. */
static char *read_complaint(const char *output)
{
	g_autoptr(GRegex) place =
		g_regex_new("(?:\\bline |(?:stdin|input)[]>]?:)(\\d+)(?::\\d+)?:? *", 0, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	g_autofree char *valid = g_utf8_make_valid(output, -1);
	g_autofree char *number = NULL;
	g_autofree char *line = NULL;
	const char *message = strstr(valid, "SyntaxError: ");
	int end;

	if (!g_regex_match(place, valid, 0, &match))
		return NULL;
	number = g_match_info_fetch(match, 1);
	g_match_info_fetch_pos(match, 0, NULL, &end);
	message = message			     ? message
		  : valid[end] && valid[end] != '\n' ? valid + end
						     : valid + (*valid == '\n');
	line = g_strndup(message, strcspn(message, "\n"));
	return g_strdup_printf("line %s: %s", number, line);
}

static Verdict run(const Check *check, const Checker *checker, GBytes *bytes, char **complaint)
{
	g_autoptr(Cage) nowhere = cage_new(check->config, NULL, NULL, NULL);
	g_auto(CommandResult) result = { 0 };
	g_autofree char *line = g_strconcat("export LC_ALL=C; ", checker->line, NULL);
	const Command command = { line,
				  .env = check->env,
				  .input = bytes,
				  .folder = "/",
				  .timeout_seconds = TIMEOUT_SECONDS,
				  .cancel = check->cancel };
	g_autofree char *found = NULL;

	if (!command_run(check->config, nowhere, &command, &result, NULL) || result.stopped ||
	    result.status == 126 || result.status == 127)
		return UNKNOWN;
	if (result.status == 0)
		return PARSES;
	/* A header that is not here, and JSX, which Node.js does not know, say nothing of the code.
	 */
	if (strstr(result.output->str, "fatal error: ") ||
	    strstr(result.output->str, "Unexpected token '<'") ||
	    !(found = read_complaint(result.output->str)))
		return UNKNOWN;
	if (complaint)
		*complaint = text_excerpt(found, MAX_COMPLAINT);
	return BROKEN;
}

static char *check_brackets(const Language *language, GBytes *bytes)
{
	g_auto(Document) document = { 0 };
	g_auto(Scan) source = { 0 };

	if (!document_open(&document, bytes))
		return NULL;
	source_scan(&source, language, document.text);
	if (!source.fault_line)
		return NULL;
	return g_strdup_printf("line %d: a bracket or quote has no partner", source.fault_line);
}

static char *find_bracket_break(const Language *language, GBytes *before, GBytes *after)
{
	g_autofree char *complaint = check_brackets(language, after);
	g_autofree char *old = complaint && before ? check_brackets(language, before) : NULL;

	return old ? NULL : g_steal_pointer(&complaint);
}

char *syntax_find_break(const Config *config, Strings env, const char *path, GBytes *before,
			GBytes *after, GCancellable *cancel)
{
	const Check check = { config, env, cancel };
	g_auto(Document) document = { 0 };
	g_autofree char *complaint = NULL;
	const Language *language;
	const Checker *checker;
	Verdict verdict = UNKNOWN;

	if (!after || !document_open(&document, after))
		return NULL;
	if (!(language = language_of(path, document.text)))
		return format_find_break(path, before, after);
	checker = find_checker(path, language);
	if (checker && (before || !checker->needs_original))
		verdict = run(&check, checker, after, &complaint);
	if (verdict == PARSES)
		return NULL;
	if (verdict == BROKEN && (!before || run(&check, checker, before, NULL) == PARSES))
		return g_steal_pointer(&complaint);
	return find_bracket_break(language, before, after);
}
