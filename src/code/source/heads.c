/* What a statement is, by its first tokens. */
#include "code/source/literals.h"
#include "code/source/statements.h"

#define CONTROL_WORDS                                                                              \
	"if else for foreach while do switch try catch finally return with new throw await "       \
	"elif except case"
#define MODIFIERS                                                                                  \
	"export default declare abstract async static public private protected final readonly "    \
	"override get set const let var pub unsafe extern inline typedef sealed strictfp mut * #"
#define ATTRIBUTES                                                                                 \
	"__attribute__ __attribute __declspec alignas decltype noexcept throw requires __asm__ "   \
	"asm"

static bool is_word(const Scan *source, int index)
{
	return source_token(source, index)->kind == TOKEN_WORD;
}

static char *copy_tokens(const Scan *source, int first, int last)
{
	const char *start = source_token(source, first)->text.start;

	return g_strndup(start, source_token(source, last)->text.end - start);
}

static bool set(const Scan *source, Statement *statement, StatementKind kind, int name)
{
	statement->kind = kind;
	statement->name = copy_tokens(source, name, name);
	return true;
}

int statement_skip_decorators(const Scan *source, int first)
{
	Syntax syntax = source->language->syntax;
	int at = first;

	if (syntax == SYNTAX_RUST || syntax == SYNTAX_PHP) {
		while (source_is(source, at, "#") && source_is(source, at + 1, "["))
			at = source_next(source, at + 1);
		return at;
	}
	while (syntax != SYNTAX_SHELL && source_is(source, at, "@") &&
	       !source_is(source, at + 1, "interface")) {
		for (at += 2; source_is(source, at, ".");)
			at += 2;
		if (source_is(source, at, "("))
			at = source_next(source, at);
		while (syntax == SYNTAX_PYTHON && at < source->count &&
		       !source_begins_line(source, at))
			at = source_next(source, at);
	}
	return at;
}

/* Past the "<...>" that may begin at `at`. */
static int skip_angles(const Scan *source, int at, int last)
{
	for (int depth = 0; at <= last && (depth > 0 || source_is(source, at, "<"));) {
		depth += source_is(source, at, "<") - source_is(source, at, ">");
		at = source_next(source, at);
	}
	return at;
}

/* The token before the "<...>" that may end at `at`. */
static int skip_angles_back(const Scan *source, int at, int first)
{
	for (int depth = 0; at > first && (depth > 0 || source_is(source, at, ">")); at--)
		depth += source_is(source, at, ">") - source_is(source, at, "<");
	return at;
}

static int skip_modifiers(const Scan *source, const Statement *statement)
{
	int at = statement->core;

	while (at < statement->last) {
		if (source_is(source, at, "template"))
			at = skip_angles(source, at + 1, statement->last);
		else if (source_is(source, at, "pub") && source_is(source, at + 1, "("))
			at = source_next(source, at + 1);
		else if (source_is(source, at, "extern") &&
			 source_token(source, at + 1)->kind == TOKEN_STRING)
			at += 2;
		else if (source_is(source, at, "@") ||
			 (source_is(source, at, MODIFIERS) &&
			  !source_is(source, at + 1, "( = : . < ; ,")))
			at = MAX(at + 1, statement_skip_decorators(source, at));
		else
			break;
	}
	return MIN(at, statement->last);
}

/* The brace of a body. One in a type or in a member's initialiser has more after it. */
static int find_body(const Scan *source, int at, int last)
{
	int found = source_find(source, at, last, "{ ;");

	if (source->language->syntax == SYNTAX_C && source_is(source, last, "}") &&
	    source->tokens[last].partner > at &&
	    source_is(source, source->tokens[last].partner - 1, ";"))
		return source->tokens[last].partner;
	while (source_is(source, found, "{") && source_next(source, found) <= last &&
	       source_is(source, source_next(source, found), "{ , > | & [ =>")) {
		int later = source_find(source, source_next(source, found), last, "{");

		if (later < 0)
			break;
		found = later;
	}
	return source_is(source, found, "{") ? found : -1;
}

static bool identify_import(const Scan *source, Statement *statement, int at)
{
	int sign = source_find(source, at, statement->last, "=");
	Span text = source->tokens[at].text;
	bool found = source_is(source, at, source->language->import_words);

	if (source->tokens[at].kind == TOKEN_DIRECTIVE)
		found = literal_begins(span_trim((Span){ text.start + 1, text.end }), "include");
	else if (source->language->syntax == SYNTAX_SCRIPT)
		found = (found && !source_is(source, at + 1, "( . :")) ||
			(sign > 0 && at > statement->core &&
			 source_is(source, sign + 1, "require"));
	else if (source->language->syntax == SYNTAX_C)
		found = found && sign < 0;
	if (found)
		statement->kind = STATEMENT_IMPORT;
	return found;
}

