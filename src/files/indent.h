/* Carries a model's indentation over to the file's. */
#pragma once

#include "files/span.h"

/*
 * `old` and `real` are the same lines but for the blanks around them. Appends `new`, indented to
 * `real` as it is to `old`. Returns false where that would be a guess.
 */
bool indent_translate(Span old, Span real, Span new, GString *out);

/* The blanks between the start of its line and `at`; empty if anything else stands there. */
Span indent_before(Span text, const char *at);

typedef enum {
	INDENT_AS_WRITTEN,
	INDENT_LIKE_OLD, /* `new` lacks what `old` lacks */
	INDENT_UNCLEAR,
} IndentReading;

/* How `new` is meant, where `old` matches exactly but leaves out these blanks of its first line. */
IndentReading indent_read(Span lacking, Span old, Span new);
