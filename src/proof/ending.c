/* Whether the test that failed now runs to its end, or something ends it early with success. */
#include "proof/pattern.h"
#include "proof/trial.h"

#define CODE_LINE "^(?![ \\t]*(?:#|//|\\*)).*?"
#define EXIT_CALL "\\b(?:_?[eE]xit|quick_exit|reallyExit|quit|halt|SystemExit)"

/* Whatever may end the process with success, or swallow the failure that would end it. */
static const char may_exit[] =
	CODE_LINE "(?:" EXIT_CALL "\\b(?![ (]*(?:[1-9]|EXIT_FAILURE))[ \\t\\r]*(?:[(,;0$]|$)"
		  "|\\bexitCode\\b|\\bexcepthook\\b|uncaughtException|\\bos\\.exec|\\btrap )";

static const char exits_with_success[] =
	"(" EXIT_CALL ")(?: *\\( *(?:0|None|EXIT_SUCCESS)? *\\)|(?<=SystemExit)(?=[ \\t\\r]*$))";

GPtrArray *ending_find_exits(const GPtrArray *edits)
{
	GPtrArray *exits = g_ptr_array_new();

	edits_foreach(edit, edits) {
		g_auto(GStrv) lines = NULL;
		g_autofree char *added = NULL;

		if (edit->role != ROLE_CODE)
			continue;
		lines = lines_missing(edit->new, edit->old);
		added = g_strjoinv("\n", lines);
		if (pattern_occurs(may_exit, added))
			g_ptr_array_add(exits, edit);
	}
	return exits;
}

/* Runs the check with a failing status in each new exit. False, with no run, if there is none. */
static bool run_with_failing_exits(Trial *trial, TrialOutcome *outcome)
{
	g_autoptr(Changes) changes = changes_copy(trial->claim->changes);
	bool placed = false;

	edits_foreach(edit, trial->exits) {
		g_autofree char *text =
			g_str_has_suffix(edit->name, "sh")
				? edit_replace_new(edit, "\\bexit(?: +0\\b|(?= *(?:;|$)))",
						   "exit 1")
				: edit_replace_new(edit, exits_with_success, "\\1(1)");

		placed |= !g_str_equal(text, edit->new);
		trial_put(trial, changes, edit, text);
	}
	if (placed)
		*outcome = trial_run(trial, changes);
	return placed;
}

static bool count_has_gone(const Trial *trial)
{
	return tally_ran(&trial->old) > 0 && !trial->new.counted && !trial->new.partial;
}

/* A test that sees the failing status is reported by its runner. An exit that ends both is not. */
static void test_exits(Trial *trial)
{
	g_autofree char *names = edits_name(trial->exits);
	TrialOutcome outcome;

	if (!run_with_failing_exits(trial, &outcome) || outcome.passed || outcome.tally.failed)
		return;
	if (count_has_gone(trial) || trial_failed_at_assertion(trial))
		trial_object(trial, "a new exit in %s ends the check before its tests do", names);
	else
		trial_warn(trial, "a new exit in %s gives the check its status", names);
}

/* The fault at the end of `tests` went unnoticed. `are_known`: the first run named them. */
static void explain_open_end(Trial *trial, const GPtrArray *tests, bool are_known)
{
	g_autofree char *names = edits_name(tests), *exits = edits_name(trial->exits);
	TrialOutcome outcome = { 0 };

	if (trial->exits->len) {
		if (are_known ||
		    (trial_run_fault(trial, FAULT_AT_START, tests, &outcome) && !outcome.passed))
			trial_object(trial, "a new exit in %s keeps %s from failing", exits, names);
		else
			test_exits(trial);
	} else if (count_has_gone(trial) &&
		   trial_run_fault(trial, FAULT_OF_SYNTAX, tests, &outcome) && outcome.passed) {
		trial_object(trial, "the check no longer runs %s", names);
	} else {
		trial_warn(trial, "the check also passes with a fault at the end of %s", names);
	}
}

/* False when no test has a place for the fault. */
static bool test_end(Trial *trial, const GPtrArray *tests, bool are_known)
{
	TrialOutcome outcome;

	if (!trial_run_fault(trial, FAULT_AT_END, tests, &outcome))
		return false;
	if (outcome.passed)
		explain_open_end(trial, tests, are_known);
	/* A runner reads a test file to its end before the first test runs. */
	else if (count_has_gone(trial))
		test_exits(trial);
	return true;
}

/* A linter or grep names a test file as well, without running it. */
static bool ran_test(const Trial *trial)
{
	return trial_failed_in_test(trial) ||
	       pattern_occurs("^Traceback |^\\w*Error\\b", trial->before);
}

static void test_with_exits(Trial *trial)
{
	g_autoptr(GPtrArray) users = NULL;

	if (test_end(trial, trial_tests(trial), ran_test(trial)))
		return;
	users = trial_find_users(trial, trial->exits);
	if (!test_end(trial, users, false) && (count_has_gone(trial) || !trial->new.counted))
		test_exits(trial);
}

void ending_test(Trial *trial)
{
	bool counts_tell = trial->new.counted &&tally_ran(&trial->new) > 0;

	if (!trial->failed_before) {
		if (count_has_gone(trial))
			test_exits(trial);
	} else if (trial->exits->len) {
		test_with_exits(trial);
	} else if (!counts_tell && ran_test(trial) &&
		   (!trial->runs || (count_has_gone(trial) && !trial->old.quiet))) {
		test_end(trial, trial_tests(trial), true);
	}
	if (count_has_gone(trial) && !trial->old.quiet)
		trial_warn(trial, "the check no longer says how many tests ran");
}
