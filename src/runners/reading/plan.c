#include "runners/reading/plan.h"

#include "runners/reading/excerpt.h"

#define ASSUMED_CONTEXT 16384
#define BYTES_PER_TOKEN 2.5 /* on the dense side */
#define TEXT_SHARE 0.6	    /* of the context */

/* An excerpt takes about this long to read. A slow model still gets enough to go by. */
#define EXCERPT_SECONDS 10
#define LEAST_BYTES 2400

/* So many excerpts of the best lines are tried. */
#define BEST_EXCERPTS 3

gsize plan_measure_room(const RunnerHost *host, const ReadingState *state)
{
	int context = host->context_tokens ? host->context_tokens : ASSUMED_CONTEXT;
	double bytes =
		context * TEXT_SHARE * BYTES_PER_TOKEN - (double)strlen(host->progress->task);

	return (gsize)MAX(bytes, 500) >> state->shrunk;
}

static void measure(const Material *material, Coverage *coverage)
{
	*coverage = (Coverage){ (int)material->left_out, .bytes = (int)material_weigh(material) };
	for (guint i = 0; i < material->texts->len; i++) {
		const Text *text = material->texts->pdata[i];

		for (guint k = 0; k < text->lines->len; k++) {
			const Line *line = text_line(text, k);
			bool begins = k == 0 || line[-1].number != line->number;

			coverage->lines += begins;
			coverage->folded_lines += begins && line->is_folded;
		}
	}
}

/* The caller may have said how much is to be read, and that is then one excerpt. */
static Slicing slice_best(const RunnerHost *host, gsize room)
{
	double given = host->brief.source_tokens * BYTES_PER_TOKEN;
	double quick =
		MAX(host->profile->prompt_rate * EXCERPT_SECONDS * BYTES_PER_TOKEN, LEAST_BYTES);
	gsize each = MIN((gsize)(given > 0 ? given : quick), room);

	return (Slicing){ each, given > 0 ? each : each * BEST_EXCERPTS, true };
}

static Slicing slice_all(const RunnerHost *host, gsize room)
{
	Slicing best = slice_best(host, room);
	double total = host->call.config->limits.reading_tokens * BYTES_PER_TOKEN;

	return (Slicing){ MIN(best.total, room),
			  host->brief.source_tokens ? best.total : (gsize)total };
}

bool plan_make(const RunnerHost *host, ReadingPlan wanted, ReadingState *state, GError **error)
{
	g_autoptr(Material) material = material_load(host, error);
	gsize room = plan_measure_room(host, state);
	Slicing best = slice_best(host, room), all = slice_all(host, room);
	gsize small = MIN(2 * best.each, all.each);
	const char *question = host->progress->task;
	bool has_leads;

	if (!material)
		return false;
	if (material_weigh(material) > small)
		material_fold(material, question);
	has_leads = material_weigh(material) > small && material_rank(material, question);
	if (wanted == READ_UNPLANNED)
		wanted = host->brief.source_tokens ? READ_BEST : READ_UNDECIDED;
	state->plan = has_leads ? wanted : READ_ALL;
	state->excerpts = g_ptr_array_new();
	if (state->plan != READ_UNDECIDED)
		excerpts_cut(material, state->plan == READ_BEST ? best : all, state->excerpts);
	measure(material, &state->coverage);
	return true;
}
