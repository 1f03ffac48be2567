#include "files/format.h"

#include <yaml.h>

#include "base/error.h"
#include "files/document.h"
#include "json/json.h"
#include "json/loose.h"
#include "json/raw.h"

#define MAX_COMPLAINT 240
#define MAX_YAML_DEPTH 200

/* The complaint about a text, or NULL. */
typedef char *(*Grammar)(const GString *text);

/* json-c lets these pass, and no other reader of JSON does. */
static char *find_raw_character(const GString *text)
{
	bool quoted = false;

	for (const char *at = text->str; *at;) {
		const char *end = quoted ? NULL : loose_past_comment(at);

		if (quoted && (guchar)*at < ' ')
			return g_strdup_printf("line %zu: a string holds a raw %s",
					       span_line_number(span_of_string(text), at),
					       *at == '\n'
						       ? "line end; write \\n, or close the string"
						       : "tab or control character; write \\t");
		quoted ^= *at == '"';
		at = end ? end : at + (*at == '\\' && at[1] ? 2 : 1);
	}
	return NULL;
}

static char *check_json_as(const GString *text, bool strictly)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(json_object) value = NULL;
	char *complaint;

	if (raw_parse(text->str, text->len).text)
		return NULL;
	if ((complaint = find_raw_character(text)))
		return complaint;
	value = (strictly ? json_parse : json_parse_typed)(text->str, -1, &error);
	if (error_is(error, ERR_INVALID))
		return text_excerpt(error->message, MAX_COMPLAINT);
	return strictly ? g_strdup("a quote, a number or a constant is not as JSON has it") : NULL;
}

static char *check_json(const GString *text)
{
	return check_json_as(text, true);
}

static char *check_commented_json(const GString *text)
{
	return check_json_as(text, false);
}

static char *check_json_lines(const GString *text)
{
	Span rest = span_of_string(text);

	for (gsize number = 1; rest.start < rest.end; number++) {
		Span line = span_trim(span_take_line(&rest));

		if (span_length(line) > 0 && !raw_parse(line.start, span_length(line)).text)
			return g_strdup_printf("line %zu is not one JSON value", number);
	}
	return NULL;
}

static int change_of_depth(yaml_event_type_t type)
{
	return (type == YAML_SEQUENCE_START_EVENT || type == YAML_MAPPING_START_EVENT) -
	       (type == YAML_SEQUENCE_END_EVENT || type == YAML_MAPPING_END_EVENT);
}

/* As of Helm or Jinja. It has its format only once it is filled in. */
static bool is_template(const GString *text)
{
	return g_regex_match_simple("(?<!\\$)\\{\\{|\\{%|<%", text->str, G_REGEX_RAW, 0);
}

static char *check_yaml(const GString *text)
{
	yaml_event_type_t type = YAML_NO_EVENT;
	char *complaint = NULL;
	yaml_parser_t parser;
	yaml_event_t event;

	if (is_template(text) || !yaml_parser_initialize(&parser))
		return NULL;
	yaml_parser_set_input_string(&parser, (const guchar *)text->str, text->len);
	for (int depth = 0; type != YAML_STREAM_END_EVENT && depth < MAX_YAML_DEPTH &&
			    yaml_parser_parse(&parser, &event);
	     depth += change_of_depth(type)) {
		type = event.type;
		yaml_event_delete(&event);
	}
	if (parser.error == YAML_SCANNER_ERROR || parser.error == YAML_PARSER_ERROR)
		complaint = g_strdup_printf("line %zu: %s", parser.problem_mark.line + 1,
					    parser.problem);
	yaml_parser_delete(&parser);
	return complaint;
}

/* GLib knows no entities that a document type declares. */
static char *check_xml(const GString *text)
{
	static const GMarkupParser silent = { 0 };
	g_autoptr(GMarkupParseContext) parser = g_markup_parse_context_new(&silent, 0, NULL, NULL);
	g_autoptr(GError) error = NULL;

	if (is_template(text) || strstr(text->str, "<!DOCTYPE") || text_is_blank(text->str) ||
	    (g_markup_parse_context_parse(parser, text->str, (gssize)text->len, &error) &&
	     g_markup_parse_context_end_parse(parser, &error)))
		return NULL;
	return text_excerpt(error->message, MAX_COMPLAINT);
}

/* Past the string that begins at `at`; NULL if it is not closed where it must be. */
static const char *skip_toml_string(const char *at)
{
	const char quote[] = { *at, *at, *at, '\0' };
	gsize length = strncmp(at, quote, 3) == 0 ? 3 : 1;

	for (at += length; *at && (*at != '\n' || length > 1); at++) {
		if (strncmp(at, quote, length) == 0)
			return at + (length > 1 ? strspn(at, quote) : 1);
		at += *at == '\\' && *quote == '"' && at[1];
	}
	return NULL;
}

/* Only its strings and brackets, which are what an edit breaks. */
static char *check_toml(const GString *text)
{
	const char *at = is_template(text) ? "" : text->str, *opened = at;
	int depth = 0;

	while (*at && depth >= 0) {
		const char *next = *at == '#'		? strchrnul(at, '\n')
				   : strchr("\"'", *at) ? skip_toml_string(at)
							: at + 1;

		if (!next)
			return g_strdup_printf(
				"line %zu: a string is not closed; write a line end as \\n",
				span_line_number(span_of_string(text), at));
		opened = depth ? opened : at;
		depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
		at = next;
	}
	return depth ? g_strdup_printf("line %zu: a bracket lacks its partner",
				       span_line_number(span_of_string(text), opened))
		     : NULL;
}

/* The first row that has a file's name counts. */
static const struct {
	const char *names;
	Grammar grammars[2]; /* the strictest that the old text keeps holds; a new file has the last
			      */
} formats[] = {
	{ "*.jsonc tsconfig*.json jsconfig*.json .eslintrc.json .babelrc .swcrc .jshintrc",
	  { check_commented_json } },
	{ "*.json", { check_json, check_commented_json } },
	{ "*.ipynb *.geojson *.webmanifest *.har *.arb composer.lock pipfile.lock flake.lock",
	  { check_json } },
	{ "*.jsonl *.ndjson", { check_json_lines } },
	{ "*.yaml *.yml", { check_yaml } },
	{ ".eslintrc .prettierrc .stylelintrc", { check_commented_json, check_yaml } },
	{ "*.toml", { check_toml } },
	{ "*.xml *.svg *.xsd *.xaml *.csproj *.resx *.xlf", { check_xml } },
};

static char *check(Grammar grammar, GBytes *bytes)
{
	g_auto(Document) document = { 0 };
	g_autoptr(GString) text = g_string_new(NULL);

	return document_open(&document, bytes) ? grammar(span_append(text, document.text)) : NULL;
}

static char *find_break(const Grammar grammars[2], GBytes *before, GBytes *after)
{
	for (int i = !before && grammars[1]; i < 2 && grammars[i]; i++) {
		g_autofree char *old = before ? check(grammars[i], before) : NULL;

		if (!old)
			return check(grammars[i], after);
	}
	return NULL;
}

char *format_find_break(const char *path, GBytes *before, GBytes *after)
{
	const char *slash = strrchr(path, '/');
	g_autofree char *name = g_ascii_strdown(slash ? slash + 1 : path, -1);

	for (gsize i = 0; i < G_N_ELEMENTS(formats); i++) {
		g_auto(GStrv) patterns = g_strsplit(formats[i].names, " ", -1);

		if (strv_matches((Strings)patterns, name))
			return find_break(formats[i].grammars, before, after);
	}
	return NULL;
}
