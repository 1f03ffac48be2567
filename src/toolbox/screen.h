/*
 * The gate's masking and output cap for JSON from other servers. What needs neither is copied as it
 * was spelled, so that no number is rounded.
 */
#pragma once

#include "base/mask.h"
#include "json/raw.h"

/* Cuts a text that is well past `limit` bytes, and says so at its end. Returns whether it did. */
bool screen_cap(GString *text, gsize limit);

/* Appends a value with its secrets masked. */
void screen_value(const Masker *masker, Raw value, GString *out);

/* The same for the members of an object but those in `except`, each followed by a comma. */
void screen_members(const Masker *masker, Raw object, Strings except, GString *out);

/*
 * The same for the result of a tool, whose text and whose structured content are each cut to about
 * `limit` bytes. `promised` says that the tool's listing has an output schema.
 */
void screen_result(const Masker *masker, Raw result, Strings except, gsize limit, bool promised,
		   GString *out);
