#include "knowledge/vocabulary.h"

void vocabulary_init(Vocabulary *vocabulary)
{
	vocabulary->text = g_string_new("\n");
	vocabulary->hashes = g_hash_table_new(NULL, NULL);
}

void vocabulary_clear(Vocabulary *vocabulary)
{
	g_string_free(g_steal_pointer(&vocabulary->text), TRUE);
	g_clear_pointer(&vocabulary->hashes, g_hash_table_unref);
}

/* FNV-1a. The set holds hashes in place of words, which move as the text grows. */
static void *hash(const char *word, gsize length)
{
	guint64 sum = 0xcbf29ce484222325;

	for (gsize i = 0; i < length; i++)
		sum = (sum ^ (guchar)word[i]) * 0x100000001b3;
	return GSIZE_TO_POINTER(sum);
}

void vocabulary_add(Vocabulary *vocabulary, const char *word, gsize length)
{
	if (g_hash_table_add(vocabulary->hashes, hash(word, length)))
		g_string_append_c(g_string_append_len(vocabulary->text, word, length), '\n');
}

bool vocabulary_has(const Vocabulary *vocabulary, const char *word, gsize length)
{
	return g_hash_table_contains(vocabulary->hashes, hash(word, length));
}

void vocabulary_find(const Vocabulary *vocabulary, const char *part, VocabularyVisit visit,
		     void *data)
{
	const char *text = vocabulary->text->str;

	for (const char *at = strstr(text, part); at; at = strstr(at, part)) {
		const char *word = (const char *)memrchr(text, '\n', at - text + 1) + 1;

		at = strchr(word, '\n');
		visit(data, word, at - word);
	}
}