static void identify_macro(const Scan *source, Statement *statement)
{
	Span text = source->tokens[statement->first].text, name;

	text = span_trim((Span){ text.start + 1, text.end });
	if (!literal_begins(text, "define"))
		return;
	name = span_trim((Span){ text.start + strlen("define"), text.end });
	for (name.end = name.start; name.end < text.end && literal_is_word(*name.end);)
		name.end++;
	statement->kind = STATEMENT_VARIABLE;
	statement->name = g_strndup(name.start, span_length(name));
}

/* The last word outside angle brackets, before any of `stops`; or -1. */
static int find_last_word(const Scan *source, int at, int last, const char *stops)
{
	int word = -1;

	while (at <= last && !source_is(source, at, stops)) {
		if (is_word(source, at) && !source_is(source, at, "final"))
			word = at;
		at = source_is(source, at, "<") ? skip_angles(source, at, last)
						: source_next(source, at);
	}
	return word;
}

/* `class X`, `struct X`, `impl T for X` and their like. */
static bool identify_type(const Scan *source, Statement *statement, int at)
{
	const Language *language = source->language;
	bool is_container = source_is(source, at, language->container_words);
	int last = statement->last, name = at + 1 + source_is(source, at + 1, "!");
	int body = source_find(source, at, last, language->syntax == SYNTAX_PYTHON ? ":" : "{");

	if (!is_container && !source_is(source, at, language->type_words))
		return false;
	if (language->syntax == SYNTAX_C) {
		if (body < 0 || source_find(source, at, body, "=") >= 0 ||
		    (source_find(source, at, body, "(") >= 0 && !is_container &&
		     !source_is(source, last, ";")))
			return false;
		name = source_is(source, statement->core, "typedef")
			       ? find_last_word(source, body, last, ", ;")
			       : find_last_word(source, at + 1, body, ":");
	} else if (source_is(source, at, "impl")) {
		name = find_last_word(source, at + 1, body, "where");
		name = name < 0 ? at : name;
	}
	if (!is_word(source, name) || name > last || (is_container && body < 0))
		return language->syntax == SYNTAX_C ||
		       (language->syntax == SYNTAX_PHP && is_container);
	statement->opener = body;
	return set(source, statement, is_container ? STATEMENT_CONTAINER : STATEMENT_TYPE, name);
}

static bool identify_by_word(const Scan *source, Statement *statement, int at)
{
	Syntax syntax = source->language->syntax;
	int name = at + 1 + source_is(source, at + 1, "* &"), last = statement->last;
	int receiver = -1;

	if (!source_is(source, at, source->language->function_word))
		return false;
	if (syntax == SYNTAX_GO && source_is(source, name, "(")) {
		receiver = find_last_word(source, name + 1, source_next(source, name) - 2, NULL);
		name = source_next(source, name);
	}
	name += syntax == SYNTAX_RUST && source_is(source, name + 1, "#") ? 2 : 0;
	if (syntax == SYNTAX_SCRIPT && source_is(source, at - 1, "default") &&
	    !is_word(source, name))
		name = at - 1;
	if (!is_word(source, name) || name > last)
		return false;
	statement->owner = receiver >= 0 ? copy_tokens(source, receiver, receiver) : NULL;
	statement->opener = syntax == SYNTAX_PYTHON ? source_find(source, name, last, ":")
						    : find_body(source, name, last);
	return set(source, statement,
		   statement->opener < 0 ? STATEMENT_VARIABLE : STATEMENT_FUNCTION, name);
}

/* Its names may hold signs, as in "log::warn" and "do-it". */
static bool identify_shell_function(const Scan *source, Statement *statement)
{
	bool has_word = source_is(source, statement->first, "function");
	int first = statement->first + has_word, at = first + 1;

	while (at <= statement->last && !source_is(source, at, "( { =") &&
	       source->tokens[at].text.start == source->tokens[at - 1].text.end)
		at++;
	statement->opener = source_is(source, at, "(") && source_is(source, at + 1, ")") ? at + 2
			    : has_word							 ? at
											 : -1;
	if (statement->opener > statement->last || !source_is(source, statement->opener, "{ (")) {
		statement->opener = -1;
		return false;
	}
	statement->kind = STATEMENT_FUNCTION;
	statement->name = copy_tokens(source, first, at - 1);
	return true;
}

