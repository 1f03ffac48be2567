#include "files/indent.h"

/* Bounds the work, which grows with the product of the old lines and the new. */
#define MAX_LINES 2000

/* One line, as the model gave it and as the file has it. */
typedef struct {
	Span old, real;
} Pair;

static Span indent_of(Span line)
{
	Span indent = { line.start, line.start };

	while (indent.end < line.end && (*indent.end == ' ' || *indent.end == '\t'))
		indent.end++;
	return indent;
}

static gssize depth_of(Span line)
{
	return span_length(indent_of(line));
}

/* The blank that the first indented line uses; 0 for none. */
static char blank_of(Span text)
{
	while (text.start < text.end) {
		Span line = span_take_line(&text);

		if (depth_of(line) > 0 && span_length(span_trim(line)) > 0)
			return *line.start;
	}
	return '\0';
}

typedef struct {
	GArray *pairs; /* of the lines that are not blank */
	guint next;    /* the first that no new line has repeated */
	char old_blank, real_blank;
} Table;

/* The file's form of a line that the model repeats unchanged. */
static const Span *find_repeated(Table *table, Span line)
{
	for (guint i = table->next; i < table->pairs->len; i++) {
		const Pair *pair = &g_array_index(table->pairs, Pair, i);

		if (span_equal(pair->old, line)) {
			table->next = i + 1;
			return &pair->real;
		}
	}
	return NULL;
}

/* For a depth that `old` lacks: its shallowest and deepest lines give the scale. */
static bool extrapolate(const Table *table, Span line, GString *out)
{
	const Pair *low = (const Pair *)table->pairs->data, *high = low;
	char blank = table->real_blank ? table->real_blank : ' ';
	char own = depth_of(line) > 0 ? *line.start : table->old_blank;
	gssize rise = 1, run = 1, steps;

	for (const Pair *pair = low, *end = low + table->pairs->len; pair < end; pair++) {
		low = depth_of(pair->old) < depth_of(low->old) ? pair : low;
		high = depth_of(pair->old) > depth_of(high->old) ? pair : high;
	}
	if (table->old_blank && own != table->old_blank)
		return false;
	if (high != low) {
		rise = depth_of(high->real) - depth_of(low->real);
		run = depth_of(high->old) - depth_of(low->old);
	} else if (!table->real_blank) {
		blank = own;
	} else if (own != blank) {
		rise = depth_of(low->real);
		run = depth_of(low->old);
	}
	steps = (depth_of(line) - depth_of(low->old)) * rise;
	if (rise <= 0 || run <= 0 || steps % run != 0 || depth_of(low->real) + steps / run < 0)
		return false;
	for (gssize i = depth_of(low->real) + steps / run; i > 0; i--)
		g_string_append_c(out, blank);
	return true;
}

static bool append_indent(const Table *table, Span line, GString *out)
{
	const Pair *known = NULL;

	for (guint i = 0; i < table->pairs->len; i++) {
		const Pair *pair = &g_array_index(table->pairs, Pair, i);

		if (!span_equal(indent_of(pair->old), indent_of(line)))
			continue;
		if (known && !span_equal(indent_of(known->real), indent_of(pair->real)))
			return false;
		known = pair;
	}
	return known ? span_append(out, indent_of(known->real)) != NULL
		     : extrapolate(table, line, out);
}

static Span without_end(Span line)
{
	line.end -= line.start < line.end && line.end[-1] == '\n';
	return line;
}

bool indent_translate(Span old, Span real, Span new, GString *out)
{
	g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(Pair));
	Table table = { pairs, .old_blank = blank_of(old), .real_blank = blank_of(real) };

	if (span_count_lines(old) > MAX_LINES || span_count_lines(new) > MAX_LINES)
		return false;
	while (old.start < old.end) {
		Pair pair = { without_end(span_take_line(&old)),
			      without_end(span_take_line(&real)) };

		if (span_length(span_trim(pair.old)) > 0)
			g_array_append_val(pairs, pair);
	}
	while (pairs->len > 0 && new.start < new.end) {
		Span whole = span_take_line(&new), line = without_end(whole);
		const Span *repeated = find_repeated(&table, line);

		if (repeated)
			span_append(span_append(out, *repeated), (Span){ line.end, whole.end });
		else if (span_length(span_trim(line)) == 0)
			span_append(out, (Span){ line.end, whole.end });
		else if (append_indent(&table, line, out))
			span_append(out, (Span){ indent_of(line).end, whole.end });
		else
			return false;
	}
	return pairs->len > 0;
}

Span indent_before(Span text, const char *at)
{
	const char *start = at;

	while (start > text.start && (start[-1] == ' ' || start[-1] == '\t'))
		start--;
	return (Span){ start == text.start || start[-1] == '\n' ? start : at, at };
}

static bool has_line(Span text, Span wanted)
{
	while (text.start < text.end) {
		if (span_equal(without_end(span_take_line(&text)), wanted))
			return true;
	}
	return false;
}

/*
 * The first line of `new` gets the blanks that `old` left in the file, and no other line does. That
 * is right only if the model has seen them, and has indented the others in full.
 */
IndentReading indent_read(Span lacking, Span old, Span new)
{
	Span later_old = old, later_new = new;
	Span first = without_end(span_take_line(&later_old));
	bool keeps_first = span_equal(without_end(span_take_line(&later_new)), first);
	Span second;

	if (span_length(lacking) == 0 || line_is_blank(first) || span_equal(old, new))
		return INDENT_AS_WRITTEN;
	/* The blanks would go to the line after those that are deleted. */
	if (span_length(new) == 0 && old.end[-1] == '\n')
		return INDENT_LIKE_OLD;
	/* Either the line is to go deeper, or `new` repeats the blanks that stay in the file. */
	if (depth_of(first) == 0 && depth_of(new) == (gssize)span_length(lacking))
		return INDENT_UNCLEAR;
	if (line_is_blank(later_new))
		return INDENT_AS_WRITTEN;
	if (depth_of(first) > 0 || (!keeps_first && has_line(later_new, first)))
		return INDENT_LIKE_OLD;
	if (!line_is_blank(later_old))
		return INDENT_AS_WRITTEN;
	second = span_take_line(&later_new);
	return !line_is_blank(second) && depth_of(second) < (gssize)span_length(lacking)
		       ? INDENT_UNCLEAR
		       : INDENT_AS_WRITTEN;
}
