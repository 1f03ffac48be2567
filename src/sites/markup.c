#include "sites/markup.h"

#include <string.h>

#define ALPHANUMERIC G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS
#define ESCAPE_DIGITS 4

/* `rest` follows an ampersand. */
static const char *skip_entity(const char *rest)
{
	const char *end = rest + strspn(rest, "#" ALPHANUMERIC);

	return *end == ';' ? end : rest;
}

/* A block's attributes are JSON, where a character may stand as \u00e4. */
static gunichar take_character(const char **at)
{
	const char *text = *at;
	gunichar value = 0;
	int digits = 0;

	while (text[0] == '\\' && text[1] == 'u' && digits < ESCAPE_DIGITS &&
	       g_ascii_isxdigit(text[2 + digits]))
		value = value * 16 + g_ascii_xdigit_value(text[2 + digits++]);
	if (digits == ESCAPE_DIGITS) {
		*at += 2 + digits;
		return value;
	}
	*at = g_utf8_find_next_char(text, NULL);
	return g_utf8_get_char_validated(text, *at - text);
}

/* Returns 0 at the end. */
static gunichar take_letter(const char **at)
{
	while (**at) {
		gunichar character = take_character(at);

		if (character == '&')
			*at = skip_entity(*at);
		if (g_unichar_validate(character) && g_unichar_isalnum(character))
			return character;
	}
	return 0;
}

const char *markup_find_loss(const char *original, const char *tidied)
{
	const char *at = original;
	gunichar letter;

	do
		letter = take_letter(&at);
	while (letter && letter == take_letter(&tidied));
	if (!letter)
		return NULL;
	do
		at--;
	while (at > original && *at != '<' && !g_ascii_isspace(at[-1]) && at[-1] != '>');
	return at;
}

bool markup_is_alike(const char *a, const char *b)
{
	return !markup_find_loss(a, b) && !markup_find_loss(b, a);
}
