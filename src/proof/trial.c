#include "proof/trial.h"

#include "base/log.h"
#include "proof/pattern.h"

#define MAX_TESTS 8   /* that get a fault */
#define MAX_READS 500 /* in search of them */

bool trial_is_over(const Trial *trial)
{
	return trial->error || trial->proof->objection;
}

void trial_object(Trial *trial, const char *format, ...)
{
	if (trial_is_over(trial))
		return;
	trial->proof->objection = TEXT_FORMAT_REST(format);
}

void trial_warn(Trial *trial, const char *format, ...)
{
	g_autofree char *warning = NULL;

	if (trial_is_over(trial))
		return;
	warning = TEXT_FORMAT_REST(format);
	strv_add(&trial->proof->warnings, warning);
}

bool trial_is_asked_for(const Trial *trial, const ProofEdit *edit)
{
	return trial->claim->is_asked_for(trial->claim->data, edit->path);
}

bool trial_failed_at_assertion(const Trial *trial)
{
	return pattern_occurs("\\bAssertionError\\b|[Aa]ssertion\\b.*\\bfailed", trial->before);
}

bool trial_failed_in_test(const Trial *trial)
{
	return trial->old.failed || trial_failed_at_assertion(trial) ||
	       (!trial->old.counted && !trial->old.unloaded &&
		pattern_occurs("\\bFAIL(?!ED: )", trial->before)); /* "FAILED: " is ninja's */
}

typedef struct {
	Trial *trial;
	bool (*is_wanted)(const char *name);
	GStrv stems; /* of which a test must mention one; NULL to go by `before` */
	GPtrArray *found;
	int reads;
} Search;

static bool may_be_test(const char *name)
{
	Role role = role_of(name);

	return role == ROLE_TEST || role_may_be_check(name) ||
	       (role_judges(role) && g_str_has_suffix(name, ".sh"));
}

static bool mentions_any(const char *text, GStrv words)
{
	strv_foreach(word, words) {
		if (text_has_word(text, *word))
			return true;
	}
	return false;
}

/* A changed file is taken from the list, since the cage may show another run's changes. */
static ProofEdit *read_test(const Trial *trial, const char *path)
{
	edits_foreach(edit, trial->edits) {
		bool is_suspect = g_ptr_array_find(trial->exits, edit, NULL);

		if (g_str_equal(edit->path, path))
			return *edit->new && !is_suspect ? edit_copy(edit) : NULL;
	}
	return edit_read(trial->claim->cage, path);
}

static bool visit(void *data, const char *path, const struct stat *status)
{
	Search *search = data;
	const Trial *trial = search->trial;
	ProofEdit *test;

	if (!search->is_wanted(cage_shorten(trial->claim->cage, path)) ||
	    (!search->stems && !text_has_word(trial->before, strrchr(path, '/') + 1)))
		return true;
	test = read_test(trial, path);
	if (test && (!search->stems || mentions_any(test->new, search->stems)))
		g_ptr_array_add(search->found, test);
	else if (test)
		edit_free(test);
	return search->found->len < MAX_TESTS && ++search->reads < MAX_READS;
}

static GPtrArray *find(Trial *trial, bool (*is_wanted)(const char *name), GStrv stems)
{
	Search search = { trial, is_wanted, stems, g_ptr_array_new_with_free_func(edit_free) };

	if (stems || *trial->before)
		cage_walk_names(trial->claim->cage, ".", NULL, visit, &search, NULL);
	return search.found;
}

GPtrArray *trial_find_named(Trial *trial, bool (*is_wanted)(const char *name))
{
	return find(trial, is_wanted, NULL);
}

const GPtrArray *trial_tests(Trial *trial)
{
	if (!trial->tests)
		trial->tests = trial_find_named(trial, may_be_test);
	return trial->tests;
}

GPtrArray *trial_find_users(Trial *trial, const GPtrArray *edits)
{
	g_auto(GStrv) stems = g_new0(char *, edits->len + 1);

	for (guint i = 0; i < edits->len; i++)
		stems[i] = edit_stem(edits->pdata[i]);
	return find(trial, may_be_test, stems);
}

void trial_put(Trial *trial, Changes *changes, const ProofEdit *edit, const char *text)
{
	g_autoptr(GBytes) old = g_bytes_new(edit->old, strlen(edit->old));
	g_autoptr(GBytes) new = g_bytes_new(text, strlen(text));

	if (!trial_is_over(trial))
		changes_put(trial->claim->tree, changes, edit->path, (Content){ old, edit->mode },
			    (Content){ new, edit->mode }, &trial->error);
}

TrialOutcome trial_run(Trial *trial, const Changes *changes)
{
	CheckRun run = { 0 };
	TrialOutcome outcome = { 0 };

	if (trial_is_over(trial))
		return outcome;
	trial->runs++;
	log_line("job %s: the check runs again to test its pass", trial->claim->tree->owner);
	if (trial->claim->run(trial->claim->data, changes, &run, &trial->error))
		outcome = (TrialOutcome){ run.passed, strstr(run.output, FAULT_MESSAGE) != NULL,
					  tally_read(run.output) };
	g_free(run.output);
	return outcome;
}

bool trial_run_fault(Trial *trial, PlantedFault fault, const GPtrArray *edits,
		     TrialOutcome *outcome)
{
	g_autoptr(Changes) changes = changes_copy(trial->claim->changes);
	bool placed = false;

	edits_foreach(edit, edits) {
		g_autofree char *text = fault_insert(fault, edit->name, edit->new);

		if (text)
			trial_put(trial, changes, edit, text);
		placed |= text != NULL;
	}
	if (placed)
		*outcome = trial_run(trial, changes);
	return placed;
}
