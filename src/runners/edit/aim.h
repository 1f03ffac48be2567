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
	bool is_moot; /* an earlier round has seen to it */
	Form form;
	Source *source; /* NULL when nothing may be changed */
	Part *part;	/* the likeliest place in it; may be NULL but with FORM_PART */

	/* Of FORM_PART: */
	Span text;	 /* the lines to be written again: the part's, or some of them */
	bool is_excerpt; /* only some of a definition's */
	bool has_sequel; /* a long function goes on after them, and the model is not shown how */
	Span given;	 /* the first of them, with which the reply is begun; may be empty */
	bool is_first;	 /* no earlier attempt at this failure has had these lines */
	bool is_anew;	 /* the model is not shown its own failed body, which it would only copy */
	const Definition *head_of; /* the finding is in its head, so its body may well stay */
	Span head_start; /* of that head, to its name, with which the reply is begun; or empty */
	const char *finding; /* what the check says of one of them; may be NULL */
} Aim;

/*
 * The rounds of an attempt, as entries for aim_choose(). There are several when the task has
 * business in several files or named definitions.
 */
GStrv aim_list_rounds(const Survey *survey);

/* `round` is "path", "path#name", one of a tour, or "" for wherever most points to. */
Aim aim_choose(const Survey *survey, const char *round);

/* The spaces before the first line of code that follows `given`; 0 without that. */
int aim_count_body_spaces(const Aim *aim);

/* Whether a file of tests is to be written from nothing. */
bool aim_is_new_test(const Aim *aim);

/* Whether a file is so short that it is shown whole. */
bool aim_is_short(const Source *source);
