#include "code/source/scanner.h"

#include "code/source/literals.h"

#define TAB_WIDTH 8
#define MAX_CONDITIONS 64

typedef struct {
	LiteralReader lexer;
	Scan *source;
	GArray *tokens;
	GArray *open; /* the indexes of the brackets that are */
	Span last, document_word;
	int line;
	guint conditions, open_at_condition[MAX_CONDITIONS];
	bool by_layout; /* trust the indentation of closing braces over their count */
} Scanner;

Span line_indent(Span line)
{
	Span indent = { line.start, line.start };

	while (indent.end < line.end && literal_is_among(*indent.end, " \t"))
		indent.end++;
	return indent;
}

int line_depth(Span line)
{
	int depth = 0;

	for (Span indent = line_indent(line); indent.start < indent.end; indent.start++)
		depth += *indent.start == '\t' ? TAB_WIDTH - depth % TAB_WIDTH : 1;
	return depth;
}

static void note_fault(Scanner *scanner, int line)
{
	if (!scanner->source->fault_line)
		scanner->source->fault_line = line + 1;
}

static SourceToken *innermost(const Scanner *scanner)
{
	GArray *open = scanner->open;

	return open->len ? &g_array_index(scanner->tokens, SourceToken,
					  g_array_index(open, int, open->len - 1))
			 : NULL;
}

/* Ends the innermost bracket, which has no partner, with the last token. */
static void abandon(Scanner *scanner)
{
	SourceToken *opener = innermost(scanner);

	if (scanner->lexer.language->syntax != SYNTAX_SHELL || *opener->text.start == '{') {
		note_fault(scanner, opener->line);
		opener->is_stray = true;
	}
	opener->partner = (int)scanner->tokens->len - 1;
	scanner->open->len--;
}

/* That of the line in which its head begins, which may be above its own. */
static int depth_of(const Scanner *scanner, const SourceToken *opener)
{
	const SourceToken *tokens = (const SourceToken *)scanner->tokens->data;

	if (opener > tokens && opener[-1].kind == TOKEN_CLOSER && opener[-1].line == opener->line)
		opener = &tokens[opener[-1].partner];
	return line_depth(scanner->source->lines[opener->line].text);
}

/* After a blank line, a word that is no deeper than a bracket with indented lines is past it. */
static void abandon_by_layout(Scanner *scanner, const SourceToken *token)
{
	const SourceLine *lines = scanner->source->lines;
	Span line = lines[token->line].text;

	if (token->line == 0 || line_indent(line).end != token->text.start ||
	    !line_is_blank(lines[token->line - 1].text) || span_trim(line).end[-1] == ':')
		return;
	for (const SourceToken *opener;
	     (opener = innermost(scanner)) && opener->line < token->line;) {
		int depth = depth_of(scanner, opener);

		if (line_depth(line) > depth || line_depth(lines[opener->line + 1].text) <= depth)
			return;
		abandon(scanner);
	}
}

static void pair(Scanner *scanner, SourceToken *closer)
{
	char wanted = *closer->text.start == ')' ? '(' : *closer->text.start == ']' ? '[' : '{';
	Span line = scanner->source->lines[closer->line].text;
	bool by_layout =
		scanner->by_layout && wanted == '{' && line_indent(line).end == closer->text.start;
	SourceToken *opener;

	while (wanted == '{' && (opener = innermost(scanner)) &&
	       (*opener->text.start != '{' || (by_layout && scanner->open->len > 1 &&
					       depth_of(scanner, opener) > line_depth(line))))
		abandon(scanner);
	opener = innermost(scanner);
	if (opener && *opener->text.start == wanted &&
	    !(by_layout && depth_of(scanner, opener) < line_depth(line))) {
		closer->partner = g_array_index(scanner->open, int, --scanner->open->len);
		opener->partner = (int)scanner->tokens->len;
		return;
	}
	closer->kind = TOKEN_SIGN;
	closer->is_stray = scanner->lexer.language->syntax != SYNTAX_SHELL || wanted == '{';
	if (closer->is_stray)
		note_fault(scanner, closer->line);
}

/* Marks the lines of a token or, for TOKEN_NONE, of a comment, and moves on to the last. */
static void cover(Scanner *scanner, TokenKind kind, Span text)
{
	for (SourceLine *line = &scanner->source->lines[scanner->line];; line++, scanner->line++) {
		*(kind ? &line->has_code : &line->has_comment) = true;
		if (line->text.start > text.start)
			*(kind ? &line->in_string : &line->in_comment) = true;
		if (line->text.end >= text.end)
			return;
	}
}

