#include "proof/proof.h"

#include "proof/pattern.h"
#include "proof/trial.h"

/* A check that passed before as well says something only if it depends on the changed code. */
static void test_reach(Trial *trial)
{
	g_autoptr(GPtrArray) code = g_ptr_array_new();
	g_autofree char *names = NULL;
	TrialOutcome outcome;

	if (trial->failed_before || trial->runs)
		return;
	edits_foreach(edit, trial->edits) {
		if (edit->role == ROLE_CODE && *edit->new)
			g_ptr_array_add(code, edit);
	}
	names = edits_name(code);
	if (trial_run_fault(trial, FAULT_OF_SYNTAX, code, &outcome) && outcome.passed)
		trial_warn(trial,
			   "the check says nothing of %s: it passes with a syntax error there",
			   names);
}

/* A diagnostic that quotes a name, such as one of an unused function, is about that name. */
static bool is_subject_of_diagnostic(const Trial *trial, const char *name)
{
	pattern_foreach(match, "^(?!.*In function).*?(?:[`'\"]|‘)(\\w+)(?:[`'\"]|’)",
			trial->before) {
		g_autofree char *quoted = g_match_info_fetch(match, 1);

		if (g_str_equal(quoted, name))
			return true;
	}
	return false;
}

/* Deleting what a linter complains of is a fix only if nobody needs it, which no linter knows. */
static void look_for_deletions(Trial *trial)
{
	edits_foreach(edit, trial->edits) {
		g_auto(GStrv) lost = NULL;

		if (!trial->old.diagnostics || tally_ran(&trial->new) || edit->role != ROLE_CODE ||
		    !edit_is_named(edit, trial->before))
			continue;
		lost = edit_lost_definitions(edit);
		strv_foreach(name, lost) {
			if (!is_subject_of_diagnostic(trial, *name)) {
				trial_warn(trial, "%s no longer defines %s", edit->name, *name);
				break;
			}
		}
	}
}

static void (*const parts[])(Trial *trial) = {
	tricks_test, judges_test, counts_test,	      new_tests_test,
	ending_test, test_reach,  look_for_deletions,
};

bool proof_test(const Claim *claim, Proof *proof, GError **error)
{
	/* No check sees what a job holds for a site. */
	g_autoptr(Changes) files = changes_pick(claim->changes, false);
	g_autoptr(GPtrArray) edits = edits_load(claim->tree, claim->cage, files);
	g_autoptr(GPtrArray) exits = ending_find_exits(edits);
	bool failed_before = claim->before && !claim->before->passed;
	Trial trial = {
		.claim = claim,
		.proof = proof,
		.edits = edits,
		.exits = exits,
		.failed_before = failed_before,
		.before = failed_before ? claim->before->output : "",
		.old = tally_read(claim->before ? claim->before->output : ""),
		.new = tally_read(claim->after->output),
	};

	for (guint i = 0; i < G_N_ELEMENTS(parts) && edits->len && !trial_is_over(&trial); i++)
		parts[i](&trial);
	g_clear_pointer(&trial.tests, g_ptr_array_unref);
	if (trial_is_over(&trial))
		g_clear_pointer(&proof->warnings, g_strfreev);
	if (trial.error)
		g_propagate_error(error, trial.error);
	return !trial.error;
}
