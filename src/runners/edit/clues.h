/* What a text says about where in the code to look: places and names, in any human language. */
#pragma once

#include "files/span.h"

typedef struct {
	char *path; /* as it was printed */
	int line;
	char *finding; /* what a compiler or a linter says of it; NULL in a traceback */
} Place;

/* The Places in the output of a compiler, linter or test, in order, each once. No library's. */
GArray *clues_find_places(const char *output);

bool clues_is_in_name(char c);

/* Takes the next identifier off `text`. It is empty when there is none. */
Span clues_take_name(Span *text);

/* Words with a weight each. */
typedef GHashTable Weights;

Weights *weights_new(void);
int weights_get(Weights *weights, const char *word);

/* Raises the weight of each identifier in `text` to `plain`, or to `code` if it is written as only
 * code is: quoted, called, qualified, or with an underscore or an inner capital. */
void weights_add_names(Weights *weights, Span text, int plain, int code);

/* Raises the weight of each word of each identifier, in lower case and cut to its stem. */
void weights_add_words(Weights *weights, Span text, int weight);
