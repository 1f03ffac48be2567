#include "search/vocabulary.h"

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

typedef char Block __attribute__((vector_size(16)));

static inline Block same_as(const char *at, char letter)
{
	Block block;

	memcpy(&block, at, sizeof block);
	return (Block)(block == letter);
}

/* memmem() crawls with a short part, so this first rules out 16 places at a time by 3 letters. */
static const char *seek(const char *at, const char *end, const char *part, gsize length)
{
	gsize middle = length / 2, last = length - 1;

	for (; end - at >= (gssize)(sizeof(Block) + last); at += sizeof(Block)) {
		Block alike = same_as(at, part[0]) & same_as(at + middle, part[middle]) &
			      same_as(at + last, part[last]);
		guint64 halves[2];

		memcpy(halves, &alike, sizeof halves);
		for (gsize i = 0; (halves[0] | halves[1]) && i < sizeof(Block); i++) {
			if (memcmp(at + i, part, length) == 0)
				return at + i;
		}
	}
	return memmem(at, end - at, part, length);
}

void vocabulary_find(const Vocabulary *vocabulary, const char *part, VocabularyVisit visit,
		     void *data)
{
	const char *text = vocabulary->text->str, *end = text + vocabulary->text->len - 1;

	for (const char *at = text; (at = seek(at, end, part, strlen(part)));) {
		const char *word = (const char *)memrchr(text, '\n', at - text + 1) + 1;

		at = strchr(word, '\n');
		visit(data, word, at - word);
	}
}
