/* Taking what a command prints. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* One pipe from a command, and what came through it. */
typedef struct {
	int fd; /* -1 after its end */
	GString *text;
	gint64 limit; /* what comes past this is dropped */
	bool keep_all;
	gint64 received, cut;
} Capture;

/* Reads once. Returns whether anything came. */
bool capture_read(Capture *capture);

/* Takes what is in the pipe, closes it, and marks the text where it was cut. */
void capture_finish(Capture *capture);
