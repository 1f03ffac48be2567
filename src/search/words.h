/* How text becomes words, alike for what is indexed and for what is asked. Pure functions. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The most bytes of a word; a longer run of letters becomes several. */
#define WORD_MAX 100

/* Begins the word that stands for a whole name of several parts. */
#define WORD_JOINED '_'

/* `word` ends with a NUL and lasts for the call. `offset` is where it begins in the text. */
typedef void (*WordVisit)(void *data, const char *word, gsize length, gsize offset);

/*
 * Visits the words of valid UTF-8 `text`: in lower case, with "ae" for "ä", "ss" for "ß" and no
 * other accents. `readHTTPBody`, `read_http_body` and `read-http-body` each give "read", "http",
 * "body" and then "_readhttpbody".
 */
void words_scan(const char *text, WordVisit visit, void *data);

/* What the spellings of a name share: folded like a word, without blanks, '-' and '_'. */
char *words_key(const char *name);

/* The length of a word without its English or German inflection: "pars" of "parsing". */
gsize words_root(const char *word, gsize length);

/* The length without derivational endings as well: "valid" of "validations". */
gsize words_stem(const char *word, gsize length);

/* Whether the word only holds a question together, as "where", "the" and "wird" do. */
bool words_is_filler(const char *word);