/* The bracket around the parameters in C, C++ and Java; or -1. */
static int find_parameters(const Scan *source, int at, int end)
{
	int found = -1;

	while (at < end && !source_is(source, at, "= -> throws requires") &&
	       !(found >= 0 && source_is(source, at, ":"))) {
		int name = skip_angles_back(source, at - 1, 0);

		if (source_is(source, at, "operator"))
			return source_find(source, at + 2, end, "(");
		/* A function that returns a pointer to one has its name within brackets. */
		if (found < 0 && source_is(source, at, "(") &&
		    (source_is(source, at + 1, "*") || source_is(source, at - 1, "*"))) {
			at++;
			continue;
		}
		if (source_is(source, at, "(") && is_word(source, name) &&
		    !source_is(source, name, ATTRIBUTES) && !source_is(source, name - 1, "@")) {
			g_autofree char *word = copy_tokens(source, name, name);

			/* Macros stand before a name as well as after its parameters. */
			if (found < 0 || (strpbrk(word, "abcdefghijklmnopqrstuvwxyz") &&
					  !g_str_has_prefix(word, "__")))
				found = at;
		}
		at = source_is(source, at, "<") ? skip_angles(source, at, end)
						: source_next(source, at);
	}
	return found;
}

static bool identify_by_parameters(const Scan *source, Statement *statement, int at)
{
	int body = find_body(source, at, statement->last);
	int bracket = find_parameters(source, at, body < 0 ? statement->last : body);
	int first, last;

	if (bracket <= at)
		return false;
	first = source_find(source, at, bracket, "operator");
	last = first >= 0 ? bracket - 1 : skip_angles_back(source, bracket - 1, at);
	first = first >= 0 ? first : last - source_is(source, last - 1, "~");
	if (body < 0 && first == statement->core && !statement->parent->name)
		return false; /* a call */
	if (source_is(source, first - 1, "::")) {
		int owner = skip_angles_back(source, first - 2, at);

		statement->owner = copy_tokens(source, owner, owner);
	}
	statement->kind = body < 0 ? STATEMENT_VARIABLE : STATEMENT_FUNCTION;
	statement->name = copy_tokens(source, first, last);
	statement->opener = body;
	return true;
}

/* Where a script's function begins at `at`, the token that opens its body; else -1. */
static int find_function_value(const Scan *source, int at, int last)
{
	int arrow;

	at = skip_angles(source, at + source_is(source, at, "async"), last);
	if (source_is(source, at, "function"))
		return find_body(source, at, last);
	arrow = source_next(source, at);
	if (source_is(source, at, "(") && source_is(source, arrow, ":"))
		arrow = source_find(source, arrow, last, "=>");
	if (arrow > last || !source_is(source, arrow, "=>"))
		return -1;
	return arrow + (arrow < last && source_is(source, arrow + 1, "{"));
}

static char *copy_name(const Scan *source, int index)
{
	Span text = source->tokens[index].text;

	if (source->tokens[index].kind == TOKEN_STRING && span_length(text) >= 2)
		return g_strndup(text.start + 1, span_length(text) - 2);
	return copy_tokens(source, index, index);
}

/* A call such as it("name", () => {...}) goes by its string. */
static bool identify_callback(const Scan *source, Statement *statement, int bracket)
{
	int last = MIN(source_next(source, bracket) - 2, statement->last), body = -1;

	if (source_token(source, bracket + 1)->kind != TOKEN_STRING)
		return false;
	for (int at = bracket + 1; body < 0 && (at = source_find(source, at, last, ",")) >= 0;)
		body = find_function_value(source, ++at, last);
	if (body < 0)
		return false;
	statement->kind = source_is(source, statement->core, "describe suite context define")
				  ? STATEMENT_CONTAINER
				  : STATEMENT_FUNCTION;
	statement->name = copy_name(source, bracket + 1);
	statement->opener = body;
	return true;
}

