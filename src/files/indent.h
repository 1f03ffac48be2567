/* Carries a model's indentation over to the file's. */
#pragma once

#include "files/span.h"

/*
 * `old` and `real` are the same lines but for the blanks around them. Appends `new`, indented to
 * `real` as it is to `old`. Returns false where that would be a guess.
 */
bool indent_translate(Span old, Span real, Span new, GString *out);
