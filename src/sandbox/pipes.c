/* Follows bash's grammar just far enough to find where the commands of a pipeline begin and end. */
#include "sandbox/pipes.h"

#include "sandbox/command.h"

/* The inner shell takes the signal if a builtin writes. `set -e` and PIPESTATUS work as before. */
#define OPENING " ( trap '[ $? != 141 ] || exit 0' EXIT; ( "
#define CLOSING " ) ) "

#define METACHARACTERS " \t\n|&;()<>"
#define MAX_DEPTH 100

typedef struct {
	const char *at, *text;
} Insertion;

typedef struct {
	const char *at;
	GArray *insertions;
	GQueue delimiters; /* of the here-documents that begin on the next line, after "-" or " " */
	int depth;
	bool lost;
} Scan;

static void read_list(Scan *scan);
static void read_piece(Scan *scan, bool quoted);

/* Moves to the end, where all loops stop. */
static void give_up(Scan *scan)
{
	scan->lost = true;
	scan->at = "";
}

static bool take(Scan *scan, const char *text)
{
	bool found = strncmp(scan->at, text, strlen(text)) == 0;

	scan->at += found ? strlen(text) : 0;
	return found;
}

static void expect(Scan *scan, const char *text)
{
	if (!take(scan, text))
		give_up(scan);
}

/* The length of the word at hand if it is one of `words`; else 0. */
static gsize sees(const Scan *scan, Strings words)
{
	gsize length = strcspn(scan->at, METACHARACTERS);

	strv_foreach(word, words) {
		if (strlen(*word) == length && strncmp(scan->at, *word, length) == 0)
			return length;
	}
	return 0;
}

static bool take_word(Scan *scan, Strings words)
{
	gsize length = sees(scan, words);

	scan->at += length;
	return length > 0;
}

static void skip_blanks(Scan *scan)
{
	while (take(scan, " ") || take(scan, "\t") || take(scan, "\\\n"))
		;
	if (*scan->at == '#')
		scan->at = strchrnul(scan->at, '\n');
}

static void skip_document(Scan *scan)
{
	g_autofree char *delimiter = g_queue_pop_head(&scan->delimiters);

	for (bool ended = false; !ended && *scan->at; take(scan, "\n")) {
		scan->at += *delimiter == '-' ? strspn(scan->at, "\t") : 0;
		ended = take(scan, delimiter + 1) && strchr("\n", *scan->at);
		scan->at = strchrnul(scan->at, '\n');
	}
}

static void skip_lines(Scan *scan)
{
	for (skip_blanks(scan); take(scan, "\n"); skip_blanks(scan)) {
		while (scan->delimiters.length)
			skip_document(scan);
	}
}

/* ---- Words ---- */

/* Past `closer`, in text in which the shell expands and brackets pair. */
static void read_enclosed(Scan *scan, const char *closer)
{
	for (int open = 0; *scan->at && (open > 0 || *scan->at != *closer);) {
		if (*closer == ')')
			open += (*scan->at == '(') - (*scan->at == ')');
		read_piece(scan, *closer == '"');
	}
	expect(scan, closer);
}

/* Past `closer`, in text in which at most a backslash means something. */
static void read_literal(Scan *scan, const char *closer, bool escapes)
{
	while (*scan->at && *scan->at != *closer)
		scan->at += escapes && *scan->at == '\\' && scan->at[1] ? 2 : 1;
	expect(scan, closer);
}

static void read_block(Scan *scan, const char *closer)
{
	read_list(scan);
	expect(scan, closer);
}

/* One character, quotation or expansion. */
static void read_piece(Scan *scan, bool quoted)
{
	if (++scan->depth > MAX_DEPTH) {
		give_up(scan);
	} else if (take(scan, "$((")) {
		read_enclosed(scan, ")");
		expect(scan, ")");
	} else if (take(scan, "$(")) {
		read_block(scan, ")");
	} else if (take(scan, "${")) {
		read_enclosed(scan, "}");
	} else if (take(scan, "$[")) {
		read_enclosed(scan, "]");
	} else if (take(scan, "\"")) {
		read_enclosed(scan, "\"");
	} else if (take(scan, "`")) {
		read_literal(scan, "`", true);
	} else if (!quoted && take(scan, "$'")) {
		read_literal(scan, "'", true);
	} else if (!quoted && take(scan, "'")) {
		read_literal(scan, "'", false);
	} else if (!take(scan, "$$")) {
		scan->at += *scan->at == '\\' && scan->at[1] ? 2 : 1;
	}
	scan->depth--;
}

static void read_word(Scan *scan)
{
	while (!strchr(METACHARACTERS, *scan->at)) {
		/* An array, or an extended glob. */
		if (strchr("=?*+@!", *scan->at) && scan->at[1] == '(') {
			scan->at += 2;
			read_enclosed(scan, ")");
		} else {
			read_piece(scan, false);
		}
	}
}

static void read_delimiter(Scan *scan)
{
	const char *kind = take(scan, "-") ? "-" : " ", *start;
	g_autofree char *word = NULL, *plain = NULL;

	skip_blanks(scan);
	start = scan->at;
	read_word(scan);
	word = scan->lost ? NULL : g_strndup(start, scan->at - start);
	plain = word ? g_shell_unquote(word, NULL) : NULL;
	if (plain)
		g_queue_push_tail(&scan->delimiters, g_strconcat(kind, plain, NULL));
	else
		give_up(scan);
}

