/* A compiled search pattern. Immutable and thread-safe. */
#pragma once

#include <pcre2.h>

#include "base/mask.h"
#include "files/span.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(pcre2_match_data, pcre2_match_data_free)

typedef struct Needle Needle;

/* `pattern` is a Perl-style regular expression or, if `literal`, plain text. */
Needle *needle_new(const char *pattern, bool literal, GHashTable *secrets, GError **error);
void needle_free(Needle *needle);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Needle, needle_free)

/*
 * Whether every match holds one of some ASCII words that no mask can supply. Then a line without
 * them needs neither decoding nor masking, and skipping it tells nothing about what a mask hides.
 */
bool needle_has_clues(const Needle *needle);

/* The next of those words in any bytes, or NULL. Without clues, the start of a text not empty. */
const char *needle_find_clue(const Needle *needle, Span text, pcre2_match_data *scratch);

/* Sets `*at` to the first match in a line of valid UTF-8, or NULL. False past the match limits. */
bool needle_match(const Needle *needle, Span line, pcre2_match_data *scratch, const char **at);
