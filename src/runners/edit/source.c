#include "runners/edit/source.h"

#include "proof/proof.h"
#include "runners/edit/clues.h"

/* Lines between definitions are cut at a blank line after the first number, and at the second. */
#define USUAL_LINES 12
#define MOST_LINES 40

typedef struct {
	Source *source;
	Span rest;
	int line; /* at which `rest` begins */
} Cutter;

static bool is_blank(Span line)
{
	return span_length(span_trim(line)) == 0;
}

static void cut_between(Cutter *cutter, const char *end)
{
	Part *part = NULL;

	for (; cutter->rest.start < end; cutter->line++) {
		Span line = span_take_line(&cutter->rest);
		int count = part ? cutter->line - part->first_line : 0;
		GArray *parts = cutter->source->parts;

		if (count >= MOST_LINES || (count >= USUAL_LINES && is_blank(line)))
			part = NULL;
		if (is_blank(line))
			continue;
		if (!part) {
			g_array_append_vals(parts,
					    &(Part){ cutter->source, NULL, line, cutter->line }, 1);
			part = source_part(cutter->source, parts->len - 1);
		}
		part->text.end = line.end;
		part->last_line = cutter->line;
	}
}

static void cut_definition(Cutter *cutter, const Definition *definition)
{
	bool has_lead =
		span_length(definition->lead) > 0 && definition->lead.start >= cutter->rest.start;
	Span text = { has_lead ? definition->lead.start : definition->text.start,
		      definition->text.end };

	cut_between(cutter, text.start);
	g_array_append_vals(
		cutter->source->parts,
		&(Part){ cutter->source, definition, text, cutter->line, definition->last_line },
		1);
	cutter->rest.start = text.end;
	cutter->line = definition->last_line + 1;
}

static bool has_members(const GArray *definitions, guint index)
{
	return index + 1 < definitions->len &&
	       g_array_index(definitions, Definition, index + 1).parent == (int)index;
}

static void cut(Source *source)
{
	Cutter cutter = { source, source->document.text, 1 };

	for (guint i = 0; i < source->definitions->len; i++) {
		const Definition *definition = &g_array_index(source->definitions, Definition, i);

		if (!has_members(source->definitions, i) &&
		    definition->text.start >= cutter.rest.start)
			cut_definition(&cutter, definition);
	}
	cut_between(&cutter, cutter.rest.end);
}

Source *source_load(const Cage *cage, const Masker *masker, const char *path, bool may_be_new)
{
	g_autoptr(Source) source = g_new0(Source, 1);
	Document *document = &source->document;

	if (!(may_be_new ? cage_prepare : cage_read)(cage, path, &source->file, NULL))
		return NULL;
	if (!source->file.bytes)
		document->text = span_of("");
	else if (document_open(document, source->file.bytes))
		document_mask(document, masker);
	else
		return NULL;
	source->name = g_utf8_make_valid(cage_shorten(cage, source->file.path), -1);
	source->is_test = proof_is_test(source->name);
	source->language = language_of(source->file.path, document->text);
	source->definitions = definitions_find(source->language, document->text);
	source->parts = g_array_new(FALSE, FALSE, sizeof(Part));
	cut(source);
	return g_steal_pointer(&source);
}

void source_free(Source *source)
{
	g_clear_pointer(&source->parts, g_array_unref);
	g_clear_pointer(&source->definitions, g_array_unref);
	document_clear(&source->document);
	cage_file_clear(&source->file);
	g_free(source->name);
	g_free(source);
}

Part *source_find_part(const Source *source, int line)
{
	for (guint i = 0; i < source->parts->len; i++) {
		Part *part = source_part(source, i);

		if (line >= part->first_line && line <= part->last_line)
			return part;
	}
	return NULL;
}

const Definition *source_find_container(const Part *part)
{
	int parent = part->definition ? part->definition->parent : -1;

	return parent < 0 ? NULL : &g_array_index(part->source->definitions, Definition, parent);
}

bool source_part_uses(const Part *part, const Part *other)
{
	g_autoptr(GHashTable) names = weights_new();

	weights_add_names(names, part->text, 0, 1);
	return other->definition && weights_get(names, other->definition->name);
}
