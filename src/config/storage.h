/* The keys under `storage`: how much the gateway keeps, and for how long. */
#pragma once

#include "base/record.h"

typedef struct {
	int total_megabytes;
} StorageConfig;

extern const Record storage_record;