static void add(Scanner *scanner, TokenKind kind, Span text)
{
	SourceToken token = { kind, text, scanner->line, .partner = -1 };
	int index = (int)scanner->tokens->len;

	cover(scanner, kind, text);
	token.last_line = scanner->line;
	if (scanner->lexer.unclosed)
		note_fault(scanner, token.line);
	if (scanner->by_layout && (kind == TOKEN_WORD || kind == TOKEN_NONE))
		abandon_by_layout(scanner, &token);
	if (kind == TOKEN_NONE)
		return;
	/* No bracket of Python holds these, so one before them was never closed. */
	if (scanner->lexer.language->syntax == SYNTAX_PYTHON && language_lists("def class", text)) {
		while (scanner->open->len)
			abandon(scanner);
	}
	if (kind == TOKEN_OPENER)
		g_array_append_val(scanner->open, index);
	if (kind == TOKEN_CLOSER)
		pair(scanner, &token);
	g_array_append_val(scanner->tokens, token);
	scanner->last = text;
}

/* What follows the "#" of a preprocessor line; empty for other lines. */
static Span directive_of(Span line)
{
	line = span_trim(line);
	return literal_begins(line, "#") ? span_trim((Span){ line.start + 1, line.end })
					 : (Span){ line.end, line.end };
}

/* To the end of the line before the "#endif" or, `to_else`, the next branch. */
static const char *skip_branch(Span rest, bool to_else)
{
	span_take_line(&rest);
	for (int depth = 0; rest.start < rest.end;) {
		Span line = span_take_line(&rest), word = directive_of(line);

		depth += literal_begins(word, "if") - literal_begins(word, "endif");
		if (depth < 0 || (depth == 0 && to_else && literal_begins(word, "el")))
			return line.start - 1;
	}
	return rest.end;
}

/* Where each branch of a condition opens the same bracket, only the first is read. */
static const char *skip_directive(Scanner *scanner, const char *at)
{
	LiteralReader *lexer = &scanner->lexer;
	Span rest = { at, lexer->text.end };
	Span word = directive_of(scanner->source->lines[scanner->line].text);
	guint *before = scanner->open_at_condition;

	if (literal_begins(word, "if"))
		before[scanner->conditions++ % MAX_CONDITIONS] = scanner->open->len;
	if (literal_begins(word, "endif") && scanner->conditions)
		scanner->conditions--;
	if (span_equal(word, span_of("if 0")))
		return skip_branch(rest, true);
	if (literal_begins(word, "el") && scanner->conditions &&
	    before[(scanner->conditions - 1) % MAX_CONDITIONS] != scanner->open->len)
		return skip_branch(rest, false);
	while (at < rest.end && *at != '\n') {
		const char *end = literal_skip_comment(lexer, at);

		end = end ? end : literal_skip_string(lexer, at, (Span){ 0 });
		at = end ? end : at + (*at == '\\' && at + 1 < rest.end ? 2 : 1);
	}
	return at;
}

/* The end of PHP's next opening tag, or NULL. */
static const char *find_php_tag(Span text)
{
	for (const char *at; (at = span_find(text, span_of("<?"))); text.start = at + 2) {
		if (literal_begins((Span){ at, text.end }, "<?php"))
			return at + 5;
		if (literal_begins((Span){ at, text.end }, "<?="))
			return at + 3;
	}
	return NULL;
}

static const char *skip_outside(Scanner *scanner, Span rest)
{
	Syntax syntax = scanner->lexer.language->syntax;
	const char *end;

	if (syntax == SYNTAX_C && *rest.start == '#' &&
	    line_indent(scanner->source->lines[scanner->line].text).end == rest.start)
		return skip_directive(scanner, rest.start);
	if (syntax != SYNTAX_PHP ||
	    !(literal_begins(rest, "?>") || (scanner->tokens->len == 0 && *rest.start == '<')))
		return NULL;
	end = find_php_tag(rest);
	return end ? end : rest.end;
}

static TokenKind classify_sign(const Scanner *scanner, Span rest)
{
	const char *at = rest.start;
	bool after_gap = at == scanner->lexer.text.start || literal_is_among(at[-1], " \t\n;)&");
	bool before_gap = at + 1 == rest.end || literal_is_among(at[1], " \t\n");

	/* The shell's braces are words, and its square brackets need no partner. */
	if (scanner->lexer.language->syntax == SYNTAX_SHELL && !literal_is_among(*at, "()") &&
	    !(*at == '{' && before_gap) && !(*at == '}' && after_gap))
		return TOKEN_SIGN;
	if (literal_is_among(*at, "([{"))
		return TOKEN_OPENER;
	return literal_is_among(*at, ")]}") ? TOKEN_CLOSER : TOKEN_SIGN;
}

