#include "code/source/literals.h"

#define MAX_DEPTH 40
#define MAX_PATTERN 2000

static bool sees(const LiteralReader *lexer, const char *at, const char *prefix)
{
	return at < lexer->text.end && *at == *prefix &&
	       literal_begins((Span){ at, lexer->text.end }, prefix);
}

static const char *run_out(LiteralReader *lexer)
{
	lexer->unclosed = true;
	return lexer->text.end;
}

static const char *skip_past(LiteralReader *lexer, const char *at, Span closer)
{
	const char *found = span_find((Span){ at, lexer->text.end }, closer);

	return found ? found + span_length(closer) : run_out(lexer);
}

static const char *skip_nested_comment(LiteralReader *lexer, const char *at)
{
	for (int depth = 0; at < lexer->text.end;) {
		int step = sees(lexer, at, "/*") - sees(lexer, at, "*/");

		at += step ? 2 : 1;
		if ((depth += step) == 0)
			return at;
	}
	return run_out(lexer);
}

static bool begins_line_comment(const LiteralReader *lexer, const char *at)
{
	Syntax syntax = lexer->language->syntax;

	if (at == lexer->text.start && sees(lexer, at, "#!/"))
		return true;
	if (syntax == SYNTAX_PHP && *at == '#')
		return !sees(lexer, at, "#[");
	if (syntax == SYNTAX_SHELL && at > lexer->text.start && !literal_is_among(at[-1], " \t\n;"))
		return false;
	return sees(lexer, at, lexer->language->comment);
}

const char *literal_skip_comment(LiteralReader *lexer, const char *at)
{
	Syntax syntax = lexer->language->syntax;

	if (begins_line_comment(lexer, at)) {
		while (at < lexer->text.end && *at != '\n' &&
		       !(syntax == SYNTAX_PHP && sees(lexer, at, "?>")))
			at++;
		return at;
	}
	if (*lexer->language->comment != '/' || !sees(lexer, at, "/*"))
		return NULL;
	return syntax == SYNTAX_RUST ? skip_nested_comment(lexer, at)
				     : skip_past(lexer, at + 2, span_of("*/"));
}

/* Code within a string, from its opening bracket. */
static const char *skip_code(LiteralReader *lexer, const char *at)
{
	char opener = *at, closer = opener == '(' ? ')' : '}';
	bool has_comments = lexer->language->syntax != SYNTAX_SHELL || opener == '(';
	Span last = { at, at }, word = { 0 };
	int open = 0;

	if (lexer->depth >= MAX_DEPTH)
		return run_out(lexer);
	lexer->depth++;
	while (at < lexer->text.end) {
		const char *end = has_comments ? literal_skip_comment(lexer, at) : NULL;

		if (!end && *at == '\n' && word.start) {
			end = literal_skip_document(lexer, at + 1, word);
			word.start = NULL;
		}
		end = end ? end : literal_skip_announcement(lexer, at, &word);
		end = end ? end : literal_skip_string(lexer, at, last);
		open += end ? 0 : (*at == opener) - (*at == closer);
		end = end ? end : at + 1;
		last = g_ascii_isspace(*at) ? last : (Span){ at, end };
		at = end;
		if (open == 0)
			break;
	}
	lexer->depth--;
	return open ? run_out(lexer) : at;
}

static bool begins_code(const LiteralReader *lexer, const char *at, char quote)
{
	if (lexer->language->syntax == SYNTAX_SHELL)
		return quote == '"' && (sees(lexer, at, "$(") || sees(lexer, at, "${"));
	return quote == '`' && sees(lexer, at, "${");
}

/* A quote that its line does not close is none: it may be an apostrophe in JSX or in chatter. */
static const char *skip_quoted(LiteralReader *lexer, const char *at, gsize width)
{
	const char closer[] = { *at, width > 1 ? *at : 0, *at, 0 };
	bool is_long = width > 1 || *at == '`' || lexer->language->long_strings;
	const char **barren = &lexer->barren[*at == '"'];

	if (!is_long && *barren && at < *barren)
		return NULL;
	for (at += width; at < lexer->text.end && (is_long || *at != '\n');) {
		if (sees(lexer, at, closer))
			return at + width;
		if (begins_code(lexer, at, *closer))
			at = skip_code(lexer, at + 1);
		else
			at += *at == '\\' && at + 1 < lexer->text.end ? 2 : 1;
	}
	*barren = at;
	return is_long ? run_out(lexer) : NULL;
}

static const char *skip_pattern(const LiteralReader *lexer, const char *at, Span last)
{
	const char *end = at + MIN(lexer->text.end - at, MAX_PATTERN);
	bool in_class = false;

	if (span_length(last) > 0 && !literal_is_among(last.end[-1], "(,=:[!&|?{};+-*%>~^") &&
	    !language_lists("return typeof case in of void yield await else throw", last))
		return NULL;
	if (sees(lexer, at, "/>") && literal_begins(last, "}"))
		return NULL;
	for (at++; at < end && *at != '\n'; at++) {
		if (*at == '/' && !in_class)
			return at + 1;
		in_class = *at == '[' || (in_class && *at != ']');
		at += *at == '\\' && at + 1 < end;
	}
	return NULL;
}

