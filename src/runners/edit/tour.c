#include "runners/edit/tour.h"

/* A part is known by its text, since earlier rounds move its lines. No path begins so. */
#define MARK "part "

static char *name_round(const Part *part)
{
	g_autofree char *hash = g_compute_checksum_for_data(
		G_CHECKSUM_SHA1, (const guchar *)part->text.start, span_length(part->text));

	return g_strdup_printf(MARK "%.12s", hash);
}

static bool has_asked_name(const Survey *survey, const Part *part)
{
	Span text = part->text;

	for (Span word; span_length(word = clues_take_name(&text));) {
		g_autofree char *name = g_strndup(word.start, span_length(word));

		if (span_length(word) > 2 && weights_get(survey->asked, name) &&
		    !strstr(part->source->name, name))
			return true;
	}
	return false;
}

void tour_list_rounds(const Survey *survey, const Source *source, GStrv *rounds)
{
	bool by_name = false;

	for (guint i = 0; i < source->parts->len; i++)
		by_name |= has_asked_name(survey, source_part(source, i));
	for (guint i = 0; i < source->parts->len; i++) {
		const Part *part = source_part(source, i);
		g_autofree char *round = name_round(part);

		if (by_name ? has_asked_name(survey, part)
			    : part->definition || source->definitions->len == 0)
			strv_add(rounds, round);
	}
}

bool tour_has_round(const char *round)
{
	return g_str_has_prefix(round, MARK);
}

Part *tour_find_part(const Survey *survey, const char *round)
{
	for (guint i = 0; i < survey->sources->len; i++) {
		const Source *source = survey->sources->pdata[i];

		for (guint k = 0; source->editable && k < source->parts->len; k++) {
			g_autofree char *own = name_round(source_part(source, k));

			if (g_str_equal(own, round))
				return source_part(source, k);
		}
	}
	return NULL;
}
