#include "jobs/digest.h"

#include "base/text.h"

char *digest_lines(const GString *output, gsize limit)
{
	gsize skip = output->len > limit ? output->len - limit : 0;
	char *text = g_utf8_make_valid(output->str + skip, output->len - skip);

	text[text_fit(text, strlen(text), limit)] = '\0';
	return text;
}

char *digest_signature(const GString *output)
{
	g_autoptr(GRegex) noise = g_regex_new("0x[0-9a-f]+|[0-9.]+ ?m?s\\b", 0, 0, NULL);
	g_autofree char *text = g_utf8_make_valid(output->str, output->len);
	g_autofree char *steady = g_regex_replace_literal(noise, text, -1, 0, "", 0, NULL);

	return g_compute_checksum_for_string(G_CHECKSUM_SHA256, steady, -1);
}
