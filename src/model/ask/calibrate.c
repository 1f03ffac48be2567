#include "model/ask/model.h"
#include "model/family.h"
#include "model/profile.h"

#define NEWS_SECONDS 3
#define SILENCE_SECONDS 900
#define FILLER_LINES 24
#define SPEED_TOKENS 32
#define THOUGHT_TOKENS 160
#define CALL_TOKENS 512

#define SCHEMA(name)                                                                               \
	"{\"type\":\"object\",\"properties\":{\"" name "\":{\"type\":\"string\"}},"                \
	"\"required\":[\"" name "\"]}"

/* Each with a task that only it can do. */
static const ToolOffer tools[] = {
	{ "cat", "Read a file.", SCHEMA("path") },
	{ "grep", "Search all files for a pattern.", SCHEMA("pattern") },
	{ "ls", "List a folder.", SCHEMA("path") },
	{ "calculate", "Evaluate an arithmetic expression.", SCHEMA("expression") },
	{ "remove", "Delete a file.", SCHEMA("path") },
	{ "web_search", "Search the web.", SCHEMA("query") },
	{ "shell", "Run a shell command.", SCHEMA("command") },
	{ "translate", "Translate text into French.", SCHEMA("text") },
};
static const char *const tasks[G_N_ELEMENTS(tools)] = {
	"Read the file notes.txt.",
	"Search the files for the pattern TODO.",
	"List the folder src.",
	"Calculate 1234 * 5678.",
	"Delete the file old.log.",
	"Search the web for the height of Mount Kenya.",
	"Run the shell command `make -j`.",
	"Translate 'good morning' into French.",
};

typedef struct {
	Question question; /* what all trials share */
	void (*say)(void *data, const char *line);
	void *data;
	const char *step;
	GTimer *since_news;
} Bench;

G_GNUC_PRINTF(2, 3) static void tell(Bench *bench, const char *format, ...)
{
	g_autofree char *line = TEXT_FORMAT_REST(format);

	bench->say(bench->data, line);
	g_timer_start(bench->since_news);
}

static bool on_pulse(void *data, const Pulse *pulse)
{
	Bench *bench = data;

	if (g_timer_elapsed(bench->since_news, NULL) < NEWS_SECONDS)
		return true;
	if (pulse->tokens)
		tell(bench, "measuring %s: %d tokens so far", bench->step, pulse->tokens);
	else
		tell(bench, "measuring %s: the model has been reading for %.0f s", bench->step,
		     pulse->silent_seconds);
	return true;
}

static bool ask(Question question, const char *system, const char *task, Reply *reply,
		GError **error)
{
	g_autoptr(GPtrArray) messages =
		g_ptr_array_new_with_free_func((GDestroyNotify)message_free);

	g_ptr_array_add(messages, message_new("system", system));
	g_ptr_array_add(messages, message_new("user", task));
	question.messages = messages;
	return model_ask(&question, reply, error);
}

/* A first request takes the time of loading, and a random start keeps the cache out of it. */
static bool measure_speed(Bench *bench, Profile *profile, GError **error)
{
	g_autofree char *salt = text_random(8);
	g_autoptr(GString) system = g_string_new(salt);
	g_auto(Reply) warm = { 0 }, reply = { 0 };
	Question question = bench->question;
	double writing;
	int read;

	question.max_tokens = 1;
	if (!ask(question, "Be brief.", "Hello.", &warm, error))
		return false;
	for (int i = 1; i <= FILLER_LINES; i++)
		g_string_append_printf(system,
				       "\nNote %d: shelf %d holds the ledgers of the year %d.", i,
				       i * 7 % 31, 1900 + i * 3);
	question.max_tokens = SPEED_TOKENS;
	if (!ask(question, system->str, "Count from 1 to 100, with commas.", &reply, error))
		return false;
	read = reply.prompt_tokens ? reply.prompt_tokens - reply.cached_tokens
				   : (int)system->len / 3;
	writing = reply.seconds - reply.first_token_seconds;
	if (read > 0 && reply.first_token_seconds > 0)
		profile->prompt_rate = read / reply.first_token_seconds;
	/* A reply that came in one piece does not show where reading ended and writing began. */
	if (reply.tokens > 1)
		profile->generation_rate = writing > reply.seconds / 1000
						   ? (reply.tokens - 1) / writing
						   : reply.tokens / reply.seconds;
	tell(bench, "speed: reads %.1f and writes %.1f tokens a second", profile->prompt_rate,
	     profile->generation_rate);
	return true;
}

