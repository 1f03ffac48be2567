#include "config/schema/storage.h"

#include "base/error.h"
#include "config/schema/rows.h"

static bool check_shares(const void *value, GError **error)
{
	const StorageConfig *storage = value;
	int sum = storage->undo_megabytes + storage->restore_megabytes +
		  storage->scratch_megabytes + storage->diagnostics_megabytes;

	return sum < storage->total_megabytes ||
	       error_set(error, ERR_INVALID,
			 "'total_megabytes' is %d, and its shares take %d; raise it, or lower "
			 "'undo_megabytes', 'restore_megabytes', 'scratch_megabytes' and "
			 "'diagnostics_megabytes'",
			 storage->total_megabytes, sum);
}

/* clang-format off */
const Record storage_record = CHECKED_RECORD(StorageConfig, check_shares,
	COUNT(StorageConfig, total_megabytes, 1, 1e8, 5000,
	      .doc = "The budget for everything in the state directory."),
	COUNT(StorageConfig, large_percent, 1, 100, 90,
	      .doc = "From this part of the budget on, nothing of a megabyte or more is added."),
	COUNT(StorageConfig, undo_megabytes, 1, 1e8, 750,
	      .doc = "The share for undo data and for held changes."),
	COUNT(StorageConfig, restore_megabytes, 0, 1e8, 250,
	      .doc = "Kept free for getting files back when all else is full."),
	COUNT(StorageConfig, scratch_megabytes, 1, 1e8, 500,
	      .doc = "The share for commands' scratch folders."),
	COUNT(StorageConfig, diagnostics_megabytes, 1, 1e8, 250,
	      .doc = "The share for logs and commands' stored output."),
	COUNT(StorageConfig, detail_days, 1, 36500, 7,
	      .doc = "How long an ended job's transcript, log, output and scratch folder stay."),
	COUNT(StorageConfig, error_days, 1, 36500, 30,
	      .doc = "How long compact errors stay."),
	COUNT(StorageConfig, usage_days, 1, 36500, 90,
	      .doc = "How long usage stays tied to its user, session and job."),
	COUNT(StorageConfig, totals_days, 1, 36500, 365,
	      .doc = "How long usage stays as anonymous totals."),
	COUNT(StorageConfig, usage_rows, 0, 1e9, 1000000,
	      .doc = "The most calls that are kept one by one; totals count them all."),
	FIELD(StorageConfig, sweep_inherited, BOOL,
	      .doc = "Whether these limits also apply to jobs stored by a release without them."));
/* clang-format on */
