/* For jobs/ alone: finding the job that a call names. */
#pragma once

#include "board/board.h"
#include "jobs/record/job.h"

/* Loads a job that the caller has the rights to see and steer. */
Job *lookup_job(const Call *call, const char *id, GError **error);

/*
 * Gives a job the state that it has on the board. The board is asked before the job is loaded: one
 * that has left it by then is stored as it ended.
 */
void lookup_reconcile(Job *job, Standing *standing);