/* How many bytes the model reasons with a switch (NULL: without) set to off; -1 on failure. */
static gssize try_switch(Bench *bench, const char *name, GError **error)
{
	Question question = bench->question;
	g_auto(Reply) reply = { 0 };

	question.reasoning = name ? "off" : "default";
	question.reasoning_switch = name;
	question.max_tokens = THOUGHT_TOKENS;
	if (!ask(question, "Answer with a number alone.", "What is 17 * 23?", &reply, error))
		return -1;
	return reply.message->reasoning ? strlen(reply.message->reasoning) : 0;
}

/* A switch works when it at least halves the reasoning. */
static bool measure_switch(Bench *bench, Profile *profile, GError **error)
{
	g_autofree char *line = family_line(family_of(bench->question.target), "off");
	gssize unswitched = try_switch(bench, NULL, error), best = unswitched / 2 + 1;
	const char *working = "none";

	if (unswitched < 0)
		return false;
	strv_foreach(name, STRINGS("effort", "template", line ? "prompt" : NULL)) {
		gssize length = unswitched && best ? try_switch(bench, *name, error) : best;

		if (length < 0)
			return false;
		if (length < best) {
			best = length;
			working = *name;
		}
	}
	g_free(profile->reasoning_switch);
	profile->reasoning_switch = g_strdup(working);
	bench->question.reasoning_switch = profile->reasoning_switch;
	tell(bench, "reasoning switch: %s", unswitched ? working : "none needed");
	return true;
}

/* Sets `reliable` to whether the model picks the last, the first and a middle one of `count`. */
static bool try_tools(Bench *bench, guint count, bool *reliable, GError **error)
{
	const guint wanted[] = { count - 1, 0, count / 2 };
	Question question = bench->question;

	question.tools = tools;
	question.tool_count = count;
	question.max_tokens = CALL_TOKENS;
	*reliable = true;
	for (guint i = 0; i < MIN(count, G_N_ELEMENTS(wanted)) && *reliable; i++) {
		g_auto(Reply) reply = { 0 };
		const ToolCall *call;

		if (!ask(question, "Do the task by calling a tool.", tasks[wanted[i]], &reply,
			 error))
			return false;
		call = reply.verdict == REPLY_CALLS ? reply.message->calls->pdata[0] : NULL;
		/* Reasoning that outlasts our patience says nothing against its choice. */
		*reliable = call ? strcasestr(call->name, tools[wanted[i]].name) != NULL
				 : reply.verdict == REPLY_TRUNCATED && reply.message->reasoning;
	}
	return true;
}

static bool measure_tools(Bench *bench, Profile *profile, GError **error)
{
	static const guint counts[] = { G_N_ELEMENTS(tools), 5, 3, 2 };
	bool reliable = false;
	gsize i;

	for (i = 0; i < G_N_ELEMENTS(counts) && !reliable; i++) {
		if (!try_tools(bench, counts[i], &reliable, error))
			return false;
		tell(bench, "tools: picks %s from %u", reliable ? "reliably" : "unreliably",
		     counts[i]);
	}
	profile->max_tools = !reliable ? 1 : i == 1 ? 0 : (int)counts[i - 1];
	return true;
}

bool profile_calibrate(const Target *target, Profile *profile, GCancellable *cancel,
		       void (*say)(void *data, const char *line), void *data, GError **error)
{
	static const struct {
		const char *name;
		bool (*measure)(Bench *bench, Profile *profile, GError **error);
	} steps[] = {
		{ "speed", measure_speed },
		{ "the reasoning switch", measure_switch },
		{ "the choice of tools", measure_tools },
	};
	g_autoptr(GTimer) timer = g_timer_new();
	Bench bench = { .say = say, .data = data, .since_news = timer };

	bench.question = (Question){ .target = target,
				     .reasoning = "off",
				     .temperature = -1,
				     .top_p = -1,
				     .silence_seconds = SILENCE_SECONDS,
				     .on_pulse = on_pulse,
				     .data = &bench,
				     .cancel = cancel };
	for (gsize i = 0; i < G_N_ELEMENTS(steps); i++) {
		bench.step = steps[i].name;
		tell(&bench, "measuring %s", bench.step);
		if (!steps[i].measure(&bench, profile, error))
			return false;
	}
	return true;
}
