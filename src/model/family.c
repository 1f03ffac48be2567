#include "model/family.h"

/* Tool calls want a low temperature, but models that reason at length go in circles at one. */
/* clang-format off */
static const Family families[] = {
	{ "glimmer", 0.6, 0.95, "Reasoning strength: ", ".", "reasoning_strength" },
	{ "gpt-?oss", 1.0, 1.0, "Reasoning: ", "", "reasoning_effort" },
	{ "qwen-?3.*coder", 0.3, 0.8 },
	{ "qwen-?3|smollm-?3|nemotron", 0.6, 0.95, .off_line = "/no_think" },
	{ "glm", 0.6, 0.95, .off_line = "/nothink" },
	{ "deepseek|qwq|magistral|kimi|minimax|gemma-?4|think|reason", 0.6, 0.95 },
	{ "", 0.2, 0.95 },
};
/* clang-format on */

const Family *family_of(const char *model)
{
	const Family *family = families;

	while (*family->names &&
	       !g_regex_match_simple(family->names, model, G_REGEX_CASELESS | G_REGEX_RAW, 0))
		family++;
	return family;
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
