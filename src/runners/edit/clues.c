#include "runners/edit/clues.h"

#include <stdlib.h>

#include "base/text.h"

#define MAX_PLACES 200
#define SHORTEST_WORD 3
#define STEM_BYTES 6
#define FINDING_BYTES 200

#define PATH "(?:file://)?([\\w.@+/\\x80-\\xff-]+\\.[A-Za-z]\\w*)"

/* A path with a line; a path alone in its line; a line and a column beneath such a path. */
#define PLACE                                                                                      \
	"(?|File \"([^\"\\n]+)\", line (\\d{1,8})"                                                 \
	"|(?<![\\w./\\x80-\\xff-])" PATH "(?::\\[?|\\(|:? (?:on )?line )(\\d{1,8})"                \
	"|^" PATH "$()"                                                                            \
	"|^ +()(\\d{1,8}):\\d+ )"

static void place_clear(void *place)
{
	g_free(((Place *)place)->path);
	g_free(((Place *)place)->finding);
}

/* A finding follows a place that begins its line, or stands above one that an arrow leads to. */
static char *read_finding(const char *output, const GMatchInfo *match)
{
	Span before = { output, output }, above = before, line = before, rest = span_of(output);
	g_autofree char *text = NULL;
	int start, end;

	g_match_info_fetch_pos(match, 0, &start, &end);
	while (rest.start <= output + start) {
		above = line;
		line = span_take_line(&rest);
	}
	before = span_trim((Span){ line.start, output + start });
	if (span_find(before, span_of("-->")))
		line = above;
	else if (line.start == output + start)
		line.start = output + end + strspn(output + end, "0123456789:,) ");
	else
		return NULL;
	text = g_strstrip(g_strndup(line.start, span_length(line)));
	return *text ? text_excerpt(text, FINDING_BYTES) : NULL;
}

static void add_finding(Place *place, const GMatchInfo *match)
{
	g_autofree char *more =
		place->finding ? read_finding(g_match_info_get_string(match), match) : NULL;

	if (more && strlen(place->finding) < 2 * (gsize)FINDING_BYTES &&
	    !strstr(place->finding, more))
		text_take(&place->finding, g_strconcat(place->finding, "\n", more, NULL));
}

static void add_place(GArray *places, const char *path, int line, const GMatchInfo *match)
{
	Strings libraries = STRINGS("*node_modules/*", "*-packages/*", "*/lib/python*", "/usr/*");

	for (guint i = 0; i < places->len; i++) {
		Place *known = &g_array_index(places, Place, i);

		if (known->line == line && g_str_equal(known->path, path)) {
			add_finding(known, match);
			return;
		}
	}
	if (!strv_matches(libraries, path)) {
		Place place = { g_strdup(path), line,
				read_finding(g_match_info_get_string(match), match) };

		g_array_append_val(places, place);
	}
}

GArray *clues_find_places(const char *output)
{
	g_autoptr(GRegex) pattern = g_regex_new(PLACE, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	g_autofree char *heading = NULL;
	GArray *places = g_array_new(FALSE, FALSE, sizeof(Place));

	g_array_set_clear_func(places, place_clear);
	for (g_regex_match(pattern, output, 0, &match);
	     g_match_info_matches(match) && places->len < MAX_PLACES;
	     g_match_info_next(match, NULL)) {
		g_autofree char *path = g_match_info_fetch(match, 1);
		g_autofree char *line = g_match_info_fetch(match, 2);

		if (text_is_blank(line))
			text_set(&heading, path);
		else if (*path || heading)
			add_place(places, *path ? path : heading, (int)strtol(line, NULL, 10),
				  match);
	}
	return places;
}

bool clues_is_in_name(char c)
{
	return g_ascii_isalnum(c) || c == '_' || c == '$' || (guchar)c >= 0x80;
}

Span clues_take_name(Span *text)
{
	Span name;

	while (text->start < text->end && !clues_is_in_name(*text->start))
		text->start++;
	name.start = text->start;
	while (text->start < text->end && clues_is_in_name(*text->start))
		text->start++;
	name.end = text->start;
	return name;
}

Weights *weights_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

int weights_get(Weights *weights, const char *word)
{
	return GPOINTER_TO_INT(g_hash_table_lookup(weights, word));
}

/* Takes `word`. */
static void raise_weight(Weights *weights, char *word, int weight)
{
	g_hash_table_insert(weights, word,
			    GINT_TO_POINTER(MAX(weight, weights_get(weights, word))));
}

static bool begins_word(const char *at)
{
	return g_ascii_isupper(at[0]) && !g_ascii_isupper(at[-1]);
}

static bool is_written_as_code(Span text, Span name)
{
	char before = name.start > text.start ? name.start[-1] : ' ';
	char after = name.end < text.end ? *name.end : ' ';
	bool qualifies = after == '.' && name.end + 1 < text.end && clues_is_in_name(name.end[1]);

	for (const char *at = name.start; at < name.end; at++) {
		if (*at == '_' || (at > name.start && begins_word(at)))
			return true;
	}
	return after == '(' || after == '`' || before == '.' || before == '#' ||
	       (before == '`' && !qualifies) || (before == after && strchr("'\"", after));
}

void weights_add_names(Weights *weights, Span text, int plain, int code)
{
	Span rest = text;

	for (Span name; span_length(name = clues_take_name(&rest));)
		raise_weight(weights, g_strndup(name.start, span_length(name)),
			     is_written_as_code(text, name) ? code : plain);
}

void weights_add_words(Weights *weights, Span text, int weight)
{
	for (Span name; span_length(name = clues_take_name(&text));) {
		const char *start = name.start;

		for (const char *at = start + 1; at <= name.end; at++) {
			if (at < name.end && *at != '_' && !begins_word(at))
				continue;
			start += *start == '_';
			if (at - start >= SHORTEST_WORD)
				raise_weight(weights,
					     g_ascii_strdown(start, MIN(at - start, STEM_BYTES)),
					     weight);
			start = at;
		}
	}
}
