#include "proof/fault.h"

#include "proof/pattern.h"

#define MAX_STEPS 3

#define TOP "\\A(?:\\xef\\xbb\\xbf)?(?:#!.*\\n)?"
#define BOTTOM "\\z"
#define C_MAIN "\\bint\\s+main\\s*\\([^)]*\\)\\s*\\{"
#define GO_TEST "^func Test\\w*\\(\\w+ \\*testing\\.T\\) *\\{"

#define PYTHON_FAULT "raise RuntimeError(\"deliberate \" + \"fault\")"
#define SCRIPT_FAULT "throw new Error(\"deliberate \" + \"fault\");"

typedef struct {
	const char *pattern, *replacement;
} Step;

/*
 * The steps of a fault are taken in order, and the first must find a place. A step may spoil the
 * syntax of unusual code. The check then notices it, which errs on the side of the change.
 */
/* clang-format off */
static const struct {
	const char *names;
	Step steps[FAULT_OF_SYNTAX][MAX_STEPS];
} languages[] = {
	{ "\\.py$", {
		[FAULT_AT_START] = { { "\\A(?s:.*)^from __future__ .*\\n|" TOP,
				       "\\0" PYTHON_FAULT "\n" } },
		[FAULT_AT_END] = {
			{ BOTTOM, "\n" PYTHON_FAULT "\n" },
			{ "\\b(?:_?exit|quit|SystemExit|(?:unit|py)test\\.main)\\(", "\\g<0>1 / 0, " } },
		[FAULT_AT_ASSERTIONS] = {
			{ "(^|:)([ \\t]*)(?=assert\\b|\\w+\\.assert\\w+\\()", "\\1\\2" PYTHON_FAULT "; " },
			{ "^([ \\t]*)(?=with \\w+\\.(?:raises|assert))", "\\1" PYTHON_FAULT "\n\\1" } } } },
	{ "\\.[cm]?[jt]sx?$", {
		[FAULT_AT_START] = { { TOP, "\\0" SCRIPT_FAULT "\n" } },
		[FAULT_AT_END] = { { BOTTOM, "\n" SCRIPT_FAULT "\n" },
				   { "\\bprocess\\.exit\\(", "\\g<0>1, " } },
		[FAULT_AT_ASSERTIONS] = {
			{ "(?<![\\w.])(?:assert(?:\\.\\w+)*|expect|t\\.(?!test|end|plan)\\w+)\\(",
			  "\\0(() => { " SCRIPT_FAULT " })(), " } } } },
	{ "\\.(?:ba)?sh$", {
		[FAULT_AT_START] = { { TOP, "\\0echo deliberate 'fault' >&2; exit 1\n" } },
		[FAULT_AT_END] = { { BOTTOM, "\nexit 1\n" },
				   { "\\b(?:exit\\b|exec [\\w./\"$])[^;&|)}\\n#]*", "exit 1 " } } } },
	{ "\\.(?:c|cc|cpp|cxx)$", {
		[FAULT_AT_START] = {
			{ C_MAIN, "\\0 __builtin_puts(\"deliberate \" \"fault\"); return 1;" } },
		[FAULT_AT_END] = {
			{ "(?s)(" C_MAIN ".*)\\}", "\\1 return 1; }" },
			{ "(?s)((?:" C_MAIN "|\\G(?!\\A)).*?)\\breturn\\b[^;]*;", "\\1return 1;" },
			{ "\\bexit\\(", "\\g<0>1 || " } },
		[FAULT_AT_ASSERTIONS] = { { "\\bassert\\(", "\\g<0>0 && " } } } },
	{ "_test\\.go$", {
		[FAULT_AT_START] = { { BOTTOM, "\nfunc init() { panic(\"deliberate \" + \"fault\") }\n" } },
		[FAULT_AT_END] = { { GO_TEST, "\\0 defer panic(1);" } },
		[FAULT_AT_ASSERTIONS] = { { GO_TEST, "\\0 defer panic(1);" } } } },
};
/* clang-format on */

static char *take_steps(const Step *steps, const char *text)
{
	char *result;

	if (!steps->pattern || !pattern_occurs(steps->pattern, text))
		return NULL;
	result = g_strdup(text);
	for (int i = 0; i < MAX_STEPS && steps[i].pattern; i++) {
		g_autofree char *earlier = result;

		result = pattern_replace(steps[i].pattern, earlier, steps[i].replacement);
	}
	return result;
}

char *fault_insert(PlantedFault fault, const char *name, const char *text)
{
	if (!*text)
		return NULL;
	if (fault == FAULT_OF_SYNTAX)
		return pattern_replace(TOP "(?:<\\?php\\s)?", text, "\\0)( broken on purpose\n");
	for (guint i = 0; i < G_N_ELEMENTS(languages); i++) {
		if (pattern_occurs(languages[i].names, name))
			return take_steps(languages[i].steps[fault], text);
	}
	return NULL;
}

int fault_count_assertions(const char *text)
{
	return pattern_count(
		"^(?![ \\t]*(?:#|//|import\\b|from\\b))(?!.*\\brequire\\().*?"
		"(?:\\b(?i:assert|expect)\\w*[ .(!]|\\braises\\(|\\bt\\.(?:Error|Fatal|Fail)"
		"|\\bexit[ (]*[1-9])",
		text);
}
