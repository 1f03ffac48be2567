/* What one round of a text edit asks the model to write. */
#pragma once

#include "runners/edit/survey.h"

typedef enum {
	FORM_PART,	  /* one part again, whole */
	FORM_DEFINITIONS, /* those that are new or change */
	FORM_BLOCKS,	  /* search-and-replace blocks */
	FORM_FILE,	  /* all of a file that is new or short */
} Form;

typedef struct {
	Form form;
	Source *source; /* NULL when nothing may be changed */
	Part *part;	/* the likeliest place in it; may be NULL but with FORM_PART */
	bool headed;	/* the reply is begun with the head of that part's definition */
} Aim;

/*
 * The rounds of an attempt, as entries for aim_choose(). There are several when the task has
 * business in several files or named definitions.
 */
GStrv aim_list_rounds(const Survey *survey);

/* `round` is "path", "path#name", or "" for wherever most points to. */
Aim aim_choose(const Survey *survey, const char *round);

/* Whether a file is so short that it is shown whole. */
bool aim_is_short(const Source *source);
