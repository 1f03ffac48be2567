/* The names that Python code uses without defining or importing them. Pure. */
#pragma once

#include "base/text.h"
#include "code/source/language.h"

/*
 * Sorted, and NULL for none. It errs on the side of leaving one out: a name counts only if it is
 * not built in, and a dot or a bracket follows it wherever it stands.
 */
GStrv unbound_list(const Language *language, Span text);
