/* A model that adds a type to a parameter often drops or changes its default value. Pure. */
#pragma once

#include "code/definitions.h"

/*
 * `code` with the default values of `old` in its function of that name. A parameter that has
 * gained nothing else stays as `code` has it, since the reply is then about that value.
 */
char *defaults_restore(const Language *language, Span code, const Definition *old);
