/* A file as the model would see it, cut into the parts that are shown or left out as a whole. */
#pragma once

#include "cage/cage.h"
#include "code/source/definitions.h"
#include "files/document.h"

typedef struct Source Source;

/* A function, a type without members, or some of the lines between those. */
typedef struct {
	Source *source;
	const Definition *definition; /* NULL for lines between */
	Span text;		      /* with a definition's comment */
	int first_line, last_line;

	double score;	     /* how much points to it */
	bool is_named;	     /* by the caller, as path#name or by its lines */
	int failing_line;    /* the first of its lines that the failure names; or 0 */
	bool is_changed;     /* by an earlier attempt that this one builds on */
	bool is_drafted;     /* most of it is new since the job began */
	const char *finding; /* the Place's, of that line */
} Part;

struct Source {
	CageFile file; /* without bytes, it is yet to be made */
	char *name;    /* as the model is told it */
	Document document;
	const Language *language;
	GArray *definitions; /* Definition */
	GArray *parts;	     /* Part: all of the text, in order, but for blank lines */

	bool is_test;
	bool editable;
	bool is_listed; /* by the caller, as opposed to found */
};

/* NULL for a file that is no text or cannot be read. With `may_be_new`, it need not exist. */
Source *source_load(const Cage *cage, const Masker *masker, const char *path, bool may_be_new);
void source_free(Source *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Source, source_free)

static inline Part *source_part(const Source *source, guint index)
{
	return &g_array_index(source->parts, Part, index);
}

/* Without a definition's head and docstring. */
static inline Span source_part_body(const Part *part)
{
	return (Span){ part->definition ? part->definition->preamble.end : part->text.start,
		       part->text.end };
}

/* The part that holds a line, or NULL. */
Part *source_find_part(const Source *source, int line);

/* The class or the like that a part's definition is a member of, or NULL. */
const Definition *source_find_container(const Part *part);

/* Whether a part has the name of another's definition in its code. */
bool source_part_uses(const Part *part, const Part *other);