/* C++'s R"x(...)x" and Rust's r#"..."#, from the quote or the first hash. */
static const char *skip_raw(LiteralReader *lexer, const char *at, Span last)
{
	bool is_rust = lexer->language->syntax == SYNTAX_RUST;
	const char *start = at + !is_rust, *end = start;
	char closer[24];

	if (last.end != at || !language_lists(is_rust ? "r br cr" : "R LR uR UR u8R", last))
		return NULL;
	while (end < lexer->text.end && end - start < 17 && (is_rust ? *end == '#' : *end != '('))
		end++;
	if (!sees(lexer, end, is_rust ? "\"" : "("))
		return NULL;
	g_snprintf(closer, sizeof(closer), is_rust ? "\"%.*s" : ")%.*s\"", (int)(end - start),
		   start);
	return skip_past(lexer, end + 1, span_of(closer));
}

static const char *skip_rust(LiteralReader *lexer, const char *at, Span last)
{
	const char *end = *at == '"' || *at == '#' ? skip_raw(lexer, at, last) : NULL;

	if (end || (*at != '"' && *at != '\''))
		return end;
	if (*at == '"' || sees(lexer, at, "'\\"))
		return skip_quoted(lexer, at, 1);
	/* One character, or else a lifetime. */
	if (lexer->text.end - at < 3 || lexer->text.end - at < 2 + g_utf8_skip[(guchar)at[1]])
		return NULL;
	end = g_utf8_next_char(at + 1);
	return *end == '\'' ? end + 1 : NULL;
}

static const char *skip_shell(LiteralReader *lexer, const char *at)
{
	if (*at == '\\' && at + 1 < lexer->text.end)
		return at + 2;
	if (begins_code(lexer, at, '"'))
		return skip_code(lexer, at + 1);
	if (sees(lexer, at, "$'"))
		return skip_quoted(lexer, at + 1, 1);
	if (*at == '\'')
		return skip_past(lexer, at + 1, span_of("'"));
	return *at == '"' || *at == '`' ? skip_quoted(lexer, at, 1) : NULL;
}

const char *literal_skip_string(LiteralReader *lexer, const char *at, Span last)
{
	Syntax syntax = lexer->language->syntax;
	const char *end;

	if (syntax == SYNTAX_RUST)
		return skip_rust(lexer, at, last);
	if (syntax == SYNTAX_SHELL)
		return skip_shell(lexer, at);
	if (syntax == SYNTAX_SCRIPT && (*at == '/' || *at == '`'))
		return *at == '/' ? skip_pattern(lexer, at, last) : skip_quoted(lexer, at, 1);
	if (syntax == SYNTAX_GO && *at == '`')
		return skip_past(lexer, at + 1, span_of("`"));
	if (*at != '"' && *at != '\'')
		return NULL;
	if (syntax == SYNTAX_C && *at == '"' && (end = skip_raw(lexer, at, last)))
		return end;
	if (syntax == SYNTAX_C && last.end == at && last.start < at && g_ascii_isdigit(*last.start))
		return NULL; /* 1'000 */
	if (lexer->language->triple_quotes && (sees(lexer, at, "\"\"\"") || sees(lexer, at, "'''")))
		return skip_quoted(lexer, at, 3);
	return skip_quoted(lexer, at, 1);
}

const char *literal_skip_announcement(const LiteralReader *lexer, const char *at, Span *word)
{
	bool is_shell = lexer->language->syntax == SYNTAX_SHELL;
	const char *end = lexer->text.end, *start;

	if ((!is_shell && lexer->language->syntax != SYNTAX_PHP) ||
	    !sees(lexer, at, is_shell ? "<<" : "<<<") || (at > lexer->text.start && at[-1] == '<'))
		return NULL;
	for (at += is_shell ? 2 : 3; at < end && literal_is_among(*at, "- \t\\'\"");)
		at++;
	if (at == end || (!g_ascii_isalpha(*at) && *at != '_'))
		return NULL;
	for (start = at; at < end && (literal_is_word(*at) || literal_is_among(*at, "-."));)
		at++;
	if (sees(lexer, at + sees(lexer, at, " "), "))"))
		return NULL; /* a shift */
	*word = (Span){ start, at };
	return at + (at < end && literal_is_among(*at, "'\""));
}

const char *literal_skip_document(LiteralReader *lexer, const char *at, Span word)
{
	for (Span rest = { at, lexer->text.end }; rest.start < rest.end;) {
		Span line = span_trim(span_take_line(&rest));
		Span first = { line.start, line.start + MIN(span_length(line), span_length(word)) };

		if (span_equal(first, word) &&
		    (first.end == line.end ||
		     (lexer->language->syntax == SYNTAX_PHP && !literal_is_word(*first.end))))
			return first.end;
	}
	return run_out(lexer);
}
