/* What the tables of keys are written with. */
#pragma once

#include "json/record.h"

/* A row for a whole number, with its range and default. */
#define COUNT(Struct, member, low, high, value, ...)                                               \
	FIELD(Struct, member, INT, .min = (low), .max = (high), .fallback = #value, __VA_ARGS__)
#define TEXT(...) #__VA_ARGS__

#define DAY 86400
#define GIB (1 << 30)

/* For Field.vet: an http or https address. */
bool schema_vet_url(const char *text, GError **error);
