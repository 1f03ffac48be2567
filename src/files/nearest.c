/* Lines are compared by the pairs of neighbouring bytes that they share, in one pass. */
#include "files/nearest.h"

#include "base/text.h"

#define PROBES 8 /* the first lines of the wanted text, a bit for each */
#define SLOTS 4096
#define MIN_LIKENESS 0.4

typedef struct {
	guint8 owners[SLOTS]; /* which probes have a pair */
	gsize lengths[PROBES];
	guint count;
	gsize total;
} Probes;

static guint slot_of(const char *pair)
{
	return ((guchar)pair[0] * 61U + (guchar)pair[1]) % SLOTS;
}

static void probes_fill(Probes *probes, Span wanted)
{
	for (; probes->count < PROBES && wanted.start < wanted.end; probes->count++) {
		Span line = span_trim(span_take_line(&wanted));

		probes->total += probes->lengths[probes->count] = span_length(line);
		for (const char *at = line.start; at + 1 < line.end; at++)
			probes->owners[slot_of(at)] |= 1 << probes->count;
	}
}

/* Adds a line's likeness to each probe to the score of the place where that probe's text starts. */
static void score_line(const Probes *probes, Span line, gsize number, double scores[PROBES])
{
	gsize shared[PROBES] = { 0 };

	for (const char *at = line.start; at + 1 < line.end; at++) {
		for (guint owners = probes->owners[slot_of(at)]; owners; owners &= owners - 1)
			shared[__builtin_ctz(owners)]++;
	}
	for (guint i = 0; i < probes->count && i <= number; i++) {
		gsize own = probes->lengths[i], longer = MAX(own, span_length(line));

		/* The wanted text may be a part of a line, so a longer line loses little. */
		if (shared[i])
			scores[(number - i) % PROBES] +=
				MIN(shared[i] + 1, own) * (0.6 + 0.4 * own / longer);
	}
}

typedef struct {
	gssize index; /* of the line where it starts; -1 when nothing is near */
	double likeness;
} Match;

static Match find_nearest(Span text, Span skipped, Span wanted)
{
	Probes probes = { 0 };
	double scores[PROBES] = { 0 }, best;
	gsize lines = span_count_lines(text);
	gssize found = -1;

	probes_fill(&probes, wanted);
	best = MIN_LIKENESS * probes.total;
	for (gsize number = 0; probes.count > 0 && number + 1 < lines + probes.count; number++) {
		gssize start = (gssize)number + 1 - probes.count;
		Span line = span_take_line(&text);

		if (line.end <= skipped.start || line.start >= skipped.end)
			score_line(&probes, span_trim(line), number, scores);
		if (start < 0)
			continue;
		if (scores[start % PROBES] > best) {
			best = scores[start % PROBES];
			found = start;
		}
		scores[start % PROBES] = 0;
	}
	return (Match){ found, found < 0 ? 0 : best / probes.total };
}

double nearest_rate(Span text, Span skipped, Span wanted)
{
	return find_nearest(text, skipped, span_trim(wanted)).likeness;
}

/* Of a text too long to show, the part that matters begins at the first difference. */
static Span skip_agreement(Span real, Span wanted)
{
	Span from = real;

	while (real.start < real.end) {
		Span here = real;

		if (!span_equal(span_trim(span_take_line(&real)),
				span_trim(span_take_line(&wanted))))
			break;
		from = here;
	}
	return from;
}

char *nearest_describe(Span text, Span skipped, Span wanted, gsize limit)
{
	gssize index = find_nearest(text, skipped, wanted = span_trim(wanted)).index;
	Span shown = span_skip_lines(text, MAX(index, 0));
	gsize first, last;

	if (index < 0)
		return NULL;
	shown.end = span_skip_lines(shown, span_count_lines(wanted)).start;
	if (span_length(shown) > limit)
		shown = skip_agreement(shown, wanted);
	if (span_length(shown) > limit) {
		const char *cut = shown.start + text_fit(shown.start, span_length(shown), limit);
		const char *line = span_line_at(shown, cut).start;

		shown.end = line > shown.start ? line : cut;
	}
	first = span_line_number(text, shown.start);
	last = first + span_count_lines(shown) - 1;
	shown.end -= shown.end[-1] == '\n';
	if (first == last)
		return g_strdup_printf("line, %zu:\n%.*s", first, (int)span_length(shown),
				       shown.start);
	return g_strdup_printf("lines, %zu-%zu:\n%.*s", first, last, (int)span_length(shown),
			       shown.start);
}
