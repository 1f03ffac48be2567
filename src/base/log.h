/* The gateway's log: one line an event on standard error. Never prompts or file contents. */
#pragma once

#include <glib.h>

#include "base/mask.h"

/* From now on, lines are masked with `masker`. Takes a reference. Thread-safe. */
void log_set_masker(Masker *masker);

/* Writes one line with a time stamp. Control characters become spaces. Thread-safe. */
void log_line(const char *format, ...) G_GNUC_PRINTF(1, 2);

#define LOG_NAME "gateway.log"
#define LOG_FOLDER "logs"

/*
 * From now on, lines go to LOG_NAME in `state_dir`, and to standard error only with `echo`; without
 * it, standard error itself becomes that file. At 1 MB, and before the first line of a day, the
 * file moves to LOG_FOLDER, which holds the last 50.
 */
void log_keep(const char *state_dir, bool echo);
