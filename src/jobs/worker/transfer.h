/*
 * For jobs/ alone: moving a job's changes into the user's files, or out again. The plan is stored
 * before the first file changes, so that the next gateway finishes what a crash has cut off.
 */
#pragma once

#include "jobs/worker/inside.h"

/* The job's files, as its caller may reach them. It borrows from the job. */
WorkTree transfer_tree(const Queue *queue, const Job *job);

/*
 * The canonical paths that `text` names among those of `changes`: files and folders, one a line or
 * between commas. Sets `*paths` to NULL, which means all, for a blank text.
 */
bool transfer_parse_names(const Job *job, const char *text, const Changes *changes, GStrv *paths,
			  GError **error);

/* Copies of those that they choose. */
Changes *transfer_select(Strings paths, const Changes *changes);

/* Readies the job's Transfer, and takes `plan`. The caller stores the job, and then commits. */
void transfer_open(Job *job, Changes *plan, Strings paths, bool undoes);

/*
 * Changes the files, all or none, and notes that in the job, as well as what a failure has left on
 * a site. The caller stores it again.
 */
bool transfer_commit(const Queue *queue, Job *job, GError **error);

/* Takes the chosen changes out of those that the job holds. */
void transfer_release(Job *job, Strings paths);

/* Finishes the transfers that the last gateway left open. */
void transfer_recover(Queue *queue, const Config *config);