static TokenKind read_token(Scanner *scanner, Span rest, const char **end)
{
	static const char *const signs[] = {
		"...", "=>", "->", "::", "==", "!=", "<=", "++", "--"
	};
	LiteralReader *lexer = &scanner->lexer;
	const char *at = rest.start;

	if (!g_ascii_isalnum(*at)) {
		if ((*end = literal_skip_comment(lexer, at)))
			return TOKEN_NONE;
		if ((*end = skip_outside(scanner, rest)))
			return TOKEN_DIRECTIVE;
		if ((*end = literal_skip_announcement(lexer, at, &scanner->document_word)) ||
		    (*end = literal_skip_string(lexer, at, scanner->last)))
			return TOKEN_STRING;
	}
	for (*end = at; *end < rest.end && literal_is_word(**end); ++*end) {
		if (**end == '$' && *end > at && lexer->language->syntax == SYNTAX_SHELL)
			break;
	}
	if (*end > at)
		return TOKEN_WORD;
	*end = at + 1;
	for (gsize i = 0; i < G_N_ELEMENTS(signs); i++) {
		if (*at == *signs[i] && literal_begins(rest, signs[i]))
			*end = at + strlen(signs[i]);
	}
	return classify_sign(scanner, rest);
}

static const char *step(Scanner *scanner, Span rest)
{
	SourceLine *lines = scanner->source->lines;
	const char *end = rest.start + 1;
	TokenKind kind = TOKEN_STRING;

	while (lines[scanner->line].text.end <= rest.start)
		lines[++scanner->line].continues =
			innermost(scanner) && (*innermost(scanner)->text.start != '{' ||
					       scanner->lexer.language->syntax == SYNTAX_PYTHON);
	if (*rest.start == '\n' && scanner->document_word.start) {
		end = literal_skip_document(&scanner->lexer, end, scanner->document_word);
		scanner->document_word.start = NULL;
	} else if (g_ascii_isspace(*rest.start)) {
		return end;
	} else {
		kind = read_token(scanner, rest, &end);
	}
	add(scanner, kind, (Span){ rest.start, end });
	return end;
}

static void scan(Scan *source, const Language *language, Span text, bool by_layout)
{
	g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(int));
	Scanner scanner = { { language, text },
			    source,
			    g_array_new(FALSE, FALSE, sizeof(SourceToken)),
			    open,
			    .by_layout = by_layout };
	Span rest = text;

	*source = (Scan){ language, text, .line_count = (int)span_count_lines(text) };
	source->lines = g_new0(SourceLine, source->line_count + 1);
	for (int i = 0; i <= source->line_count; i++)
		source->lines[i].text = span_take_line(&rest);
	for (rest = text; rest.start < rest.end;)
		rest.start = step(&scanner, rest);
	source->count = (int)scanner.tokens->len;
	source->ends_in_literal = scanner.lexer.unclosed;
	for (; open->len; open->len--) {
		note_fault(&scanner, innermost(&scanner)->line);
		innermost(&scanner)->partner = source->count;
	}
	source->tokens = (SourceToken *)g_array_free(scanner.tokens, FALSE);
}

/* A missing brace must not make one definition of two, nor a stray one two of one. */
void source_scan(Scan *source, const Language *language, Span text)
{
	scan(source, language, text, false);
	if (source->fault_line && language->syntax != SYNTAX_PYTHON) {
		source_clear(source);
		scan(source, language, text, true);
	}
}

void source_clear(Scan *source)
{
	g_free(source->tokens);
	g_free(source->lines);
	*source = (Scan){ 0 };
}

const SourceToken *source_token(const Scan *source, int index)
{
	static const char nothing[] = "";
	static const SourceToken none = { TOKEN_NONE, { nothing, nothing }, -1, -1, -1 };

	return index >= 0 && index < source->count ? &source->tokens[index] : &none;
}

bool source_is(const Scan *source, int index, const char *list)
{
	return language_lists(list, source_token(source, index)->text);
}

int source_next(const Scan *source, int index)
{
	const SourceToken *token = source_token(source, index);

	return (token->kind == TOKEN_OPENER ? token->partner : index) + 1;
}

int source_find(const Scan *source, int first, int last, const char *list)
{
	for (int i = first; i <= last; i = source_next(source, i)) {
		if (source_is(source, i, list))
			return i;
	}
	return -1;
}

bool source_begins_line(const Scan *source, int index)
{
	return source_token(source, index - 1)->last_line < source_token(source, index)->line;
}
