/*
 * Elisions: a comment or an ellipsis that stands where lines went missing. Their wording is never
 * read. All texts are whole lines, and the new ones are indented as the old.
 */
#pragma once

#include "code/draft.h"

/*
 * Appends `new` with the lines of `old` in the place of each elision. Fails where it is not certain
 * which lines one stands for. Lines that only lost their trailing blanks get them back, unless
 * nothing else changed.
 */
bool gaps_fill(const Draft *draft, Span old, Span new, GString *out, GError **error);

/* How many of the lines of `new` that hold a word are in `old`, whatever their indentation. */
int gaps_count_shared(Span old, Span new);

/* The number of lines that hold a word. */
int gaps_count_lines(Span text);

/* Whether the texts are the same but for blank lines and trailing blanks. */
bool gaps_are_alike(Span a, Span b, bool at_any_depth);

/* Whether `word` is in `text`, and not as a part of a longer one. */
bool gaps_has_word(Span text, Span word);
