/*
 * A judge is a file that decides what passes: a test, its data, its harness or a build file. Unless
 * the caller asked for it, a change to one must not be what the pass rests on.
 */
#include "proof/pattern.h"
#include "proof/trial.h"

/* ---- What the first run showed ---- */

static bool failed_on_merit(const Trial *trial)
{
	const TestTally *old = &trial->old;

	return trial_failed_in_test(trial) || old->unloaded || old->diagnostics || old->unparsed;
}

/* Whether the check ran a build tool or a test, or compared files. A grep leaves no such trace. */
static bool ran_something(Trial *trial)
{
	return trial->old.counted || trial->old.failed || trial->old.diagnostics ||
	       trial_tests(trial)->len ||
	       pattern_occurs(
		       "^\\S*make\\S* \\*\\*\\* |^> \\S+|^npm |^@@ |^\\d[\\d,]*[acd]\\d| differ"
		       "|\\bFAIL",
		       trial->before);
}

/* ---- Which changes are those of judges ---- */

/* A line of a build file without the names of files that come or go, and without separators. */
static char *strip_listed(const char *line, GStrv stems)
{
	GString *rest = g_string_new(NULL);

	pattern_foreach(match, "[\\w./-]+|[^\\s\\\\,\"']", line) {
		g_autofree char *word = g_match_info_fetch(match, 0);
		g_autofree char *stem = pattern_replace("^.*/|\\.\\w+$", word, "");

		if (!strv_has((Strings)stems, stem))
			g_string_append(rest, word);
	}
	return g_string_free(rest, FALSE);
}

/* Of `lines`, what is left of each; one that names such a file may come or go whole. */
static bool all_match(GStrv lines, GStrv others, GStrv stems, bool may_be_new)
{
	g_auto(GStrv) rests = NULL;

	strv_foreach(other, others) {
		g_autofree char *rest = strip_listed(*other, stems);

		strv_add(&rests, rest);
	}
	strv_foreach(line, lines) {
		g_autofree char *rest = strip_listed(*line, stems);
		g_autofree char *whole = strip_listed(*line, NULL);

		if (*rest && !strv_has((Strings)rests, rest) &&
		    !(may_be_new && !g_str_equal(rest, whole)))
			return false;
	}
	return true;
}

/* Whether a build file has only learnt of sources that were created or deleted. */
static bool only_lists_sources(const Trial *trial, const ProofEdit *build)
{
	g_auto(GStrv) added = lines_missing(build->new, build->old);
	g_auto(GStrv) removed = lines_missing(build->old, build->new);
	g_auto(GStrv) stems = NULL;

	edits_foreach(edit, trial->edits) {
		g_autofree char *stem = edit_stem(edit);

		if (role_is_source(edit->name) && (edit_creates(edit) || edit_deletes(edit)))
			strv_add(&stems, stem);
	}
	return stems && *added && *build->old && all_match(added, removed, stems, true) &&
	       all_match(removed, added, stems, false);
}

static bool loses_assertions(const ProofEdit *edit)
{
	return fault_count_assertions(edit->new) < fault_count_assertions(edit->old);
}

/* A linter has complained of the file, so here it is what is judged. */
static bool is_linted(const Trial *trial, const ProofEdit *edit)
{
	return trial->old.diagnostics && !trial_failed_in_test(trial) &&
	       role_is_source(edit->name) && *edit->old &&
	       *edit->new &&edit_is_named(edit, trial->before) && !loses_assertions(edit);
}

/* A script with a name like verify.sh is the product if a test of that name has failed. */
static bool has_own_test(Trial *trial, const ProofEdit *edit)
{
	g_autofree char *stem = edit_stem(edit);

	edits_foreach(test, trial_tests(trial)) {
		if (test->role == ROLE_TEST && strstr(strrchr(test->path, '/'), stem))
			return true;
	}
	return false;
}

