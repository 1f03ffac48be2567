/* Taking only the types from a head to which a small model has added some. Pure. */
#pragma once

#include "code/source/definitions.h"

/*
 * `code` with its function of `old`'s name mended. `file` is the text that `old` lies in.
 * - A parameter that has gained a type gets its old default value back.
 * - A new parameter with a type is left out, unless `finding` names it.
 * - In Python, an import comes first for what a new type takes from `typing`. A new type with a
 *   name that does not exist at that place becomes `Any`, since the file would fail to load.
 */
char *signature_mend(const Language *language, Span code, const Definition *old, Span file,
		     const char *finding);
