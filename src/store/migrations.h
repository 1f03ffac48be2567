/* The database's schema, as the steps that build it. Entry N takes version N to version N + 1. */
#pragma once

#include <glib.h>

/* Released entries never change: add one. */
extern const char *const migrations[];
extern const int migration_count;
