/*
 * Each line is sorted into a kind. Lines that state a cause come first, the earlier the better;
 * every other line is worth as much as its kind and its nearness to a cause make it.
 */
#include "commands/digest.h"

#include <pcre2.h>

#include "base/text.h"

#define MAX_LINE_BYTES 1000
#define SHOWN_LINE_BYTES 240
#define REACH 30       /* lines between a cause and what belongs to it */
#define NEXT_CAUSE 7   /* what each further cause costs */
#define UNRELATED 1000 /* the cost of a line that is near no cause */

/* In the order in which they are tried. */
typedef enum {
	KIND_NOISE,
	KIND_LIBRARY,
	KIND_WARNING,
	KIND_SUMMARY,
	KIND_TEST,
	KIND_CAUSE,
	KIND_PLACE,
	KIND_PLAIN,
	KIND_COUNT,
} Kind;

#define PLACE "[\\w.]*\\w\\.[A-Za-z]\\w*(?::\\d+|\\(\\d+,\\d+\\)|\", line \\d+)"

/* clang-format off */
static const struct {
	const char *pattern;
	int cost, step; /* beside a cause, and for each line further away */
} kinds[] = {
	[KIND_NOISE] = {
		/* never a line that speaks of failure */
		"^(?=.*\\bFAIL(?:ED)?\\b)(*COMMIT)(*FAIL)"
		/* rules, carets and progress */
		"|^(?:[^[:alnum:]\\x80-\\xff]|\\xe2[\\x80-\\x97][\\x80-\\xbf])*+$"
		"|^\\S*\\s*[.FEsx]+\\s+\\[ *\\d+%\\]$|^\\.[.FEsx]*$"
		"|^[FE][.FEsx]+$"
		"|^=+ (?:test session starts|FAILURES|ERRORS|short test summary info) =+$"
		"|^(?:platform \\w+ --|rootdir:|plugins:|cachedir:|configfile:|collect(?:ed|ing) )"
		/* what went well */
		"|^\\s*(?:ok\\s|PASS(?:ED)?\\b|--- (?:PASS|SKIP)|=== (?:RUN|PAUSE|CONT)|✔|✓"
		"|\\?\\s+\\S+\\s+\\[no)"
		"|\\.\\.\\. (?:ok|ignored)$| PASSED\\b|^\\[ +(?:OK|RUN) +\\]|^test result: ok"
		"|^running \\d+ tests?$"
		/* builders at work */
		"|^ {3,}(?:Compiling|Finished|Running|Checking|Locking|Doc-tests) "
		"|^make\\S* (?:Entering|Leaving)"
		"|^(?:ccache )?(?:cc|gcc|g\\+\\+|c\\+\\+|clang|ar|ld) .*-|^\\[ *\\d+(?:%"
		"|/\\d+)\\] |^> \\S+@\\S+ \\w+$"
		"|^\\S+: (?:In function|At top level)|^For more information about"
		"|^note: run with `RUST"
		/* the frames around tracebacks and TAP */
		"|^Traceback \\(most|^goroutine \\d|^created by |^[\\w./*()-]+\\((?:[{0.].*)?\\)$"
		"|^failures:$"
		"|^\\.\\d+ = <|^TAP version|^\\s*# Subtest|^1\\.\\.\\d+$|^# (?:suites|cancelled"
		"|skipped|todo) "
		"|duration_ms|^\\s+(?:failureType|code|name|operator|type|generatedMessage): \\S+$"
		"|^\\s+stack: \\|-$|^Node\\.js v\\d|^npm (?:notice|error A complete log)" },
	[KIND_LIBRARY] = {
		"^\\s*(?:File \"|at |#\\d+ |/|\\.\\./|[\\w.<> ]+\\().*(?:node_modules/"
		"|site-packages/"
		"|/lib/python3|<frozen |/go[\\w.-]*/src/(?:runtime|testing|reflect)/|/rustc/)"
		"|\\bnode:[a-z_/]+:\\d|^\\s+at (?:java\\.base|org\\.junit|org\\.apache\\.maven)",
		.cost = 2 * UNRELATED },
	[KIND_WARNING] = { "(?:^|: )warning\\b|^\\S+ \\w+Warning: ", .cost = 2 * UNRELATED },
	[KIND_SUMMARY] = {
		"^g?make\\S* \\*\\*\\* \\[|^ninja: build stopped|^FAILED \\(|^FAIL(?:$|\\t)"
		"|^# (?:tests|pass|fail) "
		"|^=* ?\\d+ (?:failed|passed|errors?)\\b|^test result:|^Ran \\d+ test"
		"|^Tests?(?: Suites)?: "
		"|^error: (?:test failed|could not compile|aborting)|^FAILED \\S+::"
		"|^test \\S+ \\.\\.\\. FAILED",
		.cost = 24 },
	[KIND_TEST] = {
		"^_+ .* _+$|^(?:FAIL|ERROR): \\w+ \\(|^\\s*--- FAIL|^\\s*not ok \\d+ - "
		"|^---- .* ----$|^\\s*[●✖✕] ",
		.cost = 3 },
	[KIND_CAUSE] = {
		"^E   |\\b(?:fatal )?error(?:\\[\\w+\\]| TS\\d+)?:|^\\s*(?:[\\w.]*(?:Error"
		"|Exception)|Caused by)\\b(?:$|[:[ ])"
		"|\\bpanic(?::|ked at)|[Aa]ssertion\\b.*fail|undefined (?:reference|symbol)"
		"|\\*\\*\\* "
		"|^\\s*\\S+\\.go:\\d+(?::\\d+)?: |\\b(?:FAIL(?:ED|URE)?|ERROR|FATAL)\\b"
		"|^\\s*not ok\\b|^\\s*fatal:"
		"|^\\s*expect\\(received\\)|Segmentation fault|command not found|No such file|Permission denied"
		"|Read-only file" },
	[KIND_PLACE] = { PLACE "|^>   ", .cost = 1, .step = 1 },
	[KIND_PLAIN] = { "", .cost = 0, .step = 2 },
};
/* clang-format on */

