#include "code/signature.h"

#include "code/merge/merge.h"
#include "code/source/rows.h"

static const char built_in[] =
	"None True False bool bytearray bytes complex dict float frozenset int list memoryview "
	"object range set slice str tuple type BaseException Exception";
static const char in_typing[] =
	"Any AnyStr AsyncGenerator AsyncIterable AsyncIterator Awaitable BinaryIO Callable "
	"Collection Coroutine DefaultDict Deque Dict FrozenSet Generator Hashable IO Iterable "
	"Iterator List Literal Mapping MutableMapping MutableSequence NoReturn Optional Sequence "
	"Set TextIO Tuple Type Union";

/* Tokens: the first, the ":", the "=", and the comma or bracket that ends it. One that is
 * missing has the place of the next. */
typedef struct {
	const Scan *scan;
	int first, colon, sign, end;
} Parameter;

typedef struct {
	const Definition *old;
	Tree file, reply;
	Scan was, is; /* the two heads */
	Span rest;    /* of the code, not yet in `out` */
	GString *out, *imports;
} Mender;

/* Stands before the first parameter. Its end is past the last token if there are none. */
static Parameter open_list(const Scan *scan, const char *name)
{
	int at = 0;

	while (at < scan->count && !(span_equal(source_token(scan, at - 1)->text, span_of(name)) &&
				     source_is(scan, at, "(")))
		at++;
	return (Parameter){ scan, .end = at };
}

static int find_before(const Scan *scan, int first, int end, const char *sign)
{
	int found = source_find(scan, first, end - 1, sign);

	return found < 0 ? end : found;
}

static bool take_parameter(Parameter *parameter)
{
	const Scan *scan = parameter->scan;
	int at = parameter->end + 1;

	if (!source_is(scan, parameter->end, "( ,"))
		return false;
	parameter->first = at;
	while (at < scan->count && !source_is(scan, at, ", )"))
		at = source_next(scan, at);
	parameter->end = at;
	parameter->sign = find_before(scan, parameter->first, at, "=");
	parameter->colon = find_before(scan, parameter->first, parameter->sign, ":");
	return at < scan->count && at > parameter->first;
}

static Span text_of(const Scan *scan, int first, int end)
{
	return (Span){ source_token(scan, first)->text.start,
		       source_token(scan, end - 1)->text.end };
}

static Span name_of(const Parameter *parameter)
{
	return text_of(parameter->scan, parameter->first, parameter->colon);
}

static bool has_type(const Parameter *parameter)
{
	return parameter->colon > parameter->first && parameter->colon + 1 < parameter->sign;
}

static bool find_parameter(Parameter *parameter, Span name)
{
	while (take_parameter(parameter)) {
		if (span_equal(name_of(parameter), name))
			return true;
	}
	return false;
}

static void replace(Mender *mender, Span part, Span with)
{
	span_append(mender->out, (Span){ mender->rest.start, MAX(part.start, mender->rest.start) });
	span_append(mender->out, with);
	mender->rest.start = part.end;
}

/* A name in quotes is looked up later, so it may be defined further down. */
static bool exists(const Mender *mender, Span name, bool is_quoted)
{
	statements_foreach(statement, mender->file.root->children) {
		if (statement->name && span_equal(span_of(statement->name), name) &&
		    (is_quoted || statement->text.end <= mender->old->text.start))
			return true;
	}
	return language_lists(built_in, name) || imports_bind(&mender->file, name) ||
	       imports_bind(&mender->reply, name);
}

/* Whether the name can be used, if need be with the import that this adds. */
static bool provide(Mender *mender, Span name, bool is_quoted)
{
	if (exists(mender, name, is_quoted))
		return true;
	if (!language_lists(in_typing, name))
		return false;
	if (!rows_has_word(span_of_string(mender->imports), name))
		span_append(g_string_append(mender->imports, mender->imports->len ? ", " : ""),
			    name);
	return true;
}

