/* Showing a job's texts to a person: coloured on a terminal, and with no escape of the model's. */
#pragma once

#include <glib.h>

/* Prints lines of a log, a diff or a receipt on standard output. */
void screen_print(const char *text);

/* Shows one line on the terminal until the next print replaces it; "" takes it away. */
void screen_status(const char *text);

/* Asks on standard error. Returns one whole line, stripped; NULL if none can be read. */
char *screen_ask(const char *question);

/* For LinkWatch.on_progress. */
void screen_progress(void *unused, const char *text);