/* `name = ...`, `a.b.name = ...` and `name: ...`; `sign` follows the name. */
static void identify_value(const Scan *source, Statement *statement, int name, int sign)
{
	int last = statement->last, value = sign + 1, owner = name - 2, body = -1;

	/* In `var f = exports.f = function`, the value comes last. */
	for (int at = value; is_word(source, at) && source_is(source, at + 1, ". ="); at += 2)
		value = source_is(source, at + 1, "=") ? at + 2 : value;
	if (source_is(source, name, "prototype") && source_is(source, name - 1, "."))
		name -= 2;
	owner -= source_is(source, owner, "prototype") ? 2 : 0;
	if (source_is(source, name - 1, ".") && owner >= statement->first &&
	    !source_is(source, owner, "module exports this"))
		statement->owner = copy_tokens(source, owner, owner);
	statement->kind = STATEMENT_VARIABLE;
	statement->name = copy_name(source, name);
	if (source_is(source, value, "class")) {
		body = source_find(source, value, last, "{");
		statement->kind = body < 0 ? STATEMENT_VARIABLE : STATEMENT_CONTAINER;
	} else if ((body = find_function_value(source, value, last)) >= 0 &&
		   !source_is(source, source_next(source, body),
			      source_is(source, body, "{") ? "( ." : "")) {
		statement->kind = STATEMENT_FUNCTION;
		if (source_is(source, name, "exports") && source_is(source, value, "function") &&
		    is_word(source, value + 1)) {
			g_free(statement->name);
			statement->name = copy_name(source, value + 1);
		}
	} else {
		body = source_find(source, value, last, "{");
	}
	statement->opener = body;
}

static void identify_script(const Scan *source, Statement *statement, int at)
{
	int name = at, last = statement->last, after, body;

	while (source_is(source, name + 1, ".") && name + 2 <= last)
		name += 2;
	if (!is_word(source, name) && source->tokens[name].kind != TOKEN_STRING &&
	    !source_is(source, name, "["))
		return;
	after = source_next(source, name);
	after = skip_angles(source, after + source_is(source, after, "? !"), last);
	if (after > last)
		return;
	if (source_is(source, after, "(")) {
		body = source_is(source, source_next(source, after), "{ :") && name == at
			       ? find_body(source, after, last)
			       : -1;
		if (body < 0) {
			identify_callback(source, statement, after);
			return;
		}
		statement->kind = STATEMENT_FUNCTION;
		statement->name = source_is(source, name, "[")
					  ? copy_tokens(source, name, source_next(source, name) - 1)
					  : copy_name(source, name);
		statement->opener = body;
	} else if (source_is(source, after, "= :") && !source_is(source, name, "[")) {
		int sign = statement->in_list ? -1 : source_find(source, after, last, "=");

		identify_value(source, statement, name, sign < 0 ? after : sign);
	}
}

static void identify_variable(const Scan *source, Statement *statement, int at)
{
	Syntax syntax = source->language->syntax;
	int name = at + source_is(source, at, "type");

	if (syntax == SYNTAX_C || syntax == SYNTAX_JAVA || syntax == SYNTAX_PHP) {
		name = find_last_word(source, at, statement->last, "= ; , ( { : . ->");
		if (name == statement->core && syntax != SYNTAX_PHP)
			return;
	}
	if (is_word(source, name) && name < statement->last &&
	    (source_is(source, name + 1, "= : ;") ||
	     (name > statement->core &&
	      !source_is(source, name + 1, syntax == SYNTAX_C ? "( ." : "( . {"))))
		set(source, statement, STATEMENT_VARIABLE, name);
}

void statement_identify(const Scan *source, Statement *statement)
{
	Syntax syntax = source->language->syntax;
	int at = skip_modifiers(source, statement);

	if (identify_import(source, statement, at))
		return;
	if (source->tokens[statement->first].kind == TOKEN_DIRECTIVE) {
		identify_macro(source, statement);
		return;
	}
	if (syntax == SYNTAX_SHELL ? identify_shell_function(source, statement)
				   : identify_by_word(source, statement, at))
		return;
	/* A script's method may bear any name. */
	if ((source_is(source, at, CONTROL_WORDS) ||
	     source_is(source, at, source->language->function_word) ||
	     (source_is(source, at, "package") && is_word(source, at + 1))) &&
	    !(syntax == SYNTAX_SCRIPT && source_is(source, at, "catch finally return throw with") &&
	      (statement->in_list || statement->parent->kind == STATEMENT_CONTAINER)))
		return;
	if (identify_type(source, statement, at))
		return;
	if (syntax == SYNTAX_SCRIPT)
		identify_script(source, statement, at);
	else if ((syntax != SYNTAX_C && syntax != SYNTAX_JAVA) ||
		 !identify_by_parameters(source, statement, at))
		identify_variable(source, statement, at);
}
