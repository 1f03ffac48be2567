/*
 * Everyday unit names in English and German. They come before UDUNITS-2's own, where oz is a
 * volume, mph a milliphot and an acre the survey's, and where many factors have only 7 digits.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
	const char *symbols; /* separated by spaces; in this case only */
	const char *names;   /* in any case and in the plural; _ for a space */
	const char *amount;  /* an exact formula; NULL for a name that is refused with `note` */
	const char *unit;    /* that it is so many of: more of these names, or UDUNITS' SI units */
	const char *note;
	bool prefixes;
	const char *zero; /* of a temperature scale: where its 0 lies, in kelvin */
	bool difference;  /* of temperatures */
} UnitName;

typedef struct {
	const UnitName *row; /* NULL when the word is not known */
	const char *prefix;  /* a formula, or NULL */
} UnitMatch;

/* Where a word has two meanings, as oz has, `second` picks the less usual. */
UnitMatch unit_names_find(const char *word, bool second);

/* A new string with the name that `word` is most likely a misspelling of, or NULL. */
char *unit_names_nearest(const char *word);
