#include "code/source/layout.h"

#include "code/source/literals.h"

#define MAX_UNIT 8
#define MAX_COMPARED 4000000

static bool is_plain_code(const SourceLine *line)
{
	return line->has_code && !line->in_string && !line->in_comment && !line->continues;
}

static bool begins_with(Span text, Span prefix)
{
	return span_length(text) >= span_length(prefix) &&
	       span_equal((Span){ text.start, text.start + span_length(prefix) }, prefix);
}

Span layout_find_unit(const Scan *source)
{
	const char *openers = source->language->syntax == SYNTAX_PYTHON ? ":" : "{ then do";
	int votes[MAX_UNIT + 1] = { 0 }, best = 0; /* by spaces; 0 is the tab */
	Span outer = { 0 }, units[MAX_UNIT + 1] = { 0 };

	for (int i = 0; i < source->count; i++) {
		const SourceLine *line = &source->lines[source->tokens[i].line];
		Span indent = line_indent(line->text);

		if (!source_begins_line(source, i) || !is_plain_code(line))
			continue;
		if (outer.start && source_is(source, i - 1, openers) &&
		    begins_with(indent, outer) &&

		    !(source->language->syntax == SYNTAX_C && source_is(source, i + 1, ":"))) {
			Span step = { indent.start + span_length(outer), indent.end };
			gsize size = span_equal(step, span_of("\t")) ? 0 : span_length(step);

			if (span_length(step) > 0 && size <= MAX_UNIT) {
				units[size] = step;
				best = ++votes[size] > votes[best] ? (int)size : best;
			}
		}
		outer = indent;
	}
	return units[best].start ? units[best] : span_of("");
}

typedef struct {
	const Layout *layout;
	const Scan *reply;
	Span base;
	int unit;  /* the reply's, in columns; 0 where its lines only need to move */
	int slack; /* how much too deep all lines after the first are */
} Mapping;

/* How many lines of `old` are `line` with this indentation, or with any for a NULL one. */
static int count_old(Span old, Span line, const Span *indent, Span *found)
{
	Span bare = span_trim(line);
	int count = 0;

	while (old.start < old.end) {
		Span other = span_take_line(&old);

		if (span_equal(span_trim(other), bare) &&
		    (!indent || span_equal(line_indent(other), *indent)) && count++ == 0 && found)
			*found = line_indent(other);
	}
	return count;
}

static void map_indent(const Mapping *mapping, Span line, GString *out)
{
	const Layout *layout = mapping->layout;
	Span indent = line_indent(line);
	int depth = line_depth(line) - line_depth(mapping->base);
	gsize start = out->len;

	span_append(out, layout->indent);
	if (depth < 0) {
		gsize less = span_length(mapping->base) -
			     MIN(span_length(indent), span_length(mapping->base));

		g_string_truncate(out, out->len - MIN(less, out->len - start));
	} else if (!mapping->unit && !mapping->slack && begins_with(indent, mapping->base)) {
		span_append(out, (Span){ indent.start + span_length(mapping->base), indent.end });
	} else {
		depth = MAX(depth - mapping->slack, 0);
		for (; mapping->unit && depth >= mapping->unit; depth -= mapping->unit)
			span_append(out, layout->unit);
		g_string_append_printf(out, "%*s", depth, "");
	}
}

/* Whether merely moving the lines gives most of those that the file has their depth there. */
static bool fits_when_moved(const Mapping *mapping, const SourceLine *line, const char *end)
{
	int agreeing = 0, differing = 0;

	for (; line->text.start < end; line++) {
		g_autoptr(GString) indent = g_string_new(NULL);
		Span real;

		if (!is_plain_code(line) || line_depth(line->text) <= line_depth(mapping->base) ||
		    count_old(mapping->layout->old, line->text, NULL, &real) != 1)
			continue;
		map_indent(mapping, line->text, indent);
		if (span_equal(span_of_string(indent), real))
			agreeing++;
		else if (*line->text.start != '\t' || !span_equal(line_indent(line->text), real))
			differing++;
	}
	return agreeing > 0 && agreeing >= differing;
}

