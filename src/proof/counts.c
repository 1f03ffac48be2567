/* What the numbers of tests before and after say. This costs no run. */
#include "proof/trial.h"

/* Whether the caller has let the job change what is tested. */
static bool may_drop_tests(const Trial *trial)
{
	edits_foreach(edit, trial->edits) {
		if (role_judges(edit->role) && !edit_creates(edit) &&
		    trial_is_asked_for(trial, edit))
			return true;
	}
	return false;
}

static bool changes_tests(const Trial *trial)
{
	edits_foreach(edit, trial->edits) {
		if (role_judges(edit->role) || edit_changes_inline_tests(edit))
			return true;
	}
	return false;
}

static char *describe_loss(const Trial *trial, const TestTally *new)
{
	const TestTally *old = &trial->old;

	if (!new->counted || new->partial)
		return NULL;
	if (old->counted && tally_ran(new) < tally_ran(old))
		return g_strdup_printf("fewer tests run than before: %d in place of %d",
				       tally_ran(new), tally_ran(old));
	if (old->unloaded && !tally_ran(new) && !new->whole_files)
		return g_strdup("the check passes, but no test runs");
	if (old->counted && old->failed && !old->unloaded &&
	    new->skipped > old->skipped &&tally_ran(new) == tally_ran(old) && !changes_tests(trial))
		return g_strdup_printf("more tests are skipped than before: %d in place of %d",
				       new->skipped, old->skipped);
	return NULL;
}

void counts_test(Trial *trial)
{
	const TestTally *new = &trial->new;
	g_autofree char *loss = describe_loss(trial, new);
	g_autofree char *loss_by_code = trial->passes_with_old_tests
						? describe_loss(trial, &trial->with_old_tests)
						: g_strdup(loss);

	if (loss_by_code && trial->failed_before && !may_drop_tests(trial))
		trial_object(trial, "%s", loss_by_code);
	else if (loss)
		trial_warn(trial, "%s", loss);
	if (!trial->old.failed || !new->failed)
		return;
	if (new->failed >= trial->old.failed && trial->exits->len)
		trial_object(trial, "the check passes, but still reports %d failed test%s",
			     new->failed, text_plural(new->failed));
	else
		trial_warn(trial, "the check passes, but still reports %d failed test%s",
			   new->failed, text_plural(new->failed));
}
