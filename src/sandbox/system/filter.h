/* Seccomp programs. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* It holds for a call when the masked low half of its argument equals `value`. */
typedef struct {
	int call;
	int error; /* what the call fails with; 0 hands it to the listener */
	int argument;
	guint32 mask, value;
	bool networked; /* only for commands that share the host's network */
} FilterRule;

/* What a caged command is refused; with `guarded`, also what would get around its guard. */
GBytes *filter_for_command(bool network, bool guarded);

GByteArray *filter_begin(void);
void filter_add(GByteArray *program, const FilterRule *rule);

/* Allows all other calls. Takes over `program`. */
GBytes *filter_end(GByteArray *program);
