#include "code/layout.h"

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

Span layout_find_unit(const Source *source)
{
	int votes[MAX_UNIT + 1] = { 0 }, best = 0; /* by spaces; 0 is the tab */
	Span before = { 0 }, units[MAX_UNIT + 1] = { 0 };

	for (int i = 0; i < source->line_count; i++) {
		Span line = source->lines[i].text, indent = line_indent(line);

		if (!is_plain_code(&source->lines[i]))
			continue;
		if (before.start && literal_is_among(span_trim(before).end[-1], "{:neo") &&
		    begins_with(indent, line_indent(before))) {
			Span step = { indent.start + span_length(line_indent(before)), indent.end };
			gsize size = span_equal(step, span_of("\t")) ? 0 : span_length(step);

			if (span_length(step) > 0 && size <= MAX_UNIT) {
				units[size] = step;
				best = ++votes[size] > votes[best] ? (int)size : best;
			}
		}
		before = line;
	}
	return units[best].start ? units[best] : span_of("");
}

typedef struct {
	const Layout *layout;
	const Source *reply;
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

static int first_line_of(const Source *source, Span lines)
{
	return (int)span_count_ends((Span){ source->text.start, lines.start });
}

/* The indentation that the old lines give those of the reply that they hold once. */
static void choose_mapping(Mapping *mapping, Span lines)
{
	const Layout *layout = mapping->layout;
	const Source *reply = mapping->reply;
	Span unit = layout_find_unit(reply);
	int agreeing = 0, differing = 0, least = G_MAXINT, seen = 0;

	for (const SourceLine *line = &reply->lines[first_line_of(reply, lines)];
	     line->text.start < lines.end; line++) {
		g_autoptr(GString) indent = g_string_new(NULL);
		Span real;

		if (!is_plain_code(line))
			continue;
		if (seen++ > 0 && *span_trim(line->text).start != '#')
			least = MIN(least, line_depth(line->text) - line_depth(mapping->base));
		if (line_depth(line->text) <= line_depth(mapping->base) ||
		    count_old(layout->old, line->text, NULL, &real) != 1)
			continue;
		map_indent(mapping, line->text, indent);
		*(span_equal(span_of_string(indent), real) ? &agreeing : &differing) += 1;
	}
	if (agreeing > 0 && (agreeing >= differing || span_equal(unit, layout->unit)))
		return;
	/* The first line alone lost its indentation, as when a reply's start is trimmed. */
	if (least != G_MAXINT && span_length(mapping->base) == 0 &&
	    line_depth(layout->indent) > 0 &&
	    least == line_depth(layout->indent) + (reply->language->syntax == SYNTAX_PYTHON
							   ? line_depth(layout->unit)
							   : 0))
		mapping->slack = line_depth(layout->indent);
	if (mapping->slack ? *layout->indent.start == '\t' : !span_equal(unit, layout->unit))
		mapping->unit = line_depth(mapping->slack ? layout->unit : unit);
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
	bool is_free = !is_plain_code(line) || is_directive;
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

void layout_append(const Layout *layout, const Source *reply, Span lines, Span base, GString *out)
{
	Layout bounded = *layout;
	Mapping mapping = { &bounded, reply, base };
	bool moves = false;

	if (span_count_lines(layout->old) * span_count_lines(lines) > MAX_COMPARED)
		bounded.old.end = bounded.old.start;
	choose_mapping(&mapping, lines);
	if (!mapping.unit && !mapping.slack && span_equal(base, layout->indent)) {
		span_append(out, lines);
		return;
	}
	for (const SourceLine *line = &reply->lines[first_line_of(reply, lines)];
	     line->text.start < lines.end; line++) {
		if (line->in_string && !line[-1].in_string)
			moves = moves_string(&mapping, line, lines.end);
		if (line_is_blank(line->text) || (line->in_string && !moves))
			span_append(out, line->text);
		else
			append_line(&mapping, line, out);
	}
}
