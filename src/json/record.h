/*
 * A table of fields maps a plain struct to JSON and back. The configuration, and all that a job
 * keeps across restarts, are described once this way and then checked, stored and freed by it.
 */
#pragma once

#include "json/json.h"

typedef enum {
	FIELD_STRING,  /* char *, NULL when absent */
	FIELD_STRINGS, /* GStrv, NULL when absent; a lone string reads as a list of one */
	FIELD_INT,     /* int */
	FIELD_TIME,    /* gint64 */
	FIELD_DOUBLE,  /* double */
	FIELD_BOOL,    /* bool */
	FIELD_JSON,    /* char *: any JSON object, as text */
	FIELD_RECORD,  /* a struct within the struct */
	FIELD_LIST,    /* GPtrArray of structs, from an array */
	FIELD_MAP,     /* GPtrArray of structs that begin with `char *name`, from an object */
} FieldType;

typedef struct Record Record;

typedef struct {
	const char *name;
	gsize offset;
	FieldType type;
	bool required;
	bool path;	      /* strings are paths, made absolute when read */
	double min, max;      /* of a number; unchecked when both are 0 */
	Strings choices;      /* the strings allowed, if not all are */
	const char *fallback; /* JSON text that is read when the key is absent */
	const Record *record; /* of the nested structs */

	/* Of a configuration key: */
	/* Checks a string that a person wrote; what a job has stored is not held to it. */
	bool (*vet)(const char *text, GError **error);
	const char *doc;   /* one sentence, for the reference, editors and the dashboard */
	bool tunable;	   /* may be changed over MCP */
	bool secret_name;  /* its strings name secrets, which the environment may then supply */
	bool confidential; /* a command or the like: listings show its first string alone */
	bool central;	   /* the same for all work, so that no project may set it */
	bool restart;	   /* a running gateway does not take up a change */
} Field;

struct Record {
	gsize size;
	const Field *fields; /* ends with an empty row */
	/* What the rows cannot say. Runs on the filled struct; may be NULL. */
	bool (*check)(const void *value, GError **error);
};

/* A row for `member` of `Struct`, whose key is the member's name. */
#define FIELD(Struct, member, kind, ...)                                                           \
	{ .name = #member, .offset = offsetof(Struct, member), .type = FIELD_##kind, __VA_ARGS__ }

/* Initialise a Record from its rows. */
#define CHECKED_RECORD(Struct, checker, ...)                                                       \
	{ .size = sizeof(Struct),                                                                  \
	  .fields = (const Field[]){ __VA_ARGS__, { 0 } },                                         \
	  .check = (checker) }
#define RECORD(Struct, ...) CHECKED_RECORD(Struct, NULL, __VA_ARGS__)

/*
 * Fills the zeroed struct `into`. Where a field takes one value, an array is a choice whose first
 * element is active. Relative paths start at `folder`. An unknown key or a bad value fails with a
 * message that names the dotted key; `into` must be cleared either way.
 */
bool record_read(const Record *record, json_object *json, const char *folder, void *into,
		 GError **error);

/*
 * The same for what a person wrote. On failure `culprit` gets the dotted key at fault. With
 * `thorough`, the inactive elements of a choice must be valid too.
 */
bool record_read_typed(const Record *record, json_object *json, const char *folder, bool thorough,
		       void *into, char **culprit, GError **error);

/* The row of this key, or NULL with an error that names the nearest. */
const Field *record_field(const Record *record, const char *name, GError **error);

/* Whether an array is this field's value, and not a choice between values. */
bool record_takes_list(const Field *field);

/* The same as record_read(), from JSON text. */
bool record_parse(const Record *record, const char *text, void *into, GError **error);

/* The struct as JSON text that record_parse() reads back. */
char *record_print(const Record *record, const void *from);

/* Fills the zeroed struct `into` with a deep copy of `from`. */
void record_copy(const Record *record, const void *from, void *into);

/* Frees what the fields own and zeroes them. */
void record_clear(const Record *record, void *value);

/* Gets a member's dotted key and its address. Returning false ends the walk. */
typedef bool (*RecordVisit)(void *data, const char *key, const Field *field, const void *member);

/* Visits the members of a struct that was read, and those of its structs and map entries. */
bool record_walk(const Record *record, const void *value, const char *key, RecordVisit visit,
		 void *data);

/* The entry of a FIELD_MAP with this name, or NULL; and the names of all, as a new list. */
const void *record_find(const GPtrArray *map, const char *name);
GStrv record_names(const GPtrArray *map);
