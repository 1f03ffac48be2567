/*
 * Finds the calls in a reply's text. Whether one is meant or only shown is told by its syntax and
 * its position, never by the words around it, so that all languages fare alike.
 */
#pragma once

#include "model/question.h"

typedef enum {
	FOUND_NOTHING,
	FOUND_CALLS,
	FOUND_BROKEN,	/* only calls that cannot be read, or are not finished yet */
	FOUND_DOUBTFUL, /* whole calls, but only the model knows whether they are meant */
} Found;

typedef struct {
	Found found;
	Fault fault;
	bool in_call;	      /* the text ends inside a call */
	bool in_code;	      /* the text ends inside a code fence */
	gsize thought_length; /* of a start that turned out to be reasoning, with its end tag */
} Recovery;

/*
 * Adds the calls in `text` that are or may be meant to `into`, and all else to `prose`. In
 * reasoning, only calls at the very end count.
 */
Recovery recover_calls(const Question *question, const char *text, bool is_reasoning,
		       GString *prose, Message *into);
