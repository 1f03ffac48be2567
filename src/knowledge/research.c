#include "knowledge/research.h"

#include <math.h>

#include "jobs/queue.h"
#include "knowledge/leads.h"

/* Tokens beside the sources. */
#define PROMPT_TOKENS 300 /* the instructions */
#define ANSWER_TOKENS 700
#define MIN_SOURCE_TOKENS 100

/* Until a model is measured, it is taken for a slow and small one. */
#define UNKNOWN_CONTEXT_TOKENS 16384
#define UNKNOWN_PROMPT_RATE 40.0
#define UNKNOWN_GENERATION_RATE 3.5

/* Numbered lines of code take more tokens than the prose that a profile may have seen. */
#define MAX_BYTES_PER_TOKEN 2.5

/* Time beyond the estimate, for a server that is busy. */
#define TIME_MARGIN 2
#define LOADING_SECONDS 120
#define MAX_SECONDS 86400

typedef struct {
	const PresetConfig *preset;
	Target target;
	Profile profile;
	double bytes_per_token;
	int context_tokens, reply_tokens, source_tokens;
} Plan;

static void plan_clear(Plan *plan)
{
	target_clear(&plan->target);
	profile_clear(&plan->profile);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Plan, plan_clear)

guint research_breadth(const PresetConfig *preset)
{
	return MIN(preset->source_tokens / 600, 200);
}

/* A model may reason although told not to, and an answer that is cut off wastes the round. */
static bool may_reason(const Plan *plan)
{
	return !g_str_equal(plan->preset->reasoning, "off") ||
	       g_str_equal(plan->profile.reasoning_switch ?: "none", "none");
}

static bool fit_tokens(Plan *plan, const Call *call, const char *question, GError **error)
{
	int thinking = may_reason(plan) ? call->config->limits.max_reasoning_tokens : 0;
	int context = MIN(plan->preset->context_tokens,
			  plan->target.context_tokens ?: UNKNOWN_CONTEXT_TOKENS);
	double room;

	plan->bytes_per_token =
		fmin(plan->profile.bytes_per_token ?: INFINITY, MAX_BYTES_PER_TOKEN);
	plan->context_tokens = context;
	plan->reply_tokens = MIN(ANSWER_TOKENS + thinking, context / 4);
	/* A fifth stays free, since the tokens of the sources are only estimated. */
	room = context * 0.8 - plan->reply_tokens - PROMPT_TOKENS -
	       strlen(question) / plan->bytes_per_token;
	plan->source_tokens = (int)fmin(plan->preset->source_tokens, room);
	return room >= MIN_SOURCE_TOKENS ||
	       error_set(error, ERR_OVERFLOW,
			 "a context of %d tokens leaves no room for sources beside this question; "
			 "use the mode 'fast-local'",
			 context);
}

static int fit_time(const Plan *plan, const char *question)
{
	const Profile *profile = &plan->profile;
	double reading =
		(PROMPT_TOKENS + plan->source_tokens + strlen(question) / plan->bytes_per_token) /
		(profile->prompt_rate ?: UNKNOWN_PROMPT_RATE);
	double writing = plan->reply_tokens / (profile->generation_rate ?: UNKNOWN_GENERATION_RATE);
	double needed = TIME_MARGIN * (reading + writing) + !plan->target.loaded * LOADING_SECONDS;

	return (int)CLAMP(ceil(needed), plan->preset->time_seconds, MAX_SECONDS);
}

static void note_changes(const Plan *plan, const SlaveConfig *slave, int seconds, GString *notes)
{
	const PresetConfig *preset = plan->preset;
	g_autofree char *given = text_duration(seconds);
	g_autofree char *planned = text_duration(preset->time_seconds);

	/* An agent's model is named by the receipt, once the agent has confirmed it. */
	g_string_append_printf(notes, "\npreset: %s, on %s%s", preset->name,
			       slave->agent ? "agent " : "", slave->agent ?: plan->target.model);
	if (slave->model && !g_str_equal(slave->model, plan->target.model))
		g_string_append_printf(notes, " in place of %s", slave->model);
	if (plan->context_tokens < preset->context_tokens)
		g_string_append_printf(notes, "\nbudget: context %d tokens, not %d: %s",
				       plan->context_tokens, preset->context_tokens,
				       plan->target.context_tokens ? "the model has no more"
								   : "the model's is unknown");
	if (plan->source_tokens < preset->source_tokens)
		g_string_append_printf(notes, "\nbudget: sources %d tokens, not %d: no more fit",
				       plan->source_tokens, preset->source_tokens);
	if (seconds == preset->time_seconds || slave->agent)
		return;
	g_string_append_printf(notes, "\nbudget: time %s, not %s: ", given, planned);
	if (plan->profile.generation_rate > 0)
		g_string_append_printf(notes, "the model writes %.1f tokens a second",
				       plan->profile.generation_rate);
	else
		g_string_append(notes, "the model's speed is not measured yet");
}

/* The job starts where the sources' paths do. Without such a place, those are absolute. */
static char *choose_folder(const Cage *cage, const char *path)
{
	struct stat status;
	g_autofree char *real = NULL;

	if (cage_start(cage, NULL) || !(real = cage_resolve(cage, path, &status, NULL)))
		return NULL;
	return S_ISDIR(status.st_mode) ? g_steal_pointer(&real) : g_path_get_dirname(real);
}

static GStrv list_files(const GPtrArray *leads)
{
	GStrv files = NULL;

	for (guint i = 0; i < leads->len; i++)
		strv_add(&files, ((const Lead *)leads->pdata[i])->path);
	return files;
}

char *research_start(const Call *call, const Research *research, GString *notes, GError **error)
{
	const PresetConfig *preset = research->preset;
	const SlaveConfig *slave = record_find(call->config->slaves, preset->slave);
	g_auto(Plan) plan = { preset };
	g_auto(Order) order = { 0 };
	char *id;

	if (!queue_inspect(call, preset->slave, &plan.target, &plan.profile, error) ||
	    !fit_tokens(&plan, call, research->question, error))
		return NULL;
	order = (Order){
		.kind = KIND_READING,
		.task = g_strdup(research->question),
		.slave_type = g_strdup(preset->slave),
		.files = list_files(research->leads),
		.max_tokens = plan.reply_tokens,
		.cwd = research->site ? NULL : choose_folder(call->cage, research->path),
		.site = g_strdup(research->site),
		.background = research->background,
		.source_tokens = plan.source_tokens,
		.timeout = slave->agent ? preset->time_seconds + LOADING_SECONDS
					: fit_time(&plan, research->question),
		.reasoning = g_strdup(preset->reasoning),
		.context_tokens = plan.context_tokens,
	};
	id = queue_submit(call, &order, error);
	if (id)
		note_changes(&plan, slave, order.timeout, notes);
	return id;
}
