/* A file that is too long for one reply is worked through part by part, a round for each. */
#pragma once

#include "runners/edit/survey.h"

/*
 * The rounds for `source`: its definitions, or all its parts if it has none. Where some parts have
 * a name that the task writes as code, only those.
 */
void tour_list_rounds(const Survey *survey, const Source *source, GStrv *rounds);

bool tour_has_round(const char *round);

/* The part that such a round is for; NULL if an earlier round has changed it. */
Part *tour_find_part(const Survey *survey, const char *round);
