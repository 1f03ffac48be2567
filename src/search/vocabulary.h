/* The distinct words of an index, kept so that those which contain a string are found quickly. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
	GString *text; /* a line end, then each word with a line end after it; only ever grows */
	GHashTable *hashes;
} Vocabulary;

void vocabulary_init(Vocabulary *vocabulary);
void vocabulary_clear(Vocabulary *vocabulary);

void vocabulary_add(Vocabulary *vocabulary, const char *word, gsize length);
bool vocabulary_has(const Vocabulary *vocabulary, const char *word, gsize length);

/* `word` does not end with a NUL. */
typedef void (*VocabularyVisit)(void *data, const char *word, gsize length);

/* Visits the words that contain `part`, in which a leading line end stands for a word's start. */
void vocabulary_find(const Vocabulary *vocabulary, const char *part, VocabularyVisit visit,
		     void *data);
