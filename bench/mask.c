/* Masks a text file with 0, 5 and 50 secrets, and prints CPU time. Usage: mask FILE */
#include "base/mask.h"

#include <time.h>

#include "base/text.h"

#define TOTAL_BYTES 200e6

static void measure(const GString *text, guint count)
{
	g_autoptr(GHashTable) secrets =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autoptr(GString) copy = g_string_new(NULL);
	g_autoptr(Masker) masker = NULL;
	long rounds = (long)(TOTAL_BYTES / (double)(text->len + 100)) + 1;
	clock_t start;
	double seconds;

	for (guint i = 0; i < count; i++)
		g_hash_table_insert(secrets, g_strdup_printf("S%u", i), text_random(32));
	masker = mask_new(secrets);
	start = clock();
	for (long i = 0; i < rounds; i++)
		mask_apply(masker,
			   g_string_append_len(g_string_truncate(copy, 0), text->str, text->len));
	seconds = (double)(clock() - start) / CLOCKS_PER_SEC / (double)rounds;
	printf("%2u secrets: %.2f µs, %.0f MB/s\n", count, seconds * 1e6,
	       (double)text->len / seconds / 1e6);
}

int main(int argc, char **argv)
{
	g_autoptr(GString) text = NULL;
	g_autofree char *content = NULL;
	gsize length;

	if (argc != 2 || !g_file_get_contents(argv[1], &content, &length, NULL)) {
		fputs("usage: mask FILE\n", stderr);
		return 2;
	}
	text = g_string_new_len(content, length);
	measure(text, 0);
	measure(text, 5);
	measure(text, 50);
	return 0;
}
