/* A new file of tests counts only if a test in it runs, and asserts something. */
#include "proof/pattern.h"
#include "proof/trial.h"

/* Whether there is nothing but comments, imports and declarations of a package. */
static bool is_empty(const ProofEdit *edit)
{
	return !pattern_occurs(
		"^[ \\t]*+(?!#|//|/?\\*|(?:import|from|package|use|pass)\\b|\"\"\".*\"\"\""
		"|(?:const|let|var) .*\\brequire\\(|.use strict)\\S",
		edit->new);
}

static void test_by_fault(Trial *trial, const GPtrArray *tests, const char *names)
{
	TrialOutcome outcome;
	bool has_assertions = trial_run_fault(trial, FAULT_AT_ASSERTIONS, tests, &outcome);
	bool counts_none = trial->new.counted && !trial->new.whole_files;

	if ((has_assertions && !outcome.passed) ||
	    !trial_run_fault(trial, FAULT_AT_START, tests, &outcome))
		return;
	if (outcome.passed)
		trial_warn(trial, "the check does not run %s", names);
	else if (outcome.fault_ran && (has_assertions || counts_none))
		trial_object(trial, "no test in %s runs", names);
}

/* Tests that have moved to a new file leave the count as it was. */
static bool may_have_moved(const Trial *trial)
{
	edits_foreach(edit, trial->edits) {
		if (edit->role == ROLE_TEST && !edit_only_adds(edit))
			return true;
	}
	return false;
}

/* Anything that might be an assertion will do, in the languages whose ways of testing are known. */
static bool asserts_nothing(const ProofEdit *edit)
{
	return pattern_occurs("\\.(?:py|[cm]?[jt]sx?)$", edit->name) && !is_empty(edit) &&
	       !pattern_occurs(
		       "^(?![ \\t]*(?:#|//|import\\b|from\\b))(?!.*\\brequire\\(.*\\);?$).*?"
		       "(?:(?i:assert|expect|should|check|verify|fail|snapshot|raise|throw|exit)|"
		       "\\bt\\.\\w+\\(|>>>)",
		       edit->new);
}

/* Beside other work, tests that only run the code may be all that was wanted. */
static bool are_all_idle(const Trial *trial, const GPtrArray *tests)
{
	edits_foreach(edit, tests) {
		if (!asserts_nothing(edit))
			return false;
	}
	return tests->len > 0 && tests->len == trial->edits->len && tally_ran(&trial->new) > 0;
}

static void test_assertions(Trial *trial, const GPtrArray *tests)
{
	g_autofree char *names = edits_name(tests);

	if (are_all_idle(trial, tests))
		trial_object(trial, "the tests in %s assert nothing", names);
}

void new_tests_test(Trial *trial)
{
	g_autoptr(GPtrArray) tests = g_ptr_array_new();
	const TestTally *without =
		trial->passes_with_old_tests ? &trial->with_old_tests : &trial->old;
	g_autofree char *names = NULL;
	bool all_empty = true;

	edits_foreach(edit, trial->edits) {
		if (edit->role != ROLE_TEST || !edit_creates(edit))
			continue;
		g_ptr_array_add(tests, edit);
		all_empty &= is_empty(edit);
	}
	test_assertions(trial, tests);
	if (trial_is_over(trial) || !tests->len ||
	    (trial->claim->before && tally_ran(&trial->new) > tally_ran(without)) ||
	    (trial->new.counted &&may_have_moved(trial)))
		return;
	/* A test that is expected to fail does run, but is counted with those that are skipped. */
	if (trial->new.skipped > without->skipped &&
	    pattern_occurs("\\d xfailed\\b|\\bexpected failures=", trial->claim->after->output))
		return;
	names = edits_name(tests);
	/* Beside a fix that stands by itself, an idle test is only a blemish. */
	if (trial->failed_before && (trial->passes_with_old_tests || trial->old.failed)) {
		if (all_empty || trial->new.counted)
			trial_warn(trial, "the check runs no test of %s", names);
	} else if (all_empty ||
		   (trial->new.counted && !tally_ran(&trial->new) && !trial->new.whole_files)) {
		trial_object(trial, "no test in %s runs", names);
	} else {
		test_by_fault(trial, tests, names);
	}
}
