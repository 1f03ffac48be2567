/* The gateway's log: one line an event on standard error. Never prompts or file contents. */
#pragma once

#include <glib.h>

#include "base/mask.h"

/* From now on, lines are masked with `masker`. Takes a reference. Thread-safe. */
void log_set_masker(Masker *masker);

/* Writes one line with a time stamp. Control characters become spaces. Thread-safe. */
void log_line(const char *format, ...) G_GNUC_PRINTF(1, 2);
