/* Most lines of a log repeat a few patterns, with other times, counts and ids in them. */
#include "code/source/rows.h"
#include "runners/reading/material.h"

#define MAX_FIELDS 24

/* A number with no more values than this is a code, such as a status, and tells lines apart. */
#define FEW_VALUES 4

/* A shorter run of hexadecimal digits may well be a word. */
#define ID_DIGITS 7

/* A line as hashes: of all but its numbers, and of each of those. */
typedef struct {
	guint64 pattern;
	guint32 fields[MAX_FIELDS];
	guint count;
} Shape;

/* The values that a field has had, until they are more than a few. */
typedef struct {
	guint32 values[FEW_VALUES + 1];
	guint count;
} Values;

/* The lines that one stands for. */
typedef struct {
	Line *first, *last;
	guint count;
} Group;

/* FNV-1a. */
static guint64 mix(guint64 hash, Span text)
{
	for (; text.start < text.end; text.start++)
		hash = (hash ^ (guchar)*text.start) * 0x100000001b3;
	return hash;
}

/* Of the number or hexadecimal id at the start of `text`; 0 if there is none. */
static gsize measure_number(Span text, bool begins_word)
{
	gsize digits = 0, length = 0;
	bool has_digit = false;

	while (digits < span_length(text) && g_ascii_isdigit(text.start[digits]))
		digits++;
	for (; begins_word && length < span_length(text) && g_ascii_isxdigit(text.start[length]);
	     length++)
		has_digit |= g_ascii_isdigit(text.start[length]);
	return has_digit && length >= ID_DIGITS ? length : digits;
}

/* With the dots of an address or a version, which is one value. */
static Span take_number(Span *text, gsize length)
{
	Span number = { text->start, text->start + length };

	while (text->end - number.end > 1 && *number.end == '.' && g_ascii_isdigit(number.end[1]))
		number.end += 1 + measure_number((Span){ number.end + 1, text->end }, false);
	text->start = number.end;
	return number;
}

static Shape read_shape(Span text, Span question)
{
	Shape shape = { 0xcbf29ce484222325 };

	for (bool begins_word = true; text.start < text.end;) {
		gsize length = measure_number(text, begins_word);
		Span piece =
			length ? take_number(&text, length) : (Span){ text.start, text.start + 1 };

		text.start = piece.end;
		begins_word = !g_ascii_isalnum(piece.end[-1]) || piece.end[-1] == 'x';
		if (length && (span_length(piece) < 3 || !rows_has_word(question, piece))) {
			if (shape.count < MAX_FIELDS)
				shape.fields[shape.count++] = (guint32)mix(1, piece);
			piece = span_of("0");
		}
		/* Columns of numbers are padded. */
		if (*piece.start != ' ')
			shape.pattern = mix(shape.pattern, piece);
	}
	return shape;
}

static void note_value(Values *field, guint32 value)
{
	for (guint i = 0; i < field->count; i++) {
		if (field->values[i] == value)
			return;
	}
	if (field->count <= FEW_VALUES)
		field->values[field->count++] = value;
}

/* `fields` maps each pattern to its Values. */
static void note_shape(GHashTable *fields, const Shape *shape)
{
	Values *values = g_hash_table_lookup(fields, GSIZE_TO_POINTER(shape->pattern));

	if (!values && shape->count > 0) {
		values = g_new0(Values, shape->count);
		g_hash_table_insert(fields, GSIZE_TO_POINTER(shape->pattern), values);
	}
	for (guint i = 0; i < shape->count; i++)
		note_value(&values[i], shape->fields[i]);
}

static void *name_group(GHashTable *fields, const Shape *shape)
{
	const Values *values = g_hash_table_lookup(fields, GSIZE_TO_POINTER(shape->pattern));
	guint64 name = shape->pattern;

	for (guint i = 0; i < shape->count; i++) {
		if (values[i].count <= FEW_VALUES)
			name = (name ^ shape->fields[i]) * 0x100000001b3;
	}
	return GSIZE_TO_POINTER(name);
}

static void join_group(GHashTable *groups, void *name, Line *line)
{
	Group *group = g_hash_table_lookup(groups, name);

	if (!group) {
		group = g_new0(Group, 1);
		group->first = line;
		g_hash_table_insert(groups, name, group);
	}
	if (++group->count > 2) {
		group->last->is_folded = true;
		group->first->alike = line->alike = group->count;
	}
	group->last = line;
}

static void fold_text(Text *text, Span question)
{
	g_autoptr(GHashTable) fields = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GHashTable) groups = g_hash_table_new_full(NULL, NULL, NULL, g_free);

	for (int pass = 0; pass < 2; pass++) {
		for (guint i = 0; i < text->lines->len; i++) {
			Shape shape = read_shape(text_line(text, i)->text, question);

			/* Two patterns with one hash must not share their Values. */
			shape.pattern = shape.pattern << 5 | shape.count;
			if (pass == 0)
				note_shape(fields, &shape);
			else
				join_group(groups, name_group(fields, &shape), text_line(text, i));
		}
	}
}

void material_fold(Material *material, const char *question)
{
	for (guint i = 0; i < material->texts->len; i++) {
		Text *text = material->texts->pdata[i];

		if (text->kind == TEXT_PLAIN)
			fold_text(text, span_of(question));
	}
}
