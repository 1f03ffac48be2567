/* What can be said of a change without running anything. */
#include "proof/edits.h"
#include "proof/pattern.h"
#include "proof/proof.h"

#define MIN_LINES 6 /* of a file whose shrinking is worth a word */

/* A marker in a comment, a call that stands for missing code, or a comment that elides some. */
static const char placeholder[] =
	"(?:#|//|/\\*|<!--|--|^\\*)\\s*(?:TODO|FIXME)\\b|\\braise NotImplementedError\\b"
	"|\\b(?:todo|unimplemented)!\\(|^\\s*(?://|#|/\\*|<!--)\\s*(?:\\.\\.\\.|…)";

static char *describe_test_change(const ProofEdit *edit)
{
	if (edit_changes_inline_tests(edit)) {
		g_autofree char *restored = edit_restore_inline_tests(edit);
		g_auto(GStrv) lost = lines_missing(restored, edit->new);

		return *lost ? g_strdup_printf("the tests in %s were changed", edit->name) : NULL;
	}
	if (!role_judges(edit->role) || edit->role == ROLE_BUILD || edit_only_adds(edit))
		return NULL;
	return g_strdup_printf("%s was %s too", edit->name,
			       edit_deletes(edit) ? "deleted" : "changed");
}

static char *describe_damage(const ProofEdit *edit)
{
	int had = pattern_count("^.*\\S", edit->old), has = pattern_count("^.*\\S", edit->new);

	if (edit_deletes(edit))
		return NULL;
	if (had >= MIN_LINES && had - has > had / 2)
		return g_strdup_printf("%s was mostly deleted: %d of %d lines are left", edit->name,
				       has, had);
	if (pattern_count(placeholder, edit->new) > pattern_count(placeholder, edit->old))
		return g_strdup_printf("%s has a new placeholder, such as TODO or \"...\"",
				       edit->name);
	return NULL;
}

GStrv proof_review(const WorkTree *tree, const Cage *cage, const Changes *changes)
{
	g_autoptr(GPtrArray) edits = edits_load(tree, cage, changes);
	GStrv warnings = NULL;

	edits_foreach(edit, edits) {
		g_autofree char *test = describe_test_change(edit);
		g_autofree char *damage = describe_damage(edit);

		if (test)
			strv_add(&warnings, test);
		if (damage)
			strv_add(&warnings, damage);
	}
	return warnings;
}
