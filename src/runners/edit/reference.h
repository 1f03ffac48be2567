/* How a file refers to another. A small model mostly gets that wrong, or forgets it. */
#pragma once

#include "runners/edit/survey.h"

/* A statement with which `from` imports `source`; NULL where that is not known. */
char *reference_write(const Survey *survey, const Source *from, const Source *source);

/*
 * The imports that Python code lacks since `source` has become `text`: of common modules, and of
 * what one of `others` defines that it imports from already. NULL for none. A reply that is begun
 * with a function's head has no place for them.
 */
char *reference_list_missing(const Cage *cage, const Source *source, Span text,
			     const GPtrArray *others);