/* The least depth above `floor` of the lines of code after the first; or G_MAXINT. */
static int find_least_depth(const SourceLine *line, const char *end, int floor)
{
	int least = G_MAXINT;

	for (int seen = 0; line->text.start < end; line++) {
		if (is_plain_code(line) && seen++ > 0 && line_depth(line->text) > floor &&
		    !literal_begins(span_trim(line->text), "#"))
			least = MIN(least, line_depth(line->text));
	}
	return least;
}

static void choose_mapping(Mapping *mapping, const SourceLine *first, const char *end)
{
	const Layout *layout = mapping->layout;
	bool is_python = mapping->reply->language->syntax == SYNTAX_PYTHON;
	int least = find_least_depth(first, end, -1), next = find_least_depth(first, end, least);

	if (fits_when_moved(mapping, first, end))
		return;
	/* The first line alone lost its indentation, as when a reply's start is trimmed. */
	if (span_length(mapping->base) == 0 && span_length(layout->indent) > 0 &&
	    next != G_MAXINT && (is_python ? next - least < least : least > 0)) {
		mapping->unit = next - least;
		mapping->slack = least - (is_python ? mapping->unit : 0);
	} else if (span_length(layout->own_unit) > 0 &&
		   !span_equal(layout->own_unit, layout->unit)) {
		mapping->unit = line_depth(layout->own_unit);
	}
}

/*
 * The lines within a string are data, and stay as they are. But a model that moves a method to
 * the margin often moves them too, which the old lines reveal. A docstring always moves.
 */
static bool moves_string(const Mapping *mapping, const SourceLine *first, const char *end)
{
	Span opening = span_trim(first[-1].text);
	int votes = 0;

	for (const SourceLine *line = first; line->in_string && line->text.start < end; line++) {
		g_autoptr(GString) moved = g_string_new(NULL);
		Span own = line_indent(line->text), indent;

		map_indent(mapping, line->text, moved);
		indent = span_of_string(moved);
		if (!line_is_blank(line->text))
			votes += !!count_old(mapping->layout->old, line->text, &indent, NULL) -
				 !!count_old(mapping->layout->old, line->text, &own, NULL);
	}
	opening.start += literal_begins(opening, "r");
	return votes ? votes > 0
		     : mapping->reply->language->syntax == SYNTAX_PYTHON && !first[-1].continues &&
			       literal_is_among(*opening.start, "\"'");
}

/* A line whose depth means nothing keeps the one that it had in the file. */
static void append_line(const Mapping *mapping, const SourceLine *line, GString *out)
{
	Span own = line_indent(line->text), old = mapping->layout->old, real, indent;
	bool is_directive =
		mapping->reply->language->syntax == SYNTAX_C && literal_begins(line->text, "#");
	bool is_mixed = *own.start == '\t' && literal_begins(mapping->layout->indent, " ");
	bool is_free = !is_plain_code(line) || is_directive || (is_mixed && !mapping->unit);
	g_autoptr(GString) mapped = g_string_new(NULL);

	if (!is_directive)
		map_indent(mapping, line->text, mapped);
	indent = span_of_string(mapped);
	if (is_free && !span_equal(indent, own) && !count_old(old, line->text, &indent, NULL)) {
		if (count_old(old, line->text, &own, NULL))
			indent = own;
		else if (mapping->unit && count_old(old, line->text, NULL, &real) == 1)
			indent = real;
	}
	span_append(span_append(out, indent), (Span){ own.end, line->text.end });
}

void layout_append(const Layout *layout, const Scan *reply, Span lines, Span base, GString *out)
{
	Layout bounded = *layout;
	Mapping mapping = { &bounded, reply, base };
	const SourceLine *first =
		&reply->lines[span_count_ends((Span){ reply->text.start, lines.start })];
	bool moves = false;

	if (span_count_lines(layout->old) * span_count_lines(lines) > MAX_COMPARED)
		bounded.old.end = bounded.old.start;
	choose_mapping(&mapping, first, lines.end);
	if (!mapping.unit && !mapping.slack && span_equal(base, layout->indent)) {
		span_append(out, lines);
		return;
	}
	for (const SourceLine *line = first; line->text.start < lines.end; line++) {
		if (line > first && line->in_string && !line[-1].in_string)
			moves = moves_string(&mapping, line, lines.end);
		if (line_is_blank(line->text) || (line->in_string && !moves))
			span_append(out, line->text);
		else
			append_line(&mapping, line, out);
	}
}
