/* The kernel's small text files, in /proc and /sys. Thread-safe. */
#pragma once

#include "base/text.h"

/* NULL when it cannot be read, as when its process has ended. */
char *proc_read(const char *folder, const char *name);

/* In one write. Sets errno. */
bool proc_write(const char *folder, const char *name, const char *text);

/* What follows `label` at the start of a line of `text`; NULL without such a line or any text. */
const char *proc_field(const char *text, const char *label);

/* The sum of the decimal numbers after those of `labels` that `text` has. */
gint64 proc_sum(const char *text, Strings labels);
