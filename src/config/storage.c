#include "config/storage.h"

#include "config/schema.h"

/* clang-format off */
const Record storage_record = RECORD(StorageConfig,
	COUNT(StorageConfig, total_megabytes, 1, 1e8, 5000));
/* clang-format on */