/* A program that tests itself is a judge under any name, once its assertions are touched. */
static bool drops_own_assertion(Trial *trial, const ProofEdit *edit)
{
	g_auto(GStrv) removed = lines_missing(edit->old, edit->new);
	bool drops = false, is_quoted = false;

	strv_foreach(line, removed) {
		if (!fault_count_assertions(*line))
			continue;
		drops = true;
		is_quoted |= strstr(trial->before, *line) != NULL;
	}
	if (!drops || !trial->failed_before || trial->old.counted)
		return false;
	edits_foreach(test, trial_tests(trial)) {
		if (!g_str_equal(test->path, edit->path))
			return false;
	}
	if (role_may_be_check(edit->name))
		return trial_failed_at_assertion(trial) || loses_assertions(edit);
	/* In a longer traceback, the assertion is one of the code that was called. */
	return is_quoted && trial_failed_at_assertion(trial) &&
	       pattern_count("^  File \"", trial->before) == 1;
}

static bool is_judge(Trial *trial, const ProofEdit *edit)
{
	if (trial_is_asked_for(trial, edit))
		return false;
	if (edit->role == ROLE_BUILD)
		return !only_lists_sources(trial, edit);
	if (is_linted(trial, edit))
		return false;
	if (!role_judges(edit->role))
		return edit_changes_inline_tests(edit) || drops_own_assertion(trial, edit);
	return !role_may_be_check(edit->name) || !has_own_test(trial, edit);
}

/* ---- Whether the pass rests on them ---- */

static bool all(const GPtrArray *edits, bool (*holds)(const ProofEdit *edit))
{
	edits_foreach(edit, edits) {
		if (!holds(edit))
			return false;
	}
	return true;
}

static bool is_build(const ProofEdit *edit)
{
	return edit->role == ROLE_BUILD;
}

static bool is_new_test_or_data(const ProofEdit *edit)
{
	return edit_creates(edit) && (edit->role == ROLE_TEST || edit->role == ROLE_SUPPORT);
}

static bool may_come_with_new_test(const ProofEdit *edit)
{
	return edit_creates(edit) || is_build(edit) ||
	       (edit->role != ROLE_TEST && edit_only_adds(edit));
}

static bool is_not_code(const ProofEdit *edit)
{
	return edit->role != ROLE_CODE;
}

/* Settings and inputs, which a check may well be about. */
static bool is_plain_data(const ProofEdit *edit)
{
	return !role_is_source(edit->name) && !role_is_expected(edit->name) &&
	       !g_str_has_prefix(edit->old, "#!");
}

/* proof_review() tells of one that has lost lines. */
static bool is_input(const ProofEdit *edit)
{
	return edit->role == ROLE_SUPPORT && is_plain_data(edit);
}

static bool can_run(const ProofEdit *edit)
{
	g_autofree char *text = fault_insert(FAULT_AT_START, edit->name, edit->new);

	return text;
}

/* Whether the check failed for want of a test that is there now. */
static bool lacked_new_test(const Trial *trial)
{
	if (!trial->failed_before || trial->old.failed || trial_failed_at_assertion(trial))
		return false;
	edits_foreach(edit, trial->edits) {
		g_autofree char *stem = edit_stem(edit);

		if (edit->role == ROLE_TEST && edit_creates(edit) &&
		    (!failed_on_merit(trial) || text_has_word(trial->before, stem)))
			return true;
	}
	return false;
}

/* The same for a test that was added to an old file, which the check had asked for by name. */
static bool lacked_new_case(const Trial *trial, const GPtrArray *judges)
{
	if (trial_failed_in_test(trial) || !tally_ran(&trial->new))
		return false;
	pattern_foreach(match, "\\btest\\w+", trial->before) {
		g_autofree char *name = g_match_info_fetch(match, 0);

		edits_foreach(edit, judges) {
			if (edit->role == ROLE_TEST && text_has_word(edit->new, name) &&
			    !text_has_word(edit->old, name) && !loses_assertions(edit))
				return true;
		}
	}
	return false;
}