static bool provide_all(Mender *mender, Span type, bool is_quoted)
{
	g_auto(Scan) scan = { 0 };
	bool has_all = true, has_values = rows_has_word(type, span_of("Literal"));

	source_scan(&scan, mender->is.language, type);
	for (int i = 0; has_all && i < scan.count; i++) {
		Span text = scan.tokens[i].text;

		if (scan.tokens[i].kind == TOKEN_WORD && !g_ascii_isdigit(*text.start) &&
		    !source_is(&scan, i - 1, "."))
			has_all = provide(mender, text, is_quoted);
		else if (scan.tokens[i].kind == TOKEN_STRING && !has_values && !is_quoted &&
			 span_length(text) > 2)
			has_all = provide_all(mender, (Span){ text.start + 1, text.end - 1 }, true);
	}
	return has_all;
}

static void mend_type(Mender *mender, Span type)
{
	if (mender->is.language->syntax != SYNTAX_PYTHON || provide_all(mender, type, false))
		return;
	provide(mender, span_of("Any"), false);
	replace(mender, type, span_of("Any"));
}

static void restore_default(Mender *mender, const Parameter *is, const Parameter *was)
{
	Span all = text_of(is->scan, is->first, is->end);

	replace(mender, (Span){ text_of(is->scan, is->first, is->sign).end, all.end }, span_of(""));
	if (was->sign + 1 < was->end)
		span_append(g_string_append(mender->out, " = "),
			    text_of(was->scan, was->sign + 1, was->end));
}

/* With the comma before it or, if no parameter has been kept yet, the one after it. */
static void leave_out(Mender *mender, const Parameter *is, bool is_first)
{
	Span part = text_of(is->scan, is->first - !is_first, is->end);

	if (is_first && source_is(is->scan, is->end, ","))
		part.end = source_token(is->scan, is->end + 1)->text.start;
	replace(mender, part, span_of(""));
}

static void mend_parameters(Mender *mender, const char *finding)
{
	Parameter is = open_list(&mender->is, mender->old->name);
	bool is_first = true;

	while (take_parameter(&is)) {
		Parameter was = open_list(&mender->was, mender->old->name);
		bool is_old = !has_type(&is) || find_parameter(&was, name_of(&is));

		if (!is_old && !rows_has_word(span_of(finding), name_of(&is))) {
			leave_out(mender, &is, is_first);
			continue;
		}
		is_first = false;
		if (is_old && has_type(&is) && !has_type(&was)) {
			mend_type(mender, text_of(is.scan, is.colon + 1, is.sign));
			restore_default(mender, &is, &was);
		}
	}
}

/* What stands between the bracket after the parameters and the colon, without the arrow. */
static Span find_result(const Scan *scan, const char *name)
{
	int first = source_next(scan, open_list(scan, name).end);
	int end = find_before(scan, first, scan->count, ":");

	while (first < end && source_is(scan, first, "- > ->"))
		first++;
	return first < end ? text_of(scan, first, end) : span_of("");
}

static Span find_head(const Tree *reply, const char *name)
{
	statements_foreach(statement, reply->all) {
		if (statement->kind == STATEMENT_FUNCTION && !g_strcmp0(statement->name, name))
			return statement->head;
	}
	return span_of("");
}

/* It is indented as the function is, which would otherwise count as a part of it. */
static void prepend_import(Mender *mender)
{
	Span indent = line_indent(mender->is.text);
	g_autofree char *line =
		g_strdup_printf("%.*sfrom typing import %s\n\n", (int)span_length(indent),
				indent.start, mender->imports->str);

	g_string_prepend(mender->out, line);
}

static void mender_clear(Mender *mender)
{
	tree_clear(&mender->file);
	tree_clear(&mender->reply);
	source_clear(&mender->was);
	source_clear(&mender->is);
	g_string_free(mender->imports, TRUE);
}

char *signature_mend(const Language *language, Span code, const Definition *old, Span file,
		     const char *finding)
{
	Mender mender = { old, .rest = code, g_string_new(NULL), g_string_new(NULL) };
	Span result;

	tree_parse(&mender.file, language, file);
	tree_parse(&mender.reply, language, code);
	source_scan(&mender.was, language, old->head);
	source_scan(&mender.is, language, find_head(&mender.reply, old->name));
	mend_parameters(&mender, finding);
	result = find_result(&mender.is, old->name);
	if (span_length(result) && !span_length(find_result(&mender.was, old->name)))
		mend_type(&mender, result);
	span_append(mender.out, mender.rest);
	if (mender.imports->len)
		prepend_import(&mender);
	mender_clear(&mender);
	return g_string_free(mender.out, FALSE);
}
