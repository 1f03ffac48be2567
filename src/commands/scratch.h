/*
 * Folders for the helper programs of one task. A slave's lasts for its job; a caller's, across its
 * commands until it has been idle for `shell.scratch_idle_seconds`.
 */
#pragma once

#include "store/storage.h"
#include "toolbox/caller.h"

/* Removes callers' folders when their time is up. Thread-safe. */
typedef struct ScratchCleaner ScratchCleaner;

ScratchCleaner *scratch_cleaner_start(Storage *storage, const Config *config);
void scratch_cleaner_stop(ScratchCleaner *cleaner);

/* One command's use of a folder. */
typedef struct Scratch Scratch;

/* The folder of `job` or, if that is NULL, of the caller. Nothing removes it while it is open. */
Scratch *scratch_open(ScratchCleaner *cleaner, const Config *config, const Caller *caller,
		      const char *job, GError **error);

/* Starts its idle time. A folder that has outgrown the storage budget is removed. */
void scratch_close(Scratch *scratch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scratch, scratch_close)

/* Charges and closes a job's folder, which stays even past the budget until the job has ended. */
void scratch_close_keeping(Scratch *scratch);

const char *scratch_path(const Scratch *scratch);

/* Charges what was added to the storage budget. False, now and from then on, when that is full. */
bool scratch_account(Scratch *scratch);

/* Puts a file into it, within the budget. */
bool scratch_put(Scratch *scratch, const char *name, const GString *text);

/* The names of what it holds, as a short phrase; NULL when it is empty. */
char *scratch_describe(const Scratch *scratch);

/* Removes the folder of a job that has ended. */
void scratch_drop(ScratchCleaner *cleaner, const char *job);