/* What differs between two runs that fail alike. Line numbers count only in tests. */
static const char unsteady[] =
	"0x[[:xdigit:]]{9,}|\\+0x[[:xdigit:]]+|\\b[[:xdigit:]]{16,}\\b|\\d+\\.\\d+ "
	"?(?:[mµn]?s|sec\\w*)\\b"
	"|\\d+ ?ms\\b|\\d+:\\d\\d:\\d\\d[.,\\d]*|/tmp/\\S+|==\\d+==|' "
	"\\(\\d+\\)|(?i:\\b(?:pid|seed)\\W+\\w+)"
	"|^\\s*\\d+ \\||(?i:(?:test|spec)\\S*(?:\", line \\d+)?)(*SKIP)(*FAIL)"
	"|\\.[A-Za-z]\\w*\\K(?:(?::\\d+)+|\", line \\d+)";

static const char escapes[] =
	"\\e(?:\\[[0-?]*[ -/]*[@-~]|\\][^\\a\\e\\n]*(?:\\a|\\e\\\\)|[ -/]*[0-~])"
	"|[\\x00-\\x08\\x0b-\\x1f\\x7f]";

typedef struct {
	pcre2_code *kinds[KIND_COUNT], *unsteady, *escapes;
} Patterns;

typedef struct {
	char *text;
	Kind kind;
	int cost;
	bool chosen;
} Line;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(pcre2_match_data, pcre2_match_data_free)

static pcre2_code *compile(const char *pattern)
{
	PCRE2_SIZE offset;
	int status;
	pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, 0, &status,
					 &offset, NULL);

	g_assert(code);
	pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
	return code;
}

static void *compile_patterns(void *unused)
{
	static Patterns all;

	for (Kind kind = 0; kind < KIND_COUNT; kind++)
		all.kinds[kind] = compile(kinds[kind].pattern);
	all.unsteady = compile(unsteady);
	all.escapes = compile(escapes);
	return &all;
}

static const Patterns *patterns(void)
{
	static GOnce once = G_ONCE_INIT;

	return g_once(&once, compile_patterns, NULL);
}

static char *without(const pcre2_code *pattern, const char *text, gsize length)
{
	char *rest = g_malloc(length + 1);
	PCRE2_SIZE size = length + 1;

	if (pcre2_substitute(pattern, (PCRE2_SPTR)text, length, 0, PCRE2_SUBSTITUTE_GLOBAL, NULL,
			     NULL, (PCRE2_SPTR) "", 0, (PCRE2_UCHAR *)rest, &size) < 0)
		rest[0] = '\0';
	return rest;
}

