/* The tokens of a reply, each with what else the model might have written in its place. */
#pragma once

#include "json/json.h"

#define ODDS_CHOICES 5

typedef struct {
	char *text;
	double logprob;
} Choice;

typedef struct {
	char *text;
	Choice choices[ODDS_CHOICES]; /* the likeliest first, the token among them; then NULLs */
} TokenOdds;

/* An array of TokenOdds that frees their texts. */
GArray *odds_new(void);

/* Appends the tokens of a `logprobs` object of the Chat Completions API, which may be NULL. */
void odds_take(GArray *odds, json_object *logprobs);
