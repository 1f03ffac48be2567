/* A list of changes as texts, for looking into them. */
#pragma once

#include "proof/role.h"
#include "workspace/change.h"

typedef struct {
	const Change *change; /* NULL for a file that is as it was */
	char *path;	      /* canonical */
	const char *name;     /* as the check knows it */
	Role role;
	char *old, *new; /* empty for a side that is absent, binary or unreadable */
	int mode;
} ProofEdit;

/* Of ProofEdit, which the array frees. It borrows `changes`. */
GPtrArray *edits_load(const WorkTree *tree, const Cage *cage, const Changes *changes);

/* An ProofEdit for a file that no change concerns; NULL unless it is readable text. */
ProofEdit *edit_read(const Cage *cage, const char *path);
ProofEdit *edit_copy(const ProofEdit *edit);
void edit_free(void *edit);

#define edits_foreach(edit, edits)                                                                 \
	for (ProofEdit **edit##_at = (ProofEdit **)(edits)->pdata, *(edit);                        \
	     edit##_at && edit##_at < (ProofEdit **)(edits)->pdata + (edits)->len &&               \
	     ((edit) = *edit##_at);                                                                \
	     edit##_at++)

static inline bool edit_creates(const ProofEdit *edit)
{
	return edit->change && !edit->change->old_hash;
}

static inline bool edit_deletes(const ProofEdit *edit)
{
	return edit->change && !edit->change->new_hash;
}

/* The lines of `text` that `other` lacks or has less often, without their indentation. */
GStrv lines_missing(const char *text, const char *other);

/* Whether every line that the file had is still there. */
bool edit_only_adds(const ProofEdit *edit);

/* The new text, with `pattern` replaced where its match is not a line of the old text as well. */
char *edit_replace_new(const ProofEdit *edit, const char *pattern, const char *replacement);

/* The names of the functions and types that the file had, and has no more. May be NULL. */
GStrv edit_lost_definitions(const ProofEdit *edit);

/* The file's name without folder and extension. */
char *edit_stem(const ProofEdit *edit);

/* Whether a check's output has the file's name in it. */
bool edit_is_named(const ProofEdit *edit, const char *output);

/* Whether the module of tests that a Rust file had is different now. */
bool edit_changes_inline_tests(const ProofEdit *edit);

/* For such an edit: the new code with the old tests. */
char *edit_restore_inline_tests(const ProofEdit *edit);

/* The names of the first few, for a phrase. */
char *edits_name(const GPtrArray *edits);
