/*
 * Every change that a job makes to a file: stored as an intent, with the old and new bytes, before
 * it is made. Receipts, undo and recovery from a crash all read this one list.
 */
#pragma once

#include "base/diff.h"
#include "jobs/worker.h"

/* JobContext.replace, for a Worker. */
bool ledger_replace(void *worker, const CageFile *file, GBytes *bytes, GError **error);

/* Its two halves before the write: asking a person if need be, and adding the intent. */
bool ledger_confirm(Worker *worker, const CageFile *file, GBytes *bytes, GError **error);
Change *ledger_intend(Job *job, Storage *storage, const CageFile *file, GBytes *bytes,
		      GError **error);

/* Saves the files of the job's directory ahead of a command, and sets `*token`. */
bool ledger_save_files(Worker *worker, char **token, GError **error);

/*
 * Adds what has happened to them since, and clears `*token`; new files too, unless the check made
 * them. Somebody else may have been at work meanwhile, so these changes are kept apart.
 */
void ledger_compare_files(Worker *worker, char **token, bool by_check);

/* Who made those, for "changed by ...". */
const char *ledger_name_commands(const Job *job);

/* Settles, by the file's hash, an intent that a crash left open. */
void ledger_recover(Worker *worker);

/* A result for the next call, if that has changed its file already; else NULL. */
const char *ledger_recall(const Job *job);

/* A run of changes to one file that nobody else came between. Borrows from the job. */
typedef struct {
	const char *path, *old_hash, *new_hash;
} NetChange;

/* The net changes of the tools, or of commands, that are not undone: Span, oldest first. */
GArray *ledger_spans(const Job *job, bool by_command);

/* A digest of what the tools have made of the files: Agent.disk. */
char *ledger_digest(const Job *job);

/* Loads both sides of a span; each stays NULL for an absent file, or an unknown content. */
bool ledger_load(const Job *job, const NetChange *span, GBytes **before, GBytes **after,
		 GError **error);

/* diff_bytes() of both sides masked, since a hunk may hold the middle of a key without its start.
 */
DiffCount ledger_diff(const Job *job, const char *path, GBytes *before, GBytes *after, int context,
		      GString *out);

/* Appends ledger_spans() as a unified diff. */
void ledger_append_diff(const Job *job, bool by_command, int context, GString *out);
