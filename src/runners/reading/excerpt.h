/* The lines that a model reads in one round. They are stored with the job. */
#pragma once

#include "runners/reading/material.h"

typedef struct {
	char *source; /* the name of its text; NULL when that is the same as the row's before */
	int number;
	int alike; /* as in Line */
	bool follows_gap;
	char *text;
} ShownLine;

typedef struct {
	GPtrArray *rows;
	int lines, bytes; /* of the material; folded lines do not count */
} Excerpt;

extern const Record excerpt_record;

typedef struct {
	gsize each, total; /* bytes */
	/* Each is the best of what is left. Otherwise they follow the order of the material. */
	bool by_worth;
} Slicing;

/* Appends Excerpts of the lines that are worth most. */
void excerpts_cut(const Material *material, Slicing slicing, GPtrArray *into);

/* Follows a line that stands for others, and goes on with their number. */
#define ALIKE_MARK " [like this: "

/* As a model is shown it. */
void excerpt_print(const Excerpt *excerpt, GString *out);
