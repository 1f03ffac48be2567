#include "proof/proof.h"

#include "proof/edits.h"

bool proof_test(const Claim *claim, Proof *proof, GError **error)
{
	g_autoptr(GPtrArray) edits = edits_load(claim->tree, claim->cage, claim->changes);
	g_autoptr(GPtrArray) judges = g_ptr_array_new();
	g_autoptr(Changes) rest = changes_new();
	g_autofree char *names = NULL;
	CheckRun run = { 0 };
	bool ran;

	edits_foreach(edit, edits) {
		if (proof_is_test(edit->name) && !edit_creates(edit) &&
		    !claim->is_asked_for(claim->data, edit->path))
			g_ptr_array_add(judges, edit);
		else
			changes_append(rest, edit->change);
	}
	if (!judges->len)
		return true;
	ran = claim->run(claim->data, rest, &run, error);
	g_free(run.output);
	names = edits_name(judges);
	if (ran && !run.passed)
		proof->objection =
			g_strdup_printf("the check fails without the change to %s", names);
	return ran;
}
