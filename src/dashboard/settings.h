/* What the routes of the Settings page share. */
#pragma once

#include "dashboard/routes.h"

/* Why an edit of the files is not in force; NULL when they are. */
char *settings_find_problem(const Config *config);

/* Whether the entries of the map with this dotted key have a connection that can be tested. */
bool settings_can_test(const char *kind);
