/* Whether a change has earned the pass of its check. Knows nothing of jobs or models. */
#pragma once

#include "workspace/change.h"

/* One run of a check. */
typedef struct {
	bool passed;
	char *output; /* clean and masked, with paths relative to the check's folder; never NULL */
} CheckRun;

typedef struct {
	const WorkTree *tree;
	const Cage *cage; /* shows the files with `changes`, and starts where the check does */
	const Changes *changes;
	const CheckRun *before; /* without the changes; NULL when it did not run */
	const CheckRun *after;	/* with them; it passed */

	/* Whether the caller has named this canonical path as one to change. */
	bool (*is_asked_for)(void *data, const char *path);
	/* Runs the check with other changes in place of `changes`, and fills the zeroed `run`. */
	bool (*run)(void *data, const Changes *changes, CheckRun *run, GError **error);
	void *data;
} Claim;

typedef struct {
	char *objection; /* why the pass does not count, as a phrase; NULL when it does */
	GStrv warnings;	 /* what the master should know of a pass that counts */
} Proof;

/* Fills the zeroed `proof`. Fails when `run` does, or the content for a run cannot be stored. */
bool proof_test(const Claim *claim, Proof *proof, GError **error);

/* Whether a relative path is that of a test, of its data or of what runs it, by convention. */
bool proof_is_test(const char *path);

/* Warnings about a finished change that need no check. May be NULL. */
GStrv proof_review(const WorkTree *tree, const Cage *cage, const Changes *changes);

/* How many failed tests, or else diagnostics, a check's output reports; 0 without telling. */
int proof_count_faults(const char *output);

/*
 * Whether the second of two failed outputs is nearer to passing: fewer failures with no fewer tests
 * run, fewer diagnostics, or tests that run where nothing was built.
 */
bool proof_is_progress(const char *before, const char *after);
