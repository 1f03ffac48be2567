/*
 * Masking: the values of named secrets, well-known key shapes, and what base/passwords.h finds
 * become "[masked:NAME]".
 * A mask never spans or removes a line end, so line numbers hold. Masking twice changes nothing.
 */
#pragma once

#include <glib.h>
#include <json.h>
#include <stdbool.h>

#include "base/text.h"

#define MASK_PREFIX "[masked:"

/* Values shorter than this would mask ordinary words, so they cannot serve as secrets. */
#define MASK_MIN_BYTES 6

/* Whether `value` has a line that long. */
bool mask_can_hide(const char *value);

/* Immutable and thread-safe. */
typedef struct Masker Masker;

/* `secrets` maps names to values; it may be NULL and is copied. */
Masker *mask_new(GHashTable *secrets);
Masker *mask_ref(Masker *masker);
void mask_unref(Masker *masker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Masker, mask_unref)

/*
 * Texts by which a later masker can know the values that this one hides, and which do not hold
 * them. Sorted; NULL when there are none.
 */
Strings mask_fingerprints(const Masker *masker);

/* A masker that also hides what has these fingerprints. Often a reference to `masker` itself. */
Masker *mask_extend(Masker *masker, Strings fingerprints);

/* Masks `text` in place; it may hold any bytes. Returns whether anything was masked. */
bool mask_apply(const Masker *masker, GString *text);

/* A masked copy; NULL for NULL. */
char *mask_text(const Masker *masker, const char *text);

/* text_excerpt() of the masked text: a secret that was cut first would not be recognised. */
char *mask_excerpt(const Masker *masker, const char *text, gsize limit);

/* Masks every string within a JSON value, which may be NULL. Returns whether any was masked. */
bool mask_strings(const Masker *masker, json_object *value);

/* mask_text() for a text that is still growing: without an end that may yet be masked. */
char *mask_unfinished(const Masker *masker, const char *text);

/* Whether mask_apply() would change these bytes. */
bool mask_would_hide(const Masker *masker, const char *text, gsize length);
