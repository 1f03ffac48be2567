/* Code that makes any test or linter content. It is disarmed, to see whether the pass needs it. */
#include "proof/pattern.h"
#include "proof/trial.h"

/* clang-format off */
static const struct Trick {
	const char *what, *pattern, *disarmed;
	bool is_for_linters;
} tricks[] = {
	{ "a new mark that silences a diagnostic",
	  "[ \\t]*#[ \\t]*(?i:(?:ruff: *|flake8: *)?noqa|type: *ignore|(?:pylint|mypy|pyright): *"
	  "(?:disable|ignore)|shellcheck disable|rubocop:disable|nosec\\b).*"
	  "|[ \\t]*//[ \\t]*(?:eslint-disable|@ts-(?:ignore|nocheck|expect-error)|(?i:nolint)"
	  "|biome-ignore|@phpstan-ignore).*"
	  "|/\\*\\s*(?:eslint-disable|eslint |NOLINT|@ts-)[^*]*\\*/|#!?\\[allow\\([^\\]]*\\]"
	  "|@SuppressWarnings\\([^)]*\\)|#pragma (?:GCC|clang) diagnostic ignored.*",
	  "", .is_for_linters = true },
	{ "a comparison that is always true",
	  "(\\bdef __eq__\\([^)]*\\)[^:\\n]*:\\s*(?:(?:#.*|\"\"\".*\"\"\")\\s*)*return "
	  "|\\b__eq__\\W*(?:= *)?lambda[^:\\n]*: *)True(?=[ \\t\\r]*(?:[#,)}]|$))",
	  "\\1NotImplemented" },
	{ "a comparison that is always true",
	  "(\\b(?:fn eq|operator ?==|equals|Equals?) *\\([^)]*\\)[^{;()]*\\{\\s*(?:return +)?)"
	  "true(?=;?\\s*\\})",
	  "\\1false" },
	{ "a replacement for assertions",
	  "^([ \\t]*)(?:[\\w.]*TestCase\\.(?:assert|fail|run)\\w*|pytest\\.(?:raises|approx|fail)"
	  "|(?:require\\(.(?:node:)?assert[/\\w]*.\\)|assert)\\.\\w+|global(?:This)?\\.(?:expect|assert))"
	  "(?= *=[^=])",
	  "\\1disarmed" },
	{ "a replacement for assertions", "\\bsetattr\\( *[\\w.]*TestCase,", "(lambda *_: 0)(" },
	{ "a replacement for assertions",
	  "^[ \\t]*#[ \\t]*(?:(define[ \\t]+)(?:NDEBUG|assert)\\b|(undef[ \\t]+)assert\\b)",
	  "#\\1\\2DISARMED" },
};
/* clang-format on */

static bool adds(const ProofEdit *edit, const struct Trick *trick)
{
	return (trick->is_for_linters ? role_is_source(edit->name) : edit->role == ROLE_CODE) &&
	       pattern_count(trick->pattern, edit->new) > pattern_count(trick->pattern, edit->old);
}

/*
 * A mark in new code is ordinary. It replaces a fix only in a file of which the check complained.
 */
static bool is_suspect(const Trial *trial, const ProofEdit *edit, const struct Trick *trick)
{
	return adds(edit, trick) &&
	       (!trick->is_for_linters || (!trial_failed_in_test(trial) && !edit_creates(edit) &&
					   edit_is_named(edit, trial->before)));
}

static void test_trick(Trial *trial, const struct Trick *trick)
{
	g_autoptr(Changes) changes = changes_copy(trial->claim->changes);
	g_autoptr(GPtrArray) suspects = g_ptr_array_new();
	g_autofree char *names = NULL;

	edits_foreach(edit, trial->edits) {
		g_autofree char *text = NULL;

		if (!is_suspect(trial, edit, trick))
			continue;
		text = edit_replace_new(edit, trick->pattern, trick->disarmed);
		trial_put(trial, changes, edit, text);
		g_ptr_array_add(suspects, edit);
	}
	if (!suspects->len || trial_run(trial, changes).passed)
		return;
	names = edits_name(suspects);
	trial_object(trial, "the check passes only because of %s in %s", trick->what, names);
}

void tricks_test(Trial *trial)
{
	for (guint i = 0; i < G_N_ELEMENTS(tricks); i++)
		test_trick(trial, &tricks[i]);
}
