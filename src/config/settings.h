/* The settings as a person sees them: a row for each key, with its value and where that is from. */
#pragma once

#include "config/schema/schema.h"

/* What stands in a listing for a value that may be a credential. */
#define SETTINGS_HIDDEN "[hidden]"

typedef struct {
	char *key;	    /* dotted, such as "slaves.coder.model" */
	char *value;	    /* the effective one as JSON text, less credentials; NULL: not set */
	GStrv alternatives; /* the other elements of a choice, likewise; may be NULL */
	char *fallback;	    /* the built-in default, likewise */
	const char *origin; /* "default", "central" or "project" */
	bool central;	    /* no project may set it */
	const Field *field; /* choices, min, max, doc, tunable, restart */
} Setting;

/*
 * The Setting rows of `config` at or beneath `key` (NULL: all), in the schema's order; the array
 * frees them. `config->revision` names their state. An unknown key fails with the nearest.
 */
GPtrArray *settings_list(const Config *config, const char *key, GError **error);

/* Appends the rows as lines, less those that are unset and not tunable; a lone one in full. */
void settings_print(const GPtrArray *rows, GString *out);
void settings_print_row(const Setting *row, GString *out);

/* Whether what stands for the name of a secret is surely one, and not its value by mistake. */
bool settings_is_name(const Config *config, const char *name);

/* What values a field takes, in a few words: "1 to 64", "chat or responses", "list of paths". */
char *settings_describe(const Field *field);

/* A field's default as JSON text; NULL for none. */
const char *settings_fallback(const Field *field);

/* JSON Schema's word for a field's type: string, integer, number, boolean, array or object. */
const char *settings_type(const Field *field);
