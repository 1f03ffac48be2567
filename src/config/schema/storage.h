/* The keys under `storage`: how much the gateway keeps, and for how long. */
#pragma once

#include "json/record.h"

typedef struct {
	int total_megabytes, large_percent;
	int undo_megabytes, restore_megabytes, scratch_megabytes, diagnostics_megabytes;
	int detail_days, error_days, usage_days, totals_days;
	int usage_rows;
	bool sweep_inherited;
} StorageConfig;

extern const Record storage_record;
