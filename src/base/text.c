#include "base/text.h"

#include <sys/random.h>

bool strv_is_empty(Strings list)
{
	return !list || !*list;
}

bool strv_has(Strings list, const char *text)
{
	return list && g_strv_contains(list, text);
}

bool strv_matches(Strings patterns, const char *text)
{
	strv_foreach(pattern, patterns) {
		if (strpbrk(*pattern, "*?") ? g_pattern_match_simple(*pattern, text)
					    : g_str_equal(*pattern, text))
			return true;
	}
	return false;
}

char *strv_join(Strings list, const char *separator)
{
	return list ? g_strjoinv(separator, (GStrv)list) : g_strdup("");
}

void strv_add(GStrv *list, const char *text)
{
	guint count = *list ? g_strv_length(*list) : 0;

	if (strv_has((Strings)*list, text))
		return;
	*list = g_renew(char *, *list, count + 2);
	(*list)[count] = g_strdup(text);
	(*list)[count + 1] = NULL;
}

int text_compare(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void text_set(char **slot, const char *text)
{
	text_take(slot, g_strdup(text));
}

void text_take(char **slot, char *text)
{
	g_free(*slot);
	*slot = text;
}

bool text_is_blank(const char *text)
{
	return !text || !text[strspn(text, " \t\r\n")];
}

gsize text_fit(const char *text, gsize length, gsize limit)
{
	if (length <= limit)
		return length;
	for (int back = 0; back < 3 && limit > 0 && (text[limit] & 0xc0) == 0x80; back++)
		limit--;
	return limit;
}

char *text_excerpt(const char *text, gsize limit)
{
	gsize length = strlen(text), kept = text_fit(text, length, limit);
	g_autofree char *line = g_utf8_make_valid(text, kept);

	for (char *at = line; *at; at++) {
		if (g_ascii_iscntrl(*at))
			*at = ' ';
	}
	return g_strconcat(g_strstrip(line), kept < length ? "…" : "", NULL);
}

guint text_distance(const char *a, const char *b)
{
	guint row[256];
	gsize rows = strnlen(a, 255), columns = strnlen(b, 255);

	for (guint j = 0; j <= columns; j++)
		row[j] = j;
	for (guint i = 1; i <= rows; i++) {
		guint diagonal = row[0];

		row[0] = i;
		for (guint j = 1; j <= columns; j++) {
			bool differ = g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]);
			guint best = MIN(diagonal + differ, MIN(row[j], row[j - 1]) + 1);

			diagonal = row[j];
			row[j] = best;
		}
	}
	return row[columns];
}

const char *text_nearest(const char *text, Strings choices)
{
	const char *nearest = NULL;
	guint best = MIN(strlen(text) / 3 + 2, 5);

	strv_foreach(choice, choices) {
		guint distance = text_distance(text, *choice);

		if (distance < best) {
			best = distance;
			nearest = *choice;
		}
	}
	return nearest;
}

char *text_duration(double seconds)
{
	long whole = (long)(seconds + 0.5);

	if (whole < 60)
		return g_strdup_printf("%lds", whole);
	if (whole < 3600)
		return g_strdup_printf("%ldm%02lds", whole / 60, whole % 60);
	return g_strdup_printf("%ldh%02ldm", whole / 3600, whole / 60 % 60);
}

const char *text_plural(gint64 count)
{
	return count == 1 ? "" : "s";
}

char *text_random(gsize length)
{
	static const char alphabet[] = "0123456789abcdefghjkmnpqrstvwxyz";
	char *text = g_malloc0(length + 1);

	if (getrandom(text, length, 0) != (ssize_t)length)
		g_error("the kernel gives no random bytes");
	for (gsize i = 0; i < length; i++)
		text[i] = alphabet[text[i] & 31];
	return text;
}

char *path_expand(const char *path)
{
	if (path[0] == '~' && (path[1] == '/' || !path[1]))
		return g_build_filename(g_get_home_dir(), path + 1, NULL);
	return g_strdup(path);
}

char *path_abbreviate(const char *path)
{
	const char *home = g_get_home_dir();

	if (strlen(home) > 1 && path_is_within(path, home))
		return g_strconcat("~", path + strlen(home), NULL);
	return g_strdup(path);
}

bool path_is_within(const char *path, const char *folder)
{
	gsize length = strlen(folder);

	if (length == 1)
		return path[0] == '/';
	return strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length]);
}

bool path_is_within_any(const char *path, Strings folders)
{
	strv_foreach(folder, folders) {
		if (path_is_within(path, *folder))
			return true;
	}
	return false;
}

bool text_spells(const char *words, const char *name)
{
	while (words && *words) {
		const char *at = name;

		for (;; words++, at++) {
			words += strspn(words, "_-");
			at += strspn(at, "_-");
			if (!*at || *words == ' ' ||
			    g_ascii_tolower(*words) != g_ascii_tolower(*at))
				break;
		}
		if (!*at && (!*words || *words == ' '))
			return true;
		words += strcspn(words, " ");
		words += *words == ' ';
	}
	return false;
}

#define VALID_BLOCK 64

/* Whether all its bytes lie between 1 and 127. */
static bool is_ascii_block(const char *block)
{
	const guint64 ones = 0x0101010101010101;
	guint64 words[VALID_BLOCK / sizeof ones], tops = 0;

	memcpy(words, block, sizeof words);
#pragma GCC unroll 8
	for (gsize i = 0; i < G_N_ELEMENTS(words); i++)
		tops |= words[i] | (words[i] - ones);
	return !(tops & ones << 7);
}

/*
 * Whether a block that begins with a whole character has none of more than two bytes, as in most
 * European text. Reads one byte past it. Compilers make vector code of this.
 */
static bool is_simple_block(const guint8 *block)
{
	guint8 faults = (block[0] & 0xc0) == 0x80;

	for (int i = 0; i < VALID_BLOCK; i++)
		faults |= ((guint8)(block[i] - 1) >= 0xdf) | ((block[i] & 0xfe) == 0xc0) |
			  ((block[i] >= 0xc0) ^ ((block[i + 1] & 0xc0) == 0x80));
	return !faults;
}

gsize text_count_valid(const char *bytes, gsize length)
{
	const char *at = bytes, *end = bytes + length;

	while (end - at >= VALID_BLOCK) {
		const char *from = at;

		if (is_ascii_block(from))
			at += VALID_BLOCK;
		else if (end - at > VALID_BLOCK && is_simple_block((const guint8 *)from))
			at += VALID_BLOCK + ((guint8)from[VALID_BLOCK - 1] >= 0xc0);
		else if (!g_utf8_validate_len(from, VALID_BLOCK, &at) && at == from)
			return at - bytes;
	}
	g_utf8_validate_len(at, end - at, &at);
	return at - bytes;
}
