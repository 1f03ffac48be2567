/* Why a sandbox cannot be built. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Sets an error with the fix for what bubblewrap said when it gave up. Returns false. */
bool advice_explain_failure(const char *complaint, GError **error);
