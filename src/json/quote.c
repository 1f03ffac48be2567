/*
 * Every tool result passes here. Source code has an escape every few words, and a branch for those
 * would be mispredicted, so tables serve all common bytes alike.
 */
#include "json/quote.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "base/text.h"

#define LONGEST_ESCAPE 6
#define QUOTE_BLOCK 4096
#define VECTOR_BYTES 16
#define HALF_BYTES 8

/* What a byte becomes within a JSON string. A `length` of 0 marks those that become \u00XX. */
typedef struct {
	char bytes[2];
	guint16 length;
} Spelling;

typedef struct {
	Spelling spellings[256];
	/* For eight bytes and a backslash: their order, by which of the eight need that before
	 * them. */
	guint8 orders[1 << HALF_BYTES][VECTOR_BYTES];
} Tables;

typedef struct {
	const char *from;
	char *to;
} Cursor;

static void *fill_tables(void *unused)
{
	static Tables tables;

	for (int byte = ' '; byte < 0x100; byte++)
		tables.spellings[byte] = (Spelling){ { byte }, 1 };
	for (const char *pair = "\"\"\\\\\nn\rr\tt"; *pair; pair += 2)
		tables.spellings[(guchar)pair[0]] = (Spelling){ { '\\', pair[1] }, 2 };
	for (guint escaped = 0; escaped < G_N_ELEMENTS(tables.orders); escaped++) {
		for (int from = 0, to = 0; from < HALF_BYTES; from++) {
			if (escaped >> from & 1)
				tables.orders[escaped][to++] = HALF_BYTES;
			tables.orders[escaped][to++] = from;
		}
	}
	return &tables;
}

#ifdef __x86_64__
#define WITH_VECTORS __attribute__((target("ssse3,popcnt")))

WITH_VECTORS static char *write_half(const Tables *tables, __m128i half, guint8 escaped, char *to)
{
	_mm_storeu_si128((void *)to,
			 _mm_shuffle_epi8(half, _mm_loadu_si128((void *)tables->orders[escaped])));
	return to + HALF_BYTES + __builtin_popcount(escaped);
}

/* Goes on for as long as the next sixteen bytes all have a Spelling. */
WITH_VECTORS static Cursor write_vectors(const Tables *tables, Cursor at, const char *stop)
{
	const __m128i letters = _mm_setr_epi8(0, 0, 0, 0, 0, 0, 0, 0, 0, 't', 'n', 0, 0, 'r', 0, 0);
	const __m128i backslash = _mm_set1_epi8('\\');

	for (; stop - at.from >= VECTOR_BYTES; at.from += VECTOR_BYTES) {
		__m128i bytes = _mm_loadu_si128((void *)at.from);
		__m128i unprintable =
			_mm_cmpeq_epi8(bytes, _mm_min_epu8(bytes, _mm_set1_epi8(0x1f)));
		/* From 0x10 on, the sum has its top bit set, and so looks up a zero. */
		__m128i spelled =
			_mm_andnot_si128(unprintable, bytes) |
			_mm_shuffle_epi8(letters, _mm_adds_epu8(bytes, _mm_set1_epi8(0x70)));
		int escaped = _mm_movemask_epi8(unprintable | _mm_cmpeq_epi8(bytes, backslash) |
						_mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')));

		if (_mm_movemask_epi8(_mm_cmpeq_epi8(spelled, _mm_setzero_si128())))
			break;
		at.to = write_half(tables, _mm_unpacklo_epi64(spelled, backslash), escaped, at.to);
		at.to = write_half(tables, _mm_unpackhi_epi64(spelled, backslash),
				   escaped >> HALF_BYTES, at.to);
	}
	return at;
}
#endif

static Cursor write_bytes(const Tables *tables, Cursor at, const char *stop)
{
	for (; at.from < stop; at.from++) {
		Spelling spelling = tables->spellings[(guchar)*at.from];

		memcpy(at.to, spelling.bytes, sizeof spelling.bytes);
		at.to += G_LIKELY(spelling.length)
				 ? spelling.length
				 : g_snprintf(at.to, LONGEST_ESCAPE + 1, "\\u%04x", *at.from);
	}
	return at;
}

static void append_escaped(GString *out, const char *text, gsize length)
{
	static GOnce once = G_ONCE_INIT;
	const Tables *tables = g_once(&once, fill_tables, NULL);
	gsize start = out->len;
	Cursor at = { text, g_string_set_size(out, start + length * LONGEST_ESCAPE)->str + start };

	for (const char *stop = text + length; at.from < stop;) {
#ifdef __x86_64__
		if (__builtin_cpu_supports("ssse3") && __builtin_cpu_supports("popcnt"))
			at = write_vectors(tables, at, stop);
#endif
		at = write_bytes(tables, at, at.from + MIN(stop - at.from, VECTOR_BYTES));
	}
	g_string_truncate(out, at.to - out->str);
}

static void quote(GString *out, const char *text, const char *end, bool mends)
{
	gsize opened = g_string_append_c(out, '"')->len, whole = end - text;

	/* Room for it all at once spares copying a long text again and again. */
	g_string_truncate(g_string_set_size(out, opened + whole * 5 / 4 +
							 MIN(whole, QUOTE_BLOCK) * LONGEST_ESCAPE),
			  opened);
	while (text < end) {
		gsize most = MIN(end - text, QUOTE_BLOCK);
		gsize length = mends ? text_count_valid(text, most) : most;

		if (length > 0)
			append_escaped(out, text, length);
		else
			g_string_append(out, *text ? "\ufffd" : "\\u0000");
		text += MAX(length, 1);
	}
	g_string_append_c(out, '"');
}

void json_quote(GString *out, const char *text, gssize length)
{
	quote(out, text, text + (length < 0 ? strlen(text) : (gsize)length), true);
}

void json_quote_bytes(GString *out, const char *text)
{
	quote(out, text, text + strlen(text), false);
}