/* Words and redirections, up to an operator. */
static void read_words(Scan *scan)
{
	for (skip_blanks(scan);; skip_blanks(scan)) {
		if (take(scan, "<(") || take(scan, ">("))
			read_block(scan, ")");
		else if (take(scan, "<<<") || take(scan, "<&") || take(scan, ">&") ||
			 take(scan, ">|") || take(scan, "&>") || take(scan, ">"))
			continue;
		else if (take(scan, "<<"))
			read_delimiter(scan);
		else if (!strchr(METACHARACTERS, *scan->at))
			read_word(scan);
		else if (!take(scan, "<"))
			return;
	}
}

/* ---- Commands ---- */

/* Words and operators of any kind, until past the word `last`. */
static void read_until(Scan *scan, const char *last)
{
	for (skip_lines(scan); *scan->at && !sees(scan, STRINGS(last)); skip_lines(scan)) {
		if (strchr(METACHARACTERS, *scan->at))
			scan->at++;
		else
			read_word(scan);
	}
	expect(scan, last);
}

static void read_case(Scan *scan)
{
	read_until(scan, "in");
	for (skip_lines(scan); !scan->lost && !take_word(scan, STRINGS("esac")); skip_lines(scan)) {
		take(scan, "(");
		read_enclosed(scan, ")");
		read_list(scan);
		if (!take(scan, ";;&") && !take(scan, ";;"))
			take(scan, ";&");
	}
}

static void read_command(Scan *scan)
{
	if (take(scan, "((")) {
		read_enclosed(scan, ")");
		expect(scan, ")");
	} else if (take(scan, "(")) {
		read_block(scan, ")");
	} else if (take_word(scan, STRINGS("{"))) {
		read_block(scan, "}");
	} else if (take_word(scan, STRINGS("if"))) {
		read_block(scan, "fi");
	} else if (take_word(scan, STRINGS("while", "until"))) {
		read_block(scan, "done");
	} else if (take_word(scan, STRINGS("for", "select"))) {
		read_until(scan, "do");
		read_block(scan, "done");
	} else if (take_word(scan, STRINGS("case"))) {
		read_case(scan);
	} else if (take_word(scan, STRINGS("[["))) {
		read_until(scan, "]]");
	} else if (sees(scan, STRINGS("coproc"))) {
		give_up(scan);
	}
	read_words(scan);
}

static void insert(Scan *scan, const char *at, const char *text)
{
	g_array_append_val(scan->insertions, ((Insertion){ at, text }));
}

static void read_pipeline(Scan *scan)
{
	guint before = scan->insertions->len;

	for (;; skip_lines(scan)) {
		const char *start = scan->at;
		/* In a further subshell, these would have nothing to list. */
		bool lists = sees(scan, STRINGS("jobs", "trap"));

		read_command(scan);
		if (*scan->at != '|' || scan->at[1] == '|')
			break;
		if (!lists) {
			insert(scan, start, OPENING);
			insert(scan, scan->at, CLOSING);
		}
		scan->at += scan->at[1] == '&' ? 2 : 1;
	}
	/* In the background, `kill %1` would reach only the shell around a command. */
	if (*scan->at == '&' && scan->at[1] != '&')
		g_array_set_size(scan->insertions, before);
}

static bool is_at_end_of_list(const Scan *scan)
{
	return strchr(")", *scan->at) ||
	       (*scan->at == ';' && scan->at[1] && strchr(";&", scan->at[1])) ||
	       sees(scan, STRINGS("}", "fi", "done", "esac"));
}

/* What stands between pipelines. The head of a function's definition counts as such. */
static bool take_joint(Scan *scan)
{
	if (take_word(scan, STRINGS("function"))) {
		skip_blanks(scan);
		read_word(scan);
		return true;
	}
	return take(scan, "()") || take(scan, "||") || take(scan, ";") ||
	       (scan->at[1] != '>' && take(scan, "&")) ||
	       take_word(scan, STRINGS("then", "elif", "else", "do", "!", "time", "-p"));
}

static void read_list(Scan *scan)
{
	if (++scan->depth > MAX_DEPTH)
		give_up(scan);
	for (skip_lines(scan); !is_at_end_of_list(scan); skip_lines(scan)) {
		if (*scan->at == '|' && scan->at[1] != '|')
			give_up(scan);
		else if (!take_joint(scan))
			read_pipeline(scan);
	}
	scan->depth--;
}

static int compare_places(const void *a, const void *b)
{
	const char *one = ((const Insertion *)a)->at, *other = ((const Insertion *)b)->at;

	return (one > other) - (one < other);
}

char *pipes_excuse(const char *line)
{
	g_autoptr(GArray) insertions = g_array_new(FALSE, FALSE, sizeof(Insertion));
	Scan scan = { strchr(line, '|') ? line : "", insertions };
	GString *out;

	read_list(&scan);
	g_queue_clear_full(&scan.delimiters, g_free);
	if (scan.lost || *scan.at || insertions->len * strlen(OPENING) >= COMMAND_MAX_BYTES)
		return g_strdup(line);
	g_array_sort(insertions, compare_places);
	out = g_string_new(NULL);
	for (guint i = 0; i < insertions->len; i++) {
		const Insertion *insertion = &g_array_index(insertions, Insertion, i);

		g_string_append(g_string_append_len(out, line, insertion->at - line),
				insertion->text);
		line = insertion->at;
	}
	return g_string_free(g_string_append(out, line), FALSE);
}
