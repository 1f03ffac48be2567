#include "model/family.h"

/* Tool calls want a low temperature, but models that reason at length go in circles at one. */
/* clang-format off */
static const Family families[] = {
	{ "glimmer", 0.6, 0.95, "Reasoning strength: ", ".", "reasoning_strength",
	  .has_headers = true, .has_dflash = true },
	{ "gpt-?oss", 1.0, 1.0, "Reasoning: ", "", "reasoning_effort", .has_headers = true },
	{ "qwen-?3.*coder", 0.3, 0.8 },
	{ "qwen-?3|smollm-?3|nemotron", 0.6, 0.95, .off_line = "/no_think" },
	{ "glm", 0.6, 0.95, .off_line = "/nothink" },
	{ "deepseek|qwq|magistral|kimi|minimax|gemma-?4|think|reason", 0.6, 0.95 },
	{ "", 0.2, 0.95 },
};
/* clang-format on */

/* Every request asks, so the patterns are compiled once, and kept. */
static void *compile_patterns(void *unused)
{
	static GRegex *patterns[G_N_ELEMENTS(families)];

	for (gsize i = 0; i < G_N_ELEMENTS(families); i++)
		patterns[i] =
			g_regex_new(families[i].names, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
	return patterns;
}

const Family *family_of(const Target *target)
{
	static GOnce once = G_ONCE_INIT;
	GRegex **patterns = g_once(&once, compile_patterns, NULL);
	g_autofree char *others = strv_join((Strings)target->other_names, "\n");
	g_autofree char *names = g_strjoin("\n", target->model, others, NULL);
	gsize i = 0;

	while (*families[i].names && !g_regex_match(patterns[i], names, 0, NULL))
		i++;
	return &families[i];
}

const char *family_effort(const Family *family, const char *level)
{
	if (!g_str_equal(level, "off"))
		return level;
	return family->level_line ? "low" : "none";
}

void family_set_variables(const Family *family, const char *level, json_object *variables)
{
	if (family->level_variable)
		json_set_string(variables, family->level_variable, family_effort(family, level));
	else
		json_set_bool(variables, "enable_thinking", !g_str_equal(level, "off"));
}

char *family_line(const Family *family, const char *level)
{
	if (family->level_line)
		return g_strconcat(family->level_line, family_effort(family, level),
				   family->level_end, NULL);
	return g_str_equal(level, "off") ? g_strdup(family->off_line) : NULL;
}
