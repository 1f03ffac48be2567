/* Holds a model's answer against the lines that it was shown. Pure. */
#pragma once

#include "runners/reading/excerpt.h"

typedef struct {
	char *answer; /* what the model says itself */
	char *quotes; /* a line "PATH:LINE > text" for each that was found, with the real text */
	int invented; /* how many were not */
} Checked;

void checked_clear(Checked *checked);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Checked, checked_clear)

/*
 * A line of `reply` that begins with "> ", or stands in a fence, is a quotation. One within a
 * sentence, and a location, is marked unless the first `count` Excerpts or the question have it.
 */
Checked quotes_check(const char *reply, const GPtrArray *excerpts, guint count,
		     const char *question);
