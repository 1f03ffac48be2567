/*
 * One calculation: the memory of its expressions, its budget, and what it has to tell the reader.
 * GMP aborts when memory runs out, so sizes are bounded before anything is computed.
 *
 * The first failure sticks. Afterwards everything still returns a harmless value, quickly, so
 * that algebra can be written without a check at each step. A Calc belongs to one thread.
 */
#pragma once

#include <gio/gio.h>

#include "base/error.h"

typedef struct {
	GPtrArray *nodes; /* NULL until there is one */
	gsize bytes;	  /* that the nodes hold */
	GCancellable *cancel;
	struct {
		gint64 by_processor; /* of this thread, which alone counts */
		gint64 by_clock;     /* before which that cannot have been reached */
	} deadline;
	guint steps;
	GStrv notes;
	bool saw_decimals; /* the input had a decimal fraction or a percentage */
	GError *error;
} Calc;

/* `cancel` may be NULL. */
Calc *calc_new(GCancellable *cancel);
void calc_free(Calc *calc);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Calc, calc_free)

/* For a part of `whole`, on its thread and within its time, with its own memory and failure. */
Calc *calc_new_part(const Calc *whole);

/* Gives it this much processor time from now on, in place of the usual. */
void calc_allow(Calc *calc, GTimeSpan time);

/* Records a failure, unless there is one already. Returns false. */
bool calc_fail(Calc *calc, ErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Whether work may go on: no failure, not cancelled, time left. Cheap enough for inner loops. */
bool calc_proceed(Calc *calc);

/* Records, once, how something in the input was read. */
void calc_note(Calc *calc, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Hands over the failure, or else appends the notes to `out`, a line each. */
bool calc_finish(Calc *calc, GString *out, GError **error);
