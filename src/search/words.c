#include "search/words.h"

#include "base/text.h"

#define COMBINING_DIAERESIS 0x308

/* The most bytes that one character folds to. */
#define FOLD_MAX ((gsize)G_UNICHAR_MAX_DECOMPOSITION_LENGTH * 4)

typedef enum {
	LETTER_NONE,
	LETTER_JOINER,
	LETTER_LOWER,
	LETTER_UPPER
} Letter;

/* A name of one or more parts, as far as it has been read. */
typedef struct {
	WordVisit visit;
	void *data;
	char folded[1 + WORD_MAX + FOLD_MAX + 1]; /* behind WORD_JOINED */
	gsize length, part;			  /* within `folded` */
	gsize offset, part_offset;		  /* within the text */
} Name;

/* Appends the plain form of `letter` to the `length` bytes in `out`; returns the new length. */
static gsize fold(gunichar letter, char *out, gsize length)
{
	gunichar pieces[G_UNICHAR_MAX_DECOMPOSITION_LENGTH];
	gsize count = g_unichar_fully_decompose(letter, FALSE, pieces, G_N_ELEMENTS(pieces));

	for (gsize i = 0; i < count; i++) {
		gunichar piece = g_unichar_tolower(pieces[i]);

		if (piece == COMBINING_DIAERESIS && length && strchr("aou", out[length - 1])) {
			out[length++] = 'e';
		} else if (piece == U'ß') {
			out[length++] = 's';
			out[length++] = 's';
		} else if (!g_unichar_iszerowidth(piece) && piece != U'\u00ad') {
			length += g_unichar_to_utf8(piece, out + length);
		}
	}
	return length;
}

static inline Letter classify(const char *at)
{
	gunichar letter = (guchar)*at;

	if (letter < 0x80) {
		if (g_ascii_isalnum(letter))
			return g_ascii_isupper(letter) ? LETTER_UPPER : LETTER_LOWER;
		return letter == '_' || letter == '-' ? LETTER_JOINER : LETTER_NONE;
	}
	letter = g_utf8_get_char(at);
	if (g_unichar_isupper(letter))
		return LETTER_UPPER;
	if (g_unichar_isalnum(letter) || g_unichar_ismark(letter) || letter == U'\u00ad')
		return LETTER_LOWER;
	return LETTER_NONE;
}

/* Whether the capital at `at`, after other capitals, begins a word: "HTTPBody", but not "URLs". */
static bool leaves_acronym(const char *at)
{
	return g_ascii_islower(at[1]) && (at[1] != 's' || g_ascii_islower(at[2]));
}

static inline void end_part(Name *name)
{
	if (name->length == name->part)
		return;
	name->folded[name->length] = '\0';
	name->visit(name->data, name->folded + name->part, name->length - name->part,
		    name->part_offset);
	name->part = name->length;
}

static inline void end_name(Name *name)
{
	if (name->length == 1)
		return;
	end_part(name);
	if (name->part_offset != name->offset)
		name->visit(name->data, name->folded, name->length, name->offset);
	name->length = name->part = 1;
}

void words_scan(const char *text, WordVisit visit, void *data)
{
	Name name = { visit, data, .folded = { WORD_JOINED }, .length = 1, .part = 1 };
	Letter last = LETTER_NONE, letter;

	for (const char *at = text; *at; at += (guchar)*at < 0x80 ? 1 : g_utf8_skip[(guchar)*at]) {
		letter = classify(at);
		if (letter == LETTER_NONE || name.length >= WORD_MAX - 4)
			end_name(&name);
		else if (letter == LETTER_JOINER ||
			 (letter == LETTER_UPPER && (last != LETTER_UPPER || leaves_acronym(at))))
			end_part(&name);
		last = letter;
		if (letter < LETTER_LOWER)
			continue;
		if (name.length == name.part)
			name.part_offset = at - text;
		if (name.length == 1)
			name.offset = at - text;
		if ((guchar)*at < 0x80)
			name.folded[name.length++] = *at | 0x20; /* digits have that bit already */
		else
			name.length = fold(g_utf8_get_char(at), name.folded, name.length);
	}
	end_name(&name);
}

char *words_key(const char *name)
{
	g_autofree char *valid = g_utf8_make_valid(name, -1);
	GString *key = g_string_new(NULL);

	for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
		gunichar letter = g_utf8_get_char(at);
		gsize length = key->len;

		if (g_unichar_isspace(letter) || g_unichar_iscntrl(letter) || strchr("-_", *at))
			continue;
		if (letter < 0x80) {
			g_string_append_c(key, g_ascii_tolower(*at));
			continue;
		}
		g_string_set_size(key, length + FOLD_MAX);
		g_string_truncate(key, fold(letter, key->str, length));
	}
	return g_string_free(key, FALSE);
}

typedef struct {
	const char *text;
	gsize length;
	gsize keep; /* the fewest letters that must remain */
} Ending;

#define ENDING(text, keep) { text, sizeof(text) - 1, keep }

static const Ending inflections[] = {
	ENDING("ings", 4),
	ENDING("ying", 3),
	ENDING("ing", 3),
	ENDING("ies", 3),
	ENDING("ied", 3),
	ENDING("ed", 3),
	ENDING("es", 3),
	ENDING("en", 5),
	ENDING("ys", 3),
	ENDING("s", 3),
	ENDING("e", 3),
	ENDING("y", 3),
	{ 0 },
};

static const Ending derivations[] = {
	ENDING("icat", 5),
	ENDING("ement", 4),
	ENDING("ment", 5),
	ENDING("ion", 4),
	ENDING("ung", 4),
	ENDING("er", 4),
	ENDING("ern", 4),
	ENDING("or", 5),
	ENDING("at", 5),
	ENDING("iz", 4),
	ENDING("is", 5),
	ENDING("abl", 4),
	ENDING("anc", 5),
	ENDING("enc", 5),
	ENDING("ent", 5),
	ENDING("al", 5),
	{ 0 },
};

static gsize strip(const char *word, gsize length, const Ending *ending)
{
	for (; ending->text; ending++) {
		if (length >= ending->keep + ending->length &&
		    memcmp(word + length - ending->length, ending->text, ending->length) == 0) {
			length -= ending->length;
			break;
		}
	}
	/* "logging" is "log", and "classes" meets "class" at "clas". */
	if (length > 3 && word[length - 1] == word[length - 2] && g_ascii_isalpha(word[length - 1]))
		length--;
	return length;
}

gsize words_root(const char *word, gsize length)
{
	return strip(word, length, inflections);
}

gsize words_stem(const char *word, gsize length)
{
	gsize stem = words_root(word, length);

	do {
		length = stem;
		stem = strip(word, length, derivations);
	} while (stem < length);
	return stem;
}

bool words_is_filler(const char *word)
{
	static const char fillers[] =
		" a about actually after an and any are as at be been before being between but by"
		" can could did do does doing done for from get gets had happen happens has have "
		"how"
		" i if in into is it its me my of on one or our out s should so some such t than "
		"that"
		" the their them then there these they this those to up us was we were what when"
		" where whether which while who why will with would you your"
		" aber als am an auf aus bei beim bis da das dass dem den der des die ein eine "
		"einem"
		" einen einer eines er es fuer gibt haben hat ich im ist kann man mein meine mit"
		" nach ob oder sich sie sind ueber um und vom von wann warum welche welchem welcher"
		" welches wenn wer werden wie wir wird wo zu zum zur ";
	g_autofree char *spaced = g_strconcat(" ", word, " ", NULL);

	return strstr(fillers, spaced);
}
