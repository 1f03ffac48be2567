/* What a model's names tell of how to sample from it, and how to ask it for less reasoning. */
#pragma once

#include "model/target.h"
#include "json/json.h"

typedef struct {
	const char *names; /* a regular expression */
	double temperature, top_p;
	const char *level_line; /* in the system prompt, before the level; it knows no "off" */
	const char *level_end;
	const char *level_variable; /* of its chat template */
	const char *off_line;	    /* in the system prompt */
	bool has_headers; /* each message of a reply begins with one, which says to whom it goes */
	bool has_dflash;  /* its makers publish a draft model of that kind */
} Family;

/* Never NULL: the last family takes all other models. */
const Family *family_of(const Target *target);

/* The three switches, for a level of "off", "low", "medium" or "high". There may be no line. */
const char *family_effort(const Family *family, const char *level);
void family_set_variables(const Family *family, const char *level, json_object *variables);
char *family_line(const Family *family, const char *level);
