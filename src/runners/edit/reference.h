/* How a new file refers to another. A small model mostly gets that wrong from the paths alone. */
#pragma once

#include "runners/edit/survey.h"

/* A statement with which `from` imports `source`; NULL where that is not known. */
char *reference_write(const Survey *survey, const Source *from, const Source *source);