char *digest_strip(const char *text, gsize length)
{
	return without(patterns()->escapes, text, length);
}

/* The line that begins at `*at`, which moves on to the next. A lone CR ends one as well. */
static char *take_line(const char **at, const char *end)
{
	const char *line = *at, *stop = line;
	g_autofree char *plain = NULL;

	while (stop < end && *stop != '\n' && *stop != '\r')
		stop++;
	*at = stop + (stop + 1 < end && stop[0] == '\r' && stop[1] == '\n' ? 2 : 1);
	plain = digest_strip(line, text_fit(line, stop - line, MAX_LINE_BYTES));
	return g_strchomp(g_utf8_make_valid(plain, -1));
}

static gsize indent(const char *text)
{
	return strspn(text, " \t");
}

/* `lead` is the last line that stood by itself: quoted source shares the fate of its warning. */
static Kind classify(const char *text, const Line *lead, pcre2_match_data *match)
{
	Kind kind = 0;

	while (kind < KIND_PLAIN && pcre2_match(patterns()->kinds[kind], (PCRE2_SPTR)text,
						PCRE2_ZERO_TERMINATED, 0, 0, match, NULL) < 0)
		kind++;
	if (kind == KIND_NOISE)
		return kind;
	if (lead->kind == KIND_WARNING &&
	    (indent(text) > 0 || text[strspn(text, "0123456789 ")] == '|'))
		return KIND_WARNING;
	if (lead->kind == KIND_LIBRARY && kind == KIND_PLAIN && indent(text) > indent(lead->text))
		return KIND_LIBRARY;
	return kind;
}

bool digest_states_cause(const char *line, gsize length)
{
	g_autoptr(pcre2_match_data) match = pcre2_match_data_create(1, NULL);

	return pcre2_match(patterns()->kinds[KIND_CAUSE], (PCRE2_SPTR)line, length, 0, 0, match,
			   NULL) >= 0;
}

static void line_clear(void *line)
{
	g_free(((Line *)line)->text);
}

/* The lines that are not noise; with `all`, those that are not empty. */
static GArray *split(const GString *output, bool all)
{
	g_autoptr(pcre2_match_data) match = pcre2_match_data_create(1, NULL);
	GArray *lines = g_array_new(FALSE, FALSE, sizeof(Line));
	const char *end = output->str + output->len;
	Line lead = { .kind = KIND_PLAIN };

	g_array_set_clear_func(lines, line_clear);
	for (const char *at = output->str; at < end;) {
		Line line = { .text = take_line(&at, end) };

		line.kind = all && *line.text ? KIND_PLAIN : classify(line.text, &lead, match);
		if (line.kind == KIND_NOISE) {
			lead.kind = *line.text ? lead.kind : KIND_PLAIN;
			g_free(line.text);
			continue;
		}
		lead = line;
		g_array_append_val(lines, line);
	}
	return lines;
}

static GArray *read_lines(const GString *output)
{
	g_autoptr(GArray) lines = split(output, false);

	return lines->len > 0 ? g_steal_pointer(&lines) : split(output, true);
}

/* Offers the lines on one side of a cause their price. A test's name comes before its failure. */
static void spread(Line *lines, int count, int cause, int direction)
{
	int distance = 0;

	for (int i = cause + direction; i >= 0 && i < count && distance < REACH; i += direction) {
		Line *line = &lines[i];
		int cost = lines[cause].cost + kinds[line->kind].cost;

		if (line->kind == KIND_CAUSE || (line->kind == KIND_TEST && direction > 0))
			return;
		if (line->kind == KIND_WARNING || line->kind == KIND_LIBRARY)
			continue;
		distance++;
		cost += kinds[line->kind].step * distance +
			(direction < 0 && line->kind == KIND_PLAIN);
		line->cost = MIN(line->cost, cost);
		if (line->kind == KIND_TEST)
			return;
	}
}

