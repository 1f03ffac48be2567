#include "code/defaults.h"

#include "code/scanner.h"

/* Tokens: the first, the "=" or else the end, and the comma or bracket that ends it. */
typedef struct {
	const Scan *scan;
	int first, sign, end;
} Parameter;

/* Stands before the first parameter. Its end is past the last token if there are none. */
static Parameter open_list(const Scan *scan, const char *name)
{
	int at = 0;

	while (at < scan->count && !(span_equal(source_token(scan, at - 1)->text, span_of(name)) &&
				     source_is(scan, at, "(")))
		at++;
	return (Parameter){ scan, .end = at };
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
	parameter->sign = source_find(scan, parameter->first, at - 1, "=");
	if (parameter->sign < 0)
		parameter->sign = at;
	return at < scan->count && at > parameter->first;
}

static Span text_of(const Parameter *parameter, int first, int end)
{
	return (Span){ source_token(parameter->scan, first)->text.start,
		       source_token(parameter->scan, end - 1)->text.end };
}

static bool has_gained_type(const Parameter *new, const Parameter *old)
{
	return new->sign - new->first > old->sign - old->first &&
	       span_equal(text_of(new, new->first, new->first + 1),
			  text_of(old, old->first, old->first + 1));
}

static Span find_head(const GArray *definitions, const char *name)
{
	for (guint i = 0; i < definitions->len; i++) {
		const Definition *definition = &g_array_index(definitions, Definition, i);

		if (definition->is_function && g_str_equal(definition->name, name))
			return definition->head;
	}
	return span_of("");
}

char *defaults_restore(const Language *language, Span code, const Definition *old)
{
	g_autoptr(GArray) definitions = definitions_find(language, code);
	g_auto(Scan) new_scan = { 0 };
	g_auto(Scan) old_scan = { 0 };
	GString *out = g_string_new(NULL);
	Parameter was, is;

	source_scan(&new_scan, language, find_head(definitions, old->name));
	source_scan(&old_scan, language, old->head);
	is = open_list(&new_scan, old->name);
	was = open_list(&old_scan, old->name);
	while (take_parameter(&is) && take_parameter(&was)) {
		if (!has_gained_type(&is, &was))
			continue;
		span_append(out, (Span){ code.start, text_of(&is, is.first, is.sign).end });
		if (was.sign + 1 < was.end)
			span_append(g_string_append(out, " = "),
				    text_of(&was, was.sign + 1, was.end));
		code.start = text_of(&is, is.first, is.end).end;
	}
	return g_string_free(span_append(out, code), FALSE);
}
