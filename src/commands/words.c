#include "commands/words.h"

#define MAX_DEPTH 8

/* Programs and keywords that run the words which follow their own. */
static const struct {
	const char *names;
	const char *valued; /* the letters of their options that take a value */
	int operands;	    /* words between the options and the command */
} wrappers[] = {
	{ " ! { if then elif else while until do time exec eval nohup setsid busybox stdbuf " },
	{ " sh bash dash zsh su ", "o" },
	{ " sudo doas pkexec systemd-run ", "ugCDhp" },
	{ " env nice ionice xargs watch ", "uncIP" },
	{ " timeout flock chroot ", "skw", 1 },
	{ " ssh ", "bcEeFiJlmop", 1 },
};

typedef struct {
	GPtrArray *found;
	int depth;
	const char *at;
	GPtrArray *words; /* of the command being read */
	GString *word;	  /* NULL between words */
	char *here_end;	  /* the line that ends a here-document which this line opens */
	bool has_shell;	  /* this line starts one, which may run that document */
} Scan;

static void scan_text(GPtrArray *found, const char *text, gssize length, int depth);

static int find_wrapper(const char *program)
{
	g_autofree char *word = g_strconcat(" ", program, " ", NULL);

	for (guint i = 0; *program && i < G_N_ELEMENTS(wrappers); i++) {
		if (strstr(wrappers[i].names, word))
			return i;
	}
	return -1;
}

static bool is_assignment(const char *word)
{
	const char *end = word;

	while (g_ascii_isalnum(*end) || *end == '_')
		end++;
	return end > word && *end == '=';
}

static Strings skip_own_words(Strings word, int wrapper)
{
	const char *valued = wrappers[wrapper].valued ? wrappers[wrapper].valued : "";

	for (int operands = wrappers[wrapper].operands; *word; word++) {
		if (**word != '-' && operands-- == 0)
			break;
		if (**word == '-' && strlen(*word) == 2 && strchr(valued, (*word)[1]) && word[1])
			word++;
	}
	return word;
}

static void list_command(Scan *scan, Strings word, int depth)
{
	g_autofree char *joined = NULL;
	const char *program;
	int wrapper;

	while (*word && is_assignment(*word))
		word++;
	if (!*word || depth > MAX_DEPTH)
		return;
	joined = strv_join(word, " ");
	if (depth > scan->depth && strpbrk(*word, " ;&|\n")) {
		scan_text(scan->found, joined, -1, depth);
		return;
	}
	program = strrchr(*word, '/') ? strrchr(*word, '/') + 1 : *word;
	g_ptr_array_add(scan->found, g_strdup(joined + (program - *word)));
	wrapper = find_wrapper(program);
	scan->has_shell |= strv_has(STRINGS("sh", "bash", "dash", "zsh", "su", "ssh"), program);
	if (wrapper >= 0)
		list_command(scan, skip_own_words(word + 1, wrapper), depth + 1);
}

static void add_text(Scan *scan, const char *text, gsize length)
{
	if (!scan->word)
		scan->word = g_string_new(NULL);
	g_string_append_len(scan->word, text, length);
}

static void end_word(Scan *scan)
{
	if (scan->word)
		g_ptr_array_add(scan->words, g_string_free(g_steal_pointer(&scan->word), FALSE));
}

static void end_command(Scan *scan)
{
	end_word(scan);
	g_ptr_array_add(scan->words, NULL);
	list_command(scan, (Strings)scan->words->pdata, scan->depth);
	g_ptr_array_set_size(scan->words, 0);
}

/* Its text stays in the word too: `kill $(pidof sshd)` is about sshd. */
static void read_substitution(Scan *scan, char closing)
{
	const char *start = scan->at, *end = start;

	for (int open = 0; *end && (*end != closing || open > 0); end++)
		open += closing == ')' ? (*end == '(') - (*end == ')') : 0;
	scan_text(scan->found, start, end - start, scan->depth + 1);
	add_text(scan, start, end - start);
	scan->at = *end ? end + 1 : end;
}

/* One character of a word, or one escape or substitution. */
static void read_piece(Scan *scan)
{
	char first = *scan->at++;

	if (first == '\\' && *scan->at) {
		if (*scan->at++ != '\n')
			add_text(scan, scan->at - 1, 1);
	} else if (first == '`') {
		read_substitution(scan, '`');
	} else if (first == '$' && *scan->at == '(') {
		scan->at++;
		read_substitution(scan, ')');
	} else {
		add_text(scan, &first, 1);
	}
}

static void read_quoted(Scan *scan)
{
	char quote = *scan->at++;

	add_text(scan, "", 0);
	while (*scan->at && *scan->at != quote) {
		if (quote == '"')
			read_piece(scan);
		else
			add_text(scan, scan->at++, 1);
	}
	scan->at += *scan->at != '\0';
}

static void read_redirection(Scan *scan)
{
	gsize signs = strspn(scan->at, "<>");
	bool is_here = signs == 2 && g_str_has_prefix(scan->at, "<<");

	end_word(scan);
	scan->at += signs + (scan->at[signs] == '&');
	if (!is_here)
		return;
	scan->at += strspn(scan->at, "- \t");
	signs = strcspn(scan->at, " \t\n;&|<>)");
	text_take(&scan->here_end, g_strndup(scan->at, signs));
	g_strstrip(g_strdelimit(scan->here_end, "'\"\\", ' '));
	scan->at += signs;
}

/* A here-document is text, unless it is fed to a shell. */
static void read_document(Scan *scan)
{
	g_autofree char *last = g_steal_pointer(&scan->here_end);
	const char *start = scan->at;

	for (bool ended = false; !ended && *scan->at;) {
		gsize length = strcspn(scan->at, "\n");
		g_autofree char *line = g_strndup(scan->at, length);

		ended = g_str_equal(g_strstrip(line), last);
		scan->at += length + (scan->at[length] != '\0');
	}
	if (scan->has_shell)
		scan_text(scan->found, start, scan->at - start, scan->depth + 1);
}

static void read_separator(Scan *scan)
{
	end_command(scan);
	if (*scan->at++ != '\n')
		return;
	if (scan->here_end)
		read_document(scan);
	scan->has_shell = false;
}

static void scan_text(GPtrArray *found, const char *text, gssize length, int depth)
{
	g_autofree char *own = length < 0 ? g_strdup(text) : g_strndup(text, length);
	g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
	Scan scan = { found, depth, own, words };

	while (depth <= MAX_DEPTH && *scan.at) {
		if (strchr(";&|()\n", *scan.at)) {
			read_separator(&scan);
		} else if (g_ascii_isspace(*scan.at)) {
			end_word(&scan);
			scan.at++;
		} else if (*scan.at == '#' && !scan.word) {
			scan.at += strcspn(scan.at, "\n");
		} else if (strchr("<>", *scan.at)) {
			read_redirection(&scan);
		} else if (strchr("'\"", *scan.at)) {
			read_quoted(&scan);
		} else {
			read_piece(&scan);
		}
	}
	end_command(&scan);
	g_free(scan.here_end);
}

GPtrArray *words_list_commands(const char *line)
{
	GPtrArray *found = g_ptr_array_new_with_free_func(g_free);

	scan_text(found, line, -1, 0);
	return found;
}
