/*
 * Asked to mend some code, a small model mostly copies it, fault and all. But at the fault it often
 * came close to writing something else, and the server tells where. Each such second choice is a
 * change of one line that costs no token, and the check can try them.
 */
#pragma once

#include "runners/edit/aim.h"
#include "json/record.h"

typedef struct {
	int line;   /* of the file, from 1 */
	char *text; /* in its place, without a line end */
	double logprob;
} Variant;

extern const Record variant_record;

/*
 * Appends Variants to `into`, the likeliest last. `odds` are the TokenOdds of a reply that was to
 * write the aim's lines again. `asked` has the names of the task.
 */
void variants_find(const GArray *odds, const Aim *aim, Weights *asked, GPtrArray *into);

/* Frees the last of them. */
void variants_drop_last(GPtrArray *variants);