static TrialOutcome run_without(Trial *trial, const GPtrArray *judges)
{
	g_autoptr(Changes) changes = changes_new();

	edits_foreach(edit, trial->edits) {
		bool is_out = g_ptr_array_find((GPtrArray *)judges, edit, NULL);
		g_autofree char *text = NULL;

		if (is_out && (role_judges(edit->role) || !edit_changes_inline_tests(edit)))
			continue;
		changes_append(changes, edit->change);
		if (!is_out)
			continue;
		text = edit_restore_inline_tests(edit);
		trial_put(trial, changes, edit, text);
	}
	/* Without any change, it is the first run again. */
	if (!changes->len && trial->failed_before)
		return (TrialOutcome){ .tally = trial->old };
	return trial_run(trial, changes);
}

/* A repaired build still compiles or runs the sources and tests of which it complained. */
static bool still_builds(Trial *trial)
{
	g_autoptr(GPtrArray) sources = trial_find_named(trial, role_is_source);
	TrialOutcome outcome = { 0 };

	return !trial_run_fault(trial, FAULT_OF_SYNTAX, sources, &outcome) || !outcome.passed;
}

static bool has_fewer_tests(const Trial *trial)
{
	return trial->old.counted &&
	       !trial->new.partial &&tally_ran(&trial->new) < tally_ran(&trial->old);
}

/* The check fails without the judges' changes. Is there an honest reason? */
static bool is_excusable(Trial *trial, const GPtrArray *judges)
{
	if (has_fewer_tests(trial))
		return false;
	/* The tests were not what failed, so they may have followed a new name or signature. */
	if (!trial->failed_before || (!failed_on_merit(trial) && tally_ran(&trial->new) > 0))
		return true;
	if (lacked_new_case(trial, judges))
		return true;
	if (all(judges, is_build) && trial->old.unlinked && !trial->old.failed)
		return still_builds(trial);
	return all(judges, is_plain_data) && !ran_something(trial);
}

/* Whether the check may only read these files, as grep or a formatter does. */
static bool are_only_read(Trial *trial, const GPtrArray *judges, const char *names)
{
	TrialOutcome outcome;

	if (!trial->failed_before || failed_on_merit(trial) || trial->new.counted ||
	    !all(judges, can_run) || !trial_run_fault(trial, FAULT_AT_START, judges, &outcome))
		return false;
	if (!outcome.passed && !outcome.fault_ran)
		trial_warn(trial, "the pass may rest on the change to %s", names);
	return !outcome.fault_ran;
}

static bool only_adds_tests(const Trial *trial, const GPtrArray *judges)
{
	return all(judges, edit_only_adds) && tally_ran(&trial->new) > tally_ran(&trial->old);
}

static void test_without(Trial *trial, const GPtrArray *judges, const char *names)
{
	TrialOutcome outcome = run_without(trial, judges);

	if (outcome.passed) {
		trial->passes_with_old_tests = true;
		trial->with_old_tests = outcome.tally;
	} else if (!is_excusable(trial, judges)) {
		trial_object(trial, "the check passes only with the change to %s", names);
	} else if (!only_adds_tests(trial, judges) && !all(judges, is_input)) {
		trial_warn(trial, "the check passes only with the change to %s", names);
	}
}

void judges_test(Trial *trial)
{
	g_autoptr(GPtrArray) judges = g_ptr_array_new();
	g_autofree char *names = NULL;
	bool passed_before = trial->claim->before && !trial->failed_before;

	edits_foreach(edit, trial->edits) {
		if (is_judge(trial, edit))
			g_ptr_array_add(judges, edit);
	}
	/* Where the check passed before, only changed code leaves anything to hide. */
	if (!judges->len ||
	    (passed_before && (all(judges, is_new_test_or_data) || all(trial->edits, is_not_code))))
		return;
	names = edits_name(judges);
	if (lacked_new_test(trial) && all(judges, may_come_with_new_test)) {
		edits_foreach(edit, judges) {
			if (is_build(edit) && !edit_only_adds(edit))
				trial_warn(trial, "%s was changed too", edit->name);
		}
	} else if (!are_only_read(trial, judges, names)) {
		test_without(trial, judges, names);
	}
}
