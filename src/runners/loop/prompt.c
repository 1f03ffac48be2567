#include "runners/loop/prompt.h"

#include "runners/loop/offer.h"
#include "runners/loop/transcript.h"
#include "runners/loop/window.h"
#include "runners/spec.h"
#include "sites/place.h"

static const char *instruct(const Agent *agent)
{
	if (agent->slave->system_prompt)
		return agent->slave->system_prompt;
	return "Do the user's task with the tools. Act by calling a tool; do not describe what you "
	       "would do, and never make up a result. Change only what the task asks for. When the "
	       "task is done, or needs no tool, reply briefly and exactly as it asks.";
}

char *prompt_system(const Agent *agent)
{
	return g_strjoin("\n\n", instruct(agent), agent->rules, NULL);
}

void prompt_open(Agent *agent, const char *before, const char *after)
{
	g_autofree char *first =
		g_strconcat(before, agent->progress->task, *after ? "\n\n" : "", after, NULL);
	g_autofree char *system = prompt_system(agent);

	g_ptr_array_set_size(agent->messages, 0);
	transcript_touch(agent, 0);
	transcript_add(agent, message_new("system", system));
	transcript_add(agent, message_new("user", first));
	offer_mention_others(agent);
}

char *prompt_fence(const char *name, const char *text)
{
	const char *fence = strstr(text, "```") ? "``````" : "```";

	return g_strdup_printf("%s:\n%s\n%s%s%s\n\n", name, fence, text,
			       g_str_has_suffix(text, "\n") ? "" : "\n", fence);
}
