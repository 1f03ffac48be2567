/* Every configuration key with its type, range and default. */
#pragma once

#include "config/config.h"

/* A row for a whole number, with its range and default. */
#define COUNT(Struct, member, low, high, value, ...)                                               \
	FIELD(Struct, member, INT, .min = (low), .max = (high), .fallback = #value, __VA_ARGS__)
#define TEXT(...) #__VA_ARGS__

#define DAY 86400
#define GIB (1 << 30)

extern const Record config_record;

/* The names of secrets in the `member` of a struct, as a new list; NULL unless its row says so. */
GStrv schema_secret_names(const Field *field, const void *member);

/* The built-in slaves, endpoints, clients and presets, as the layer beneath the user's file. */
extern const char config_builtins[];

/* For Field.vet: an http or https address, and an IP address with a port. */
bool schema_vet_url(const char *text, GError **error);
bool schema_vet_listen(const char *text, GError **error);
