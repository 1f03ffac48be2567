/* Indents a reply's code as the file does. */
#pragma once

#include "code/source/scanner.h"

typedef struct {
	Span indent;	     /* for the first line of code */
	Span unit, own_unit; /* of the file and of the reply */
	Span old;	     /* the lines that are replaced; may be empty */
} Layout;

/* The blanks that one level adds in `source`; empty if it shows none. */
Span layout_find_unit(const Scan *source);

/* Appends `lines` of `reply`, whose first line of code has the indentation `base`. */
void layout_append(const Layout *layout, const Scan *reply, Span lines, Span base, GString *out);
