/*
 * Elisions: a comment or an ellipsis that stands where lines went missing. Their wording is never
 * read. All texts are whole lines, and the new ones are indented as the old.
 */
#pragma once

#include "code/merge/draft.h"

/*
 * Appends `new` with the lines of `old` in the place of each elision. Fails where it is not certain
 * which lines one stands for. Lines that only lost their trailing blanks get them back, unless
 * nothing else changed.
 */
bool gaps_fill(const FileDraft *draft, Span old, Span new, GString *out, GError **error);