static void price(Line *lines, int count)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	int next = 0;

	/* Where nothing names a cause, the end says most. */
	for (int i = 0; i < count; i++)
		lines[i].cost =
			kinds[lines[i].kind].cost + UNRELATED + MIN(count - i, UNRELATED - 1);
	for (int i = count - 1; i >= 0; i--) {
		if (lines[i].kind == KIND_SUMMARY) {
			lines[i].cost = kinds[KIND_SUMMARY].cost;
			break;
		}
	}
	for (int i = 0; i < count && next < UNRELATED; i++) {
		bool continues = i > 0 && lines[i - 1].kind == KIND_CAUSE;

		if (lines[i].kind != KIND_CAUSE)
			continue;
		if (!g_hash_table_add(seen, lines[i].text) &&
		    !g_str_has_suffix(lines[i].text, "|-"))
			continue;
		lines[i].cost = continues ? MIN(lines[i - 1].cost + 2, next) : next;
		next = MAX(next, lines[i].cost + NEXT_CAUSE);
		spread(lines, count, i, 1);
		spread(lines, count, i, -1);
	}
}

static int cheaper_first(const void *a, const void *b)
{
	return (*(Line *const *)a)->cost - (*(Line *const *)b)->cost;
}

/* Drops the rules that frame a heading and most of an indentation, and cuts what is long. */
static void shorten(Line *line, gsize limit)
{
	g_autofree char *text = line->text;
	const char *frame = line->kind == KIND_TEST || line->kind == KIND_SUMMARY ? "_=" : "";
	gsize from = strspn(text, frame), length = strlen(text), kept;

	while (length > from && strchr(frame, text[length - 1]) && from > 0)
		length--;
	from += from > 0 ? indent(text + from) : MAX(indent(text), 2) - 2;
	length -= MIN(from, length);
	kept = length <= limit ? length : text_fit(text + from, length, MAX(limit, 3) - 3);
	line->text = g_strchomp(
		g_strdup_printf("%.*s%s", (int)kept, text + from, kept < length ? "…" : ""));
}

static bool has_kind(const Line *lines, guint count, Kind kind)
{
	for (guint i = 0; i < count; i++) {
		if (lines[i].kind == kind)
			return true;
	}
	return false;
}

static void choose(Line *lines, guint count, gsize limit)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) order = g_ptr_array_sized_new(count);
	gsize room = limit + 1; /* the last line has no line end */
	bool has_cause = has_kind(lines, count, KIND_CAUSE);

	for (guint i = 0; i < count; i++)
		g_ptr_array_add(order, &lines[i]);
	g_ptr_array_sort(order, cheaper_first);
	for (guint i = 0, misses = 0; i < count && misses < 3; i++) {
		Line *line = order->pdata[i];

		/* Room is not filled for its own sake: the reader pays for every token. */
		if (has_cause && line->cost >= 2 * UNRELATED)
			break;
		shorten(line, MIN(limit, MAX(SHOWN_LINE_BYTES, limit / 4)));
		if (!g_hash_table_add(seen, line->text))
			continue;
		line->chosen = strlen(line->text) < room;
		room -= line->chosen ? strlen(line->text) + 1 : 0;
		misses += !line->chosen;
	}
}

char *digest_lines(const GString *output, gsize limit)
{
	g_autoptr(GArray) array = read_lines(output);
	Line *lines = (Line *)array->data;
	GString *digest = g_string_new(NULL);

	price(lines, array->len);
	choose(lines, array->len, limit);
	for (guint i = 0; i < array->len; i++) {
		if (lines[i].chosen)
			g_string_append_printf(digest, digest->len ? "\n%s" : "%s", lines[i].text);
	}
	return g_string_free(digest, FALSE);
}

/* Errs towards "different": a wrong "alike" ends a job that was getting somewhere. */
char *digest_signature(const GString *output)
{
	g_autoptr(GArray) lines = read_lines(output);
	g_autoptr(GPtrArray) steady = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
	bool has_cause = has_kind((Line *)lines->data, lines->len, KIND_CAUSE);

	for (guint i = 0; i < lines->len; i++) {
		const Line *line = &g_array_index(lines, Line, i);

		/* Warnings come only when a file is compiled anew. */
		if (line->kind != KIND_WARNING || !has_cause)
			g_ptr_array_add(steady, without(patterns()->unsteady, line->text,
							strlen(line->text)));
	}
	/* Parallel tests finish in any order. */
	g_ptr_array_sort(steady, text_compare);
	for (guint i = 0; i < steady->len; i++)
		g_checksum_update(sum, steady->pdata[i], strlen(steady->pdata[i]) + 1);
	return g_strdup(g_checksum_get_string(sum));
}
