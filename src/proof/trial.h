/* The state of one proof_test(), and the runs of the check that its parts ask for. */
#pragma once

#include "proof/edits.h"
#include "proof/fault.h"
#include "proof/proof.h"
#include "proof/tally.h"

typedef struct {
	const Claim *claim;
	Proof *proof;
	GError *error;
	GPtrArray *edits; /* one for each change */
	GPtrArray *exits; /* those of them that ending_find_exits() gives */

	bool failed_before;
	const char *before; /* the output of that failure; else empty */
	TestTally old, new; /* before and after the change */
	int runs;

	bool passes_with_old_tests; /* a run without the changes to judges has shown it */
	TestTally with_old_tests;

	GPtrArray *tests; /* see trial_tests() */
} Trial;

typedef struct {
	bool passed;
	bool fault_ran; /* the output has FAULT_MESSAGE */
	TestTally tally;
} TrialOutcome;

/* After an error or an objection, nothing more runs and nothing more is said. */
bool trial_is_over(const Trial *trial);
void trial_object(Trial *trial, const char *format, ...) G_GNUC_PRINTF(2, 3);
void trial_warn(Trial *trial, const char *format, ...) G_GNUC_PRINTF(2, 3);

bool trial_is_asked_for(const Trial *trial, const ProofEdit *edit);

/* Whether the check failed at an assertion before the change. */
bool trial_failed_at_assertion(const Trial *trial);

/* Whether a test ran and failed then, by its runner's count or else by its own words. */
bool trial_failed_in_test(const Trial *trial);

/* The project's tests and check scripts whose names are in `before`, as ProofEdits. Borrowed. */
const GPtrArray *trial_tests(Trial *trial);

/* The same for other files whose names `is_wanted` accepts. The array frees them. */
GPtrArray *trial_find_named(Trial *trial, bool (*is_wanted)(const char *name));

/* The tests and check scripts that mention one of `edits`, as ProofEdits that the array frees. */
GPtrArray *trial_find_users(Trial *trial, const GPtrArray *edits);

/* Makes `text` the content of the edit's file in `changes`. */
void trial_put(Trial *trial, Changes *changes, const ProofEdit *edit, const char *text);

TrialOutcome trial_run(Trial *trial, const Changes *changes);

/* Runs the check with a fault in each of `edits`. False, with no run, if none has a place. */
bool trial_run_fault(Trial *trial, PlantedFault fault, const GPtrArray *edits,
		     TrialOutcome *outcome);

/* The parts of a proof, in their order. Each is in the file of its name. */
void tricks_test(Trial *trial);
void judges_test(Trial *trial);
void counts_test(Trial *trial);
void new_tests_test(Trial *trial);
void ending_test(Trial *trial);

/* Those of `edits` that add a way for code to end its process with success. Borrows them. */
GPtrArray *ending_find_exits(const GPtrArray *edits);
