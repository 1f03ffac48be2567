/* For jobs/ alone: running the master's check in the workspace. Only its exit status decides. */
#pragma once

#include "jobs/worker/worker.h"
#include "proof/proof.h"

/*
 * Runs it on `changes`, which gain what it does to their files, and replaces `outcome`. The result
 * stays unknown when it did not run: it was declined or halted, or cannot run, which ends the job.
 */
CheckResult check_run(Worker *worker, Changes *changes, CheckOutcome *outcome);

/* The runs that an attempt begins from, unless they are made. False if the job ended or halted. */
bool check_before(Worker *worker);

/* Whether `outcome` is that of these very changes. */
bool check_is_current(const CheckOutcome *outcome, const Changes *changes);

/* Makes `outcome` the receipt's last word on the check, if it is that of `changes`. */
void check_note_latest(Work *work, const CheckOutcome *outcome, const Changes *changes);

/* A run that asks nobody and leaves no trace in the job. `seconds` is 0 for the usual limit. */
bool check_probe(Worker *worker, const Changes *changes, int seconds, CheckRun *run,
		 GError **error);
