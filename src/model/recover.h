/* Finds the calls in a reply's text that the model means, as against those it only shows. */
#pragma once

#include "model/model.h"

typedef enum {
	FOUND_NOTHING,
	FOUND_CALLS,
	FOUND_BROKEN,	/* a call that cannot be read, or is not finished yet */
	FOUND_DOUBTFUL, /* a whole call, but who knows whether it is meant */
} Found;

typedef struct {
	Found found;
	bool in_code;	      /* the text ends inside a code fence */
	gsize thought_length; /* of a start that turned out to be reasoning, with its end tag */
} Recovery;

/*
 * Adds the calls in `text` to `into`, and all else to `prose`. In reasoning, only calls at the very
 * end count. After FOUND_BROKEN, `into` holds the calls that came before.
 */
Recovery recover_calls(const Question *question, const char *text, bool is_reasoning,
		       GString *prose, Message *into);
